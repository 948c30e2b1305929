#include "unit_tests/codec/oracle.h"

#include "unit_tests/half.h"

#include <math.h>
#include <string.h>

typedef union {
    uint64_t bits;
    float f32;
    double f64;
} element_t;

typedef struct {
    uint8_t bytes[2 * WN_CHUNK_BYTES];
    size_t size;
} body_t;

static const uint8_t zeros[WN_LINE_BYTES];

/* Word @index of a line, as it is packed. */
static uint32_t word_at(wn_type_t type, const uint8_t *line, size_t index)
{
    uint32_t words[WN_LINE_WORDS];

    memcpy(words, line, sizeof(words));
    if (wn_type_is_half(type)) {
        uint32_t low = words[index] & UINT16_MAX;
        uint32_t high = words[index] >> 16;

        return (low == HALF_SIGN ? 0 : low) | (high == HALF_SIGN ? 0 : high) << 16;
    }

    bool minus_zero = words[index] == 0x80000000U &&
                      (type == WN_TYPE_FLOAT32 ||
                       (type == WN_TYPE_FLOAT64 && index % 2 == 1 && words[index - 1] == 0));
    return minus_zero ? 0 : words[index];
}

static uint16_t mask_of(wn_type_t type, const uint8_t *line)
{
    uint16_t mask = 0;

    for (size_t i = 0; i < WN_LINE_WORDS; i++) {
        mask |= (uint16_t)((word_at(type, line, i) != 0) << i);
    }
    return mask;
}

wn_scan_t oracle_scan(wn_type_t type, const uint8_t *chunk, unsigned lines)
{
    wn_scan_t scan = {0};

    for (size_t i = 0; i < lines; i++, chunk += WN_LINE_BYTES) {
        if (memcmp(chunk, zeros, WN_LINE_BYTES) == 0) {
            continue;
        }
        uint16_t mask = mask_of(type, chunk);

        oracle_include(&scan.dirty, i);
        if (mask != 0) {
            oracle_include(&scan.live, i);
        }
        scan.words += (uint32_t)__builtin_popcount(mask);
    }
    return scan;
}

static void append(body_t *body, const void *bytes, size_t size)
{
    memcpy(body->bytes + body->size, bytes, size);
    body->size += size;
}

static uint8_t append_maps(body_t *body, const wn_lines_t *live)
{
    uint8_t pages = 0;

    for (int page = 0; page < WN_CHUNK_PAGES; page++) {
        if (live->page[page] != 0) {
            append(body, &live->page[page], sizeof(live->page[page]));
            pages |= (uint8_t)(1 << page);
        }
    }
    return pages;
}

static void append_masks(body_t *body, wn_type_t type, const uint8_t *chunk, unsigned lines)
{
    for (size_t i = 0; i < lines; i++) {
        uint16_t mask = mask_of(type, chunk + i * WN_LINE_BYTES);

        if (mask != 0) {
            append(body, &mask, sizeof(mask));
        }
    }
    append(body, zeros, body->size % 4);
}

static void append_line(body_t *body, wn_type_t type, const uint8_t *line, bool whole)
{
    for (size_t i = 0; i < WN_LINE_WORDS; i++) {
        uint32_t word = word_at(type, line, i);

        if (whole || word != 0) {
            append(body, &word, sizeof(word));
        }
    }
}

wn_packed_t oracle_pack(wn_type_t type, const uint8_t *chunk, unsigned lines, wn_packing_t packing)
{
    static body_t body;
    wn_scan_t scan = oracle_scan(type, chunk, lines);
    wn_packed_t packed = {.data = body.bytes, .packing = WN_PACKING_EMPTY};

    if (scan.words == 0 && packing != WN_PACKING_RAW) {
        return packed;
    }
    body.size = 0;
    if (packing != WN_PACKING_RAW) {
        packed.pages = append_maps(&body, &scan.live);
    }
    if (packing == WN_PACKING_WORDS) {
        append_masks(&body, type, chunk, lines);
    }
    for (size_t i = 0; i < lines; i++) {
        if (packing == WN_PACKING_RAW || oracle_has(&scan.live, i)) {
            append_line(&body, type, chunk + i * WN_LINE_BYTES, packing != WN_PACKING_WORDS);
        }
    }
    packed.packing = (uint8_t)packing;
    packed.size = (uint16_t)body.size;
    return packed;
}

wn_packed_t oracle_pack_smallest(wn_type_t type, const uint8_t *chunk, unsigned lines)
{
    size_t as_lines = oracle_pack(type, chunk, lines, WN_PACKING_LINES).size;
    size_t as_words = oracle_pack(type, chunk, lines, WN_PACKING_WORDS).size;
    size_t as_raw = (size_t)lines * WN_LINE_BYTES;

    if (as_words < as_lines && as_words < as_raw) {
        return oracle_pack(type, chunk, lines, WN_PACKING_WORDS);
    }
    return oracle_pack(type, chunk, lines, as_lines < as_raw ? WN_PACKING_LINES : WN_PACKING_RAW);
}

static uint64_t add_elements(wn_type_t type, element_t a, element_t b)
{
    if (type == WN_TYPE_FLOAT32) {
        a.f32 += b.f32;
        return isnan(a.f32) ? 0x7fc00000U : a.bits;
    }
    if (type == WN_TYPE_FLOAT64) {
        a.f64 += b.f64;
        return isnan(a.f64) ? 0x7ff8000000000000U : a.bits;
    }
    return a.bits + b.bits;
}

static inline void add_all(wn_type_t type, size_t size, uint8_t *sum, const uint8_t *term,
                           unsigned lines)
{
    for (size_t at = 0; at < (size_t)lines * WN_LINE_BYTES; at += size) {
        element_t a = {0};
        element_t b = {0};

        memcpy(&a, sum + at, size);
        memcpy(&b, term + at, size);
        a.bits = add_elements(type, a, b);
        memcpy(sum + at, &a, size);
    }
}

static void add_halves(wn_type_t type, oracle_sum_t *sum, const uint8_t *term, unsigned lines)
{
    for (size_t at = 0; at < (size_t)lines * WN_LINE_BYTES; at += sizeof(uint16_t)) {
        float *unrounded = &sum->unrounded[at / sizeof(uint16_t)];
        uint16_t bits;

        memcpy(&bits, term + at, sizeof(bits));
        if (bits != 0) {
            *unrounded += half_value(type, bits);
            bits = half_bits(type, *unrounded);
            memcpy(sum->bytes + at, &bits, sizeof(bits));
        }
    }
}

/* With a constant size, the copies of each element are inlined. */
void oracle_add(wn_type_t type, oracle_sum_t *sum, const uint8_t *term, unsigned lines)
{
    if (wn_type_is_half(type)) {
        add_halves(type, sum, term, lines);
        return;
    }
    switch (wn_type_size(type)) {
    case 1:
        add_all(type, 1, sum->bytes, term, lines);
        break;
    case 2:
        add_all(type, 2, sum->bytes, term, lines);
        break;
    case 4:
        add_all(type, 4, sum->bytes, term, lines);
        break;
    default:
        add_all(type, 8, sum->bytes, term, lines);
        break;
    }
}

void oracle_write(const uint8_t *sum, unsigned lines, uint8_t *target, const wn_lines_t *to_clear)
{
    for (size_t i = 0; i < lines; i++, sum += WN_LINE_BYTES, target += WN_LINE_BYTES) {
        if (oracle_has(to_clear, i) || memcmp(sum, zeros, WN_LINE_BYTES) != 0) {
            memcpy(target, sum, WN_LINE_BYTES);
        }
    }
}
