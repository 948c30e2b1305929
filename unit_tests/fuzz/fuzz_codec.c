/* Any bytes as the pieces of a span. Those that check() accepts are unpacked and added, in memory
 * of just their size. Every kernel set must give the same verdicts and the same bytes.
 *
 *   the type (1 byte) and the span's lines less one (2)
 *   for each piece: its packing (1), pages (1), size (2) and data */
#include "codec/codec.h"
#include "unit_tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

enum { PIECES_MAX = 4, JUNK = 0xa5 };

typedef struct {
    wn_type_t type;
    unsigned lines;
    unsigned count;
    wn_piece_t pieces[PIECES_MAX];
} span_t;

static void put_piece(FILE *seed, wn_type_t type, unsigned lines, size_t run, size_t gap)
{
    static uint8_t values[WN_SPAN_BYTES];
    static uint8_t body[WN_SPAN_BYTES];
    const wn_codec_t *codec = wn_codec_at(0);
    wn_scan_t scan;

    for (size_t i = 0; i < sizeof values; i++) {
        values[i] = i % (run + gap) < run ? i | 1 : 0;
    }
    codec->scan(type, values, lines, &scan);

    wn_piece_t piece = codec->measure(&scan, lines);
    codec->pack(type, values, lines, &scan, &piece, body);
    fuzz_put(seed, piece.packing, 1);
    fuzz_put(seed, piece.pages, 1);
    fuzz_put(seed, piece.size, 2);
    fwrite(body, piece.size, 1, seed);
}

void fuzz_write_seeds(void)
{
    for (unsigned i = 0; i < 2 * WN_TYPE_COUNT; i++) {
        wn_type_t type = i / 2;
        bool is_short = i % 2 == 0;
        unsigned lines = is_short ? 3 : WN_SPAN_LINES - type;
        FILE *seed = fuzz_seed();

        fuzz_put(seed, type, 1);
        fuzz_put(seed, lines - 1, 2);
        put_piece(seed, type, lines, 4, 1000);
        put_piece(seed, type, lines, WN_LINE_BYTES, 99 * (size_t)WN_LINE_BYTES);
        put_piece(seed, type, lines, is_short, !is_short);
        fclose(seed);
    }
}

static void span_read_piece(span_t *span, fuzz_input_t *input)
{
    wn_piece_t piece = {.packing = fuzz_number(input, 1)};

    piece.pages = fuzz_number(input, 1);
    piece.size = fuzz_number(input, 2);
    piece.data = fuzz_take(input, piece.size);

    bool is_sound = wn_codec_at(0)->check(&piece, span->lines);
    for (unsigned i = 1; wn_codec_at(i) != NULL; i++) {
        fuzz_require(wn_codec_at(i)->check(&piece, span->lines) == is_sound);
    }
    if (is_sound) {
        span->pieces[span->count++] = piece;
    } else {
        free((void *)piece.data);
    }
}

/* Unpacks the piece at @index; or past the last, adds them all. */
static uint8_t *span_work(const span_t *span, const wn_codec_t *codec, unsigned index)
{
    size_t size = (size_t)span->lines * WN_LINE_BYTES;
    uint8_t *target = malloc(size);
    wn_scan_t scan;

    fuzz_require(target != NULL);
    memset(target, JUNK, size);
    if (index < span->count) {
        codec->unpack(&span->pieces[index], span->lines, target, &wn_lines_all);
        return target;
    }
    codec->sum(span->type, span->pieces, span->count, span->lines, target, &wn_lines_all, &scan);

    /* A sum is packed to be sent on. */
    wn_piece_t packed = codec->measure(&scan, span->lines);
    void *body = fuzz_take(&(fuzz_input_t){target, 0}, packed.size);
    codec->pack(span->type, target, span->lines, &scan, &packed, body);
    packed.data = body;
    fuzz_require(codec->check(&packed, span->lines));
    free(body);
    return target;
}

static void span_compare(const span_t *span, unsigned index)
{
    uint8_t *first = span_work(span, wn_codec_at(0), index);

    for (unsigned i = 1; wn_codec_at(i) != NULL; i++) {
        uint8_t *other = span_work(span, wn_codec_at(i), index);

        fuzz_require(memcmp(first, other, (size_t)span->lines * WN_LINE_BYTES) == 0);
        free(other);
    }
    free(first);
}

/* Any bytes must come back from being squeezed, and be safe to expand as they are. */
static void try_squeezing(wn_type_t type, fuzz_input_t input)
{
    const wn_codec_t *codec = wn_codec_at(0);
    size_t size = WN_MIN(input.left, 2 * WN_KIB);
    uint8_t *bytes = fuzz_take(&input, size);
    uint8_t *back = fuzz_take(&input, 2 * WN_KIB);
    uint8_t squeezed[8 * WN_KIB];
    size_t length = codec->squeeze(type, bytes, size, squeezed, sizeof squeezed);

    fuzz_require(length == 0 || (codec->expand(type, squeezed, length, back, size) &&
                                 memcmp(back, bytes, size) == 0));
    codec->expand(type, bytes, size, back, 2 * WN_KIB);
    free(back);
    free(bytes);
}

void fuzz_try(fuzz_input_t input)
{
    span_t span = {.type = fuzz_number(&input, 1) % WN_TYPE_COUNT};

    span.lines = 1 + fuzz_number(&input, 2) % WN_SPAN_LINES;
    try_squeezing(span.type, input);
    while (input.left > 0 && span.count < PIECES_MAX) {
        span_read_piece(&span, &input);
    }
    for (unsigned i = 0; span.count > 0 && i <= span.count; i++) {
        span_compare(&span, i);
    }
    for (unsigned i = 0; i < span.count; i++) {
        free((void *)span.pieces[i].data);
    }
}
