/* Any bytes as the packed chunks of a chunk. Those that check() accepts are unpacked and added, in
 * memory of just their size. Every kernel set must give the same verdicts and the same bytes.
 *
 *   the type (1 byte) and the chunk's lines less one (2)
 *   for each packed chunk: its packing (1), pages (1), size (2) and data */
#include "codec/codec.h"
#include "unit_tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

enum { OPERANDS_MAX = 4, JUNK = 0xa5 };

typedef struct {
    wn_type_t type;
    unsigned lines;
    unsigned count;
    wn_packed_t operands[OPERANDS_MAX];
} chunk_t;

static void put_packed(FILE *seed, wn_type_t type, unsigned lines, size_t run, size_t gap)
{
    static uint8_t values[WN_CHUNK_BYTES];
    static uint8_t body[WN_CHUNK_BYTES];
    const wn_codec_t *codec = wn_codec_at(0);
    wn_scan_t scan;

    for (size_t i = 0; i < sizeof values; i++) {
        values[i] = i % (run + gap) < run ? i | 1 : 0;
    }
    codec->scan(type, values, lines, &scan);

    wn_packed_t packed = codec->measure(&scan, lines);
    codec->pack(type, values, lines, &scan, &packed, body);
    fuzz_put(seed, packed.packing, 1);
    fuzz_put(seed, packed.pages, 1);
    fuzz_put(seed, packed.size, 2);
    fwrite(body, packed.size, 1, seed);
}

void fuzz_write_seeds(void)
{
    for (unsigned i = 0; i < 2 * WN_TYPE_COUNT; i++) {
        wn_type_t type = i / 2;
        bool is_short = i % 2 == 0;
        unsigned lines = is_short ? 3 : WN_CHUNK_LINES - type;
        FILE *seed = fuzz_seed();

        fuzz_put(seed, type, 1);
        fuzz_put(seed, lines - 1, 2);
        put_packed(seed, type, lines, 4, 1000);
        put_packed(seed, type, lines, WN_LINE_BYTES, 99 * (size_t)WN_LINE_BYTES);
        put_packed(seed, type, lines, is_short, !is_short);
        fclose(seed);
    }
}

static void chunk_read_packed(chunk_t *chunk, fuzz_input_t *input)
{
    wn_packed_t packed = {.packing = fuzz_number(input, 1)};

    packed.pages = fuzz_number(input, 1);
    packed.size = fuzz_number(input, 2);
    packed.data = fuzz_take(input, packed.size);

    bool is_sound = wn_codec_at(0)->check(&packed, chunk->lines);
    for (unsigned i = 1; wn_codec_at(i) != NULL; i++) {
        fuzz_require(wn_codec_at(i)->check(&packed, chunk->lines) == is_sound);
    }
    if (is_sound) {
        chunk->operands[chunk->count++] = packed;
    } else {
        free((void *)packed.data);
    }
}

/* Unpacks the packed chunk at @index; or past the last, adds them all. */
static uint8_t *chunk_work(const chunk_t *chunk, const wn_codec_t *codec, unsigned index)
{
    size_t size = (size_t)chunk->lines * WN_LINE_BYTES;
    uint8_t *target = malloc(size);
    wn_scan_t scan;

    fuzz_require(target != NULL);
    memset(target, JUNK, size);
    if (index < chunk->count) {
        codec->unpack(&chunk->operands[index], chunk->lines, target, &wn_lines_all);
        return target;
    }
    codec->sum(chunk->type, chunk->operands, chunk->count, chunk->lines, target, &wn_lines_all,
               &scan);

    /* A sum is packed to be sent on. */
    wn_packed_t measured = codec->measure(&scan, chunk->lines);
    void *body = fuzz_take(&(fuzz_input_t){target, 0}, measured.size);
    codec->pack(chunk->type, target, chunk->lines, &scan, &measured, body);
    measured.data = body;
    fuzz_require(codec->check(&measured, chunk->lines));
    free(body);
    return target;
}

static void chunk_compare(const chunk_t *chunk, unsigned index)
{
    uint8_t *first = chunk_work(chunk, wn_codec_at(0), index);

    for (unsigned i = 1; wn_codec_at(i) != NULL; i++) {
        uint8_t *other = chunk_work(chunk, wn_codec_at(i), index);

        fuzz_require(memcmp(first, other, (size_t)chunk->lines * WN_LINE_BYTES) == 0);
        free(other);
    }
    free(first);
}

/* Any bytes must come back from being compressed, and be safe to expand as they are. */
static void try_compressing(wn_type_t type, fuzz_input_t input)
{
    const wn_codec_t *codec = wn_codec_at(0);
    size_t size = WN_MIN(input.left, 2 * WN_KIB);
    uint8_t *bytes = fuzz_take(&input, size);
    uint8_t *back = fuzz_take(&input, 2 * WN_KIB);
    uint8_t compressed[8 * WN_KIB];
    size_t length = codec->compress(type, bytes, size, compressed, sizeof compressed);

    fuzz_require(length == 0 || (codec->decompress(type, compressed, length, back, size) &&
                                 memcmp(back, bytes, size) == 0));
    codec->decompress(type, bytes, size, back, 2 * WN_KIB);
    free(back);
    free(bytes);
}

void fuzz_try(fuzz_input_t input)
{
    chunk_t chunk = {.type = fuzz_number(&input, 1) % WN_TYPE_COUNT};

    chunk.lines = 1 + fuzz_number(&input, 2) % WN_CHUNK_LINES;
    try_compressing(chunk.type, input);
    while (input.left > 0 && chunk.count < OPERANDS_MAX) {
        chunk_read_packed(&chunk, &input);
    }
    for (unsigned i = 0; chunk.count > 0 && i <= chunk.count; i++) {
        chunk_compare(&chunk, i);
    }
    for (unsigned i = 0; i < chunk.count; i++) {
        free((void *)chunk.operands[i].data);
    }
}
