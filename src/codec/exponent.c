/* Lossless compression of the exponents of floats. It treats any bytes as elements, so the maps and
 * masks of a packed chunk are simply elements with unusual exponents.
 *
 * A block of 256 elements is split into three planes, which are written in this order:
 *
 *   low bytes  The low bytes of the mantissas, unchanged.
 *   sides      For each element, the sign and the bits next to the exponent. They are written as a
 *              byte that says which bits vary, a byte with the values of the constant bits, and 32
 *              bytes for each bit that varies.
 *   exponents  A base, and then a 2-bit code for each element. Three codes stand for the base and
 *              the two exponents above it. The fourth marks a rare exponent, which takes 4 more
 *              bits, and a whole byte as well if those 4 bits are the escape.
 *
 * Bytes after the last whole block are copied. Every loop over a block has a fixed length and no
 * branch, so that the compiler vectorises it for each instruction set. */
#include "codec/layout.h"

enum {
    BLOCK = 256,
    CODE_BYTES = BLOCK / 4,
    PLANE_BYTES = BLOCK / 8,
    EXPONENT_BYTES_MAX = 1 + CODE_BYTES + BLOCK / 2 + BLOCK + 1,

    RARE_STEP = 32, /* rare exponents are encoded and decoded this many at a time */
    BATCH = 8,      /* rare exponents that are copied between two branches */

    COMMON = 3, /* exponents that have a 2-bit code */
    BELOW = 10, /* exponents below the base that have a 4-bit code */
    NIBBLE_ZERO = 14,
    NIBBLE_ESCAPE = 15,

    DOUBLE_BIAS = 0x800, /* brings exponents from -127 to 128 under the same three top bits */
};

typedef struct {
    uint8_t exponents[2 * BLOCK]; /* the second half absorbs rare_copy()'s overrun */
    uint8_t sides[BLOCK];
    union {
        uint8_t bytes[6 * BLOCK];
        uint16_t shorts[3 * BLOCK];
        uint32_t words[3 * BLOCK / 2];
    } low;
} planes_t;

typedef uint16_t stored16_t __attribute__((aligned(1), may_alias));
typedef uint32_t stored32_t __attribute__((aligned(1), may_alias));

WN_INLINE size_t low_bytes(wn_type_t type)
{
    return (type == WN_TYPE_FLOAT16 ? 1 : wn_type_size(type) - 2) * BLOCK;
}

/* Splits the top 16 bits of element @i into the planes. */
WN_INLINE void top_split(wn_type_t type, uint16_t top, planes_t *planes, int i)
{
    if (type == WN_TYPE_FLOAT16) {
        planes->exponents[i] = top >> 10 & 0x1f;
        planes->sides[i] = (top >> 8) & 0x83;
        planes->low.bytes[i] = (uint8_t)top;
    } else if (type == WN_TYPE_FLOAT64) {
        top += DOUBLE_BIAS;
        planes->exponents[i] = (uint8_t)(top >> 4);
        planes->sides[i] = (top >> 8 & 0xf0) | (top & 0xf);
    } else {
        planes->exponents[i] = (uint8_t)(top >> 7);
        planes->sides[i] = (top >> 8 & 0x80) | (top & 0x7f);
    }
}

WN_INLINE uint16_t top_join(wn_type_t type, const planes_t *planes, int i)
{
    uint16_t exponent = planes->exponents[i];
    uint16_t side = planes->sides[i];

    if (type == WN_TYPE_FLOAT16) {
        return exponent << 10 | side << 8 | planes->low.bytes[i];
    }
    if (type == WN_TYPE_FLOAT64) {
        return ((side & 0xf0) << 8 | exponent << 4 | (side & 0xf)) - DOUBLE_BIAS;
    }
    return (side & 0x80) << 8 | exponent << 7 | (side & 0x7f);
}

WN_INLINE void block_split(wn_type_t type, const void *restrict block, planes_t *restrict planes)
{
    const stored32_t *words = block;

    for (size_t i = 0; i < BLOCK; i++) {
        if (type == WN_TYPE_FLOAT64) {
            planes->low.words[i] = words[2 * i];
            planes->low.shorts[(size_t)2 * BLOCK + i] = (uint16_t)words[2 * i + 1];
            top_split(type, words[2 * i + 1] >> 16, planes, (int)i);
        } else if (type == WN_TYPE_FLOAT32) {
            planes->low.shorts[i] = (uint16_t)words[i];
            top_split(type, words[i] >> 16, planes, (int)i);
        } else {
            top_split(type, ((const stored16_t *)block)[i], planes, (int)i);
        }
    }
}

WN_INLINE void block_join(wn_type_t type, const planes_t *restrict planes, void *restrict block)
{
    stored32_t *words = block;

    for (size_t i = 0; i < BLOCK; i++) {
        uint32_t top = top_join(type, planes, (int)i);

        if (type == WN_TYPE_FLOAT64) {
            words[2 * i] = planes->low.words[i];
            words[2 * i + 1] = top << 16 | planes->low.shorts[(size_t)2 * BLOCK + i];
        } else if (type == WN_TYPE_FLOAT32) {
            words[i] = top << 16 | planes->low.shorts[i];
        } else {
            ((stored16_t *)block)[i] = top;
        }
    }
}

static uint8_t *sides_write(const uint8_t *restrict sides, uint8_t *restrict out)
{
    uint8_t varying = 0;

    for (int i = 0; i < BLOCK; i++) {
        varying |= sides[i] ^ sides[0];
    }
    *out++ = varying;
    *out++ = sides[0] & ~varying;
    if (varying == UINT8_MAX) {
        return mempcpy(out, sides, BLOCK);
    }
    for (uint64_t bits = varying; bits != 0; out += PLANE_BYTES) {
        uint8_t bit = 1 << wn_bits_take(&bits);
        uint8_t plane[PLANE_BYTES] = {0};

#pragma GCC unroll 8
        for (int row = 0; row < 8; row++) {
            for (int i = 0; i < PLANE_BYTES; i++) {
                plane[i] |= sides[row * PLANE_BYTES + i] & bit ? 1 << row : 0;
            }
        }
        memcpy(out, plane, sizeof plane);
    }
    return out;
}

/* Each *_read() function returns the end of what it has read, or NULL if that would pass @end. */
static const uint8_t *sides_read(const uint8_t *restrict in, const uint8_t *end,
                                 uint8_t *restrict sides)
{
    if (end - in < 2 || end - in - 2 < (ptrdiff_t)wn_bits_count(in[0]) * PLANE_BYTES) {
        return NULL;
    }

    uint64_t bits = in[0];
    if (bits == UINT8_MAX) {
        memcpy(sides, in + 2, BLOCK);
        return in + 2 + BLOCK;
    }

    typedef uint64_t plane_t __attribute__((vector_size(PLANE_BYTES), aligned(1), may_alias));
    plane_t *rows = (plane_t *)sides;

    memset(sides, in[1], BLOCK);
    for (in += 2; bits != 0; in += PLANE_BYTES) {
        unsigned bit = wn_bits_take(&bits);

#pragma GCC unroll 8
        for (int row = 0; row < 8; row++) {
            rows[row] |= (*(const plane_t *)in >> row & UINT64_C(0x0101010101010101)) << bit;
        }
    }
    return in;
}

WN_INLINE uint8_t median(uint8_t a, uint8_t b, uint8_t c)
{
    return WN_MAX(WN_MIN(a, b), WN_MIN(WN_MAX(a, b), c));
}

/* Chooses the base. Of five candidates near the median, it takes the one that gives a 2-bit code to
 * the most exponents in the first half of the block. */
static uint8_t exponents_choose_base(const uint8_t *exponents)
{
    uint8_t middle = median(median(exponents[3], exponents[31], exponents[61]),
                            median(exponents[89], exponents[113], exponents[139]),
                            median(exponents[173], exponents[211], exponents[241]));
    unsigned best = 0;

    for (int shift = -3; shift <= 1; shift++) {
        uint8_t base = middle + shift;
        uint8_t count = 0;

        for (int i = 0; i < BLOCK / 2; i++) {
            count += (uint8_t)(exponents[i] - base) < COMMON;
        }
        best = WN_MAX(best, (unsigned)count << 8 | base);
    }
    return (uint8_t)best;
}

/* Byte i of the codes is for elements i, i + 64, i + 128 and i + 192. This takes 16 bytes of codes,
 * and returns a mask with a bit for each rare exponent. Rare exponents are stored in the order of
 * the bits of these masks. */
WN_INLINE uint64_t codes_find_rare(const uint8_t *codes)
{
    uint64_t first = wn_map_load(codes);
    uint64_t second = wn_map_load(codes + sizeof first);

    return (first & first >> 1 & UINT64_MAX / 3) | (second & second << 1 & ~(UINT64_MAX / 3));
}

/* Clears the lowest bit of such a mask, and returns the index of its element. If the mask is empty,
 * it returns an index just past the block. */
WN_INLINE size_t rare_take(uint64_t *rare)
{
#define ELEMENTS(i) (i), (i) + 8, (i) + 64, (i) + 72, (i) + 128, (i) + 136, (i) + 192, (i) + 200
    static const uint16_t element_of[] = {ELEMENTS(0), ELEMENTS(1), ELEMENTS(2),
                                          ELEMENTS(3), ELEMENTS(4), ELEMENTS(5),
                                          ELEMENTS(6), ELEMENTS(7), BLOCK};
#undef ELEMENTS
    size_t bit = *rare != 0 ? (size_t)__builtin_ctzll(*rare) : 64;

    *rare &= *rare - 1;
    return element_of[bit];
}

/* Copies the rare exponents to @list or from it, and returns their number. It always copies whole
 * batches, and so overruns the count, which saves a mispredicted branch. */
WN_INLINE size_t rare_copy(const uint8_t *codes, uint8_t *exponents, uint8_t *list, bool is_to_list)
{
    size_t count = 0;

    for (size_t at = 0; at < CODE_BYTES; at += 2 * sizeof(uint64_t)) {
        uint64_t rare = codes_find_rare(codes + at);
        uint8_t *next = list + count;

        for (count += wn_bits_count(rare); rare != 0; next += BATCH) {
#pragma GCC unroll 8
            for (int i = 0; i < BATCH; i++) {
                uint8_t *exponent = &exponents[at + rare_take(&rare)];

                *(is_to_list ? &next[i] : exponent) = is_to_list ? *exponent : next[i];
            }
        }
    }
    return count;
}

WN_INLINE uint8_t nibble_of(uint8_t exponent, uint8_t base)
{
    uint8_t step = exponent - base + BELOW;
    uint8_t nibble = step - (step >= BELOW ? COMMON : 0);

    return nibble < NIBBLE_ZERO ? nibble : exponent == 0 ? NIBBLE_ZERO : NIBBLE_ESCAPE;
}

WN_INLINE uint8_t exponent_of(uint8_t nibble, uint8_t base)
{
    return nibble == NIBBLE_ZERO ? 0 : base - BELOW + nibble + (nibble >= BELOW ? COMMON : 0);
}

/* @list must have room for RARE_STEP more bytes after its @count exponents. */
static uint8_t *rare_write(uint8_t *restrict list, size_t count, uint8_t base,
                           uint8_t *restrict out)
{
    uint8_t has_escape = 0;

    memset(list + count, (uint8_t)(base - BELOW), RARE_STEP);
    for (size_t at = 0; at < count; at += RARE_STEP) {
        for (size_t i = 0; i < RARE_STEP / 2; i++) {
            uint8_t low = nibble_of(list[at + 2 * i], base);
            uint8_t high = nibble_of(list[at + 2 * i + 1], base);

            out[at / 2 + i] = low | high << 4;
            has_escape |= (low == NIBBLE_ESCAPE) | (high == NIBBLE_ESCAPE);
        }
    }
    out += wn_div_up(count, 2);
    for (size_t i = 0; has_escape && i < count; i++) {
        *out = list[i];
        out += nibble_of(list[i], base) == NIBBLE_ESCAPE;
    }
    return out;
}

static const uint8_t *rare_read(const uint8_t *in, const uint8_t *end, size_t count, uint8_t base,
                                uint8_t *restrict list)
{
    size_t bytes = wn_div_up(count, 2);
    uint8_t pairs[BLOCK / 2] = {0};
    uint8_t has_escape = 0;

    if ((size_t)(end - in) < bytes) {
        return NULL;
    }
    memcpy(pairs, in, bytes);
    for (size_t at = 0; at < count; at += RARE_STEP) {
        for (size_t i = 0; i < RARE_STEP / 2; i++) {
            uint8_t low = pairs[at / 2 + i] & 0xf;
            uint8_t high = pairs[at / 2 + i] >> 4;

            list[at + 2 * i] = exponent_of(low, base);
            list[at + 2 * i + 1] = exponent_of(high, base);
            has_escape |= (low == NIBBLE_ESCAPE) | (high == NIBBLE_ESCAPE);
        }
    }
    in += bytes;
    for (size_t i = 0; has_escape && i < count; i++) {
        if ((pairs[i / 2] >> i % 2 * 4 & 0xf) != NIBBLE_ESCAPE) {
            continue;
        }
        if (in == end) {
            return NULL;
        }
        list[i] = *in++;
    }
    return in;
}

static uint8_t *exponents_write(uint8_t *restrict exponents, uint8_t *restrict out)
{
    uint8_t base = exponents_choose_base(exponents);
    uint8_t codes[CODE_BYTES] = {0};
    uint8_t list[BLOCK + RARE_STEP];

#pragma GCC unroll 4
    for (int row = 0; row < 4; row++) {
        for (int i = 0; i < CODE_BYTES; i++) {
            codes[i] |= WN_MIN((uint8_t)(exponents[row * CODE_BYTES + i] - base), COMMON)
                        << 2 * row;
        }
    }
    *out++ = base;
    out = mempcpy(out, codes, sizeof codes);
    return rare_write(list, rare_copy(codes, exponents, list, true), base, out);
}

static const uint8_t *exponents_read(const uint8_t *restrict in, const uint8_t *end,
                                     uint8_t *restrict exponents)
{
    uint8_t list[BLOCK + RARE_STEP] = {0};
    size_t count = 0;

    if (end - in < 1 + CODE_BYTES) {
        return NULL;
    }

    uint8_t base = *in++;
#pragma GCC unroll 4
    for (int row = 0; row < 4; row++) {
        for (int i = 0; i < CODE_BYTES; i++) {
            exponents[row * CODE_BYTES + i] = base + (in[i] >> 2 * row & 3);
        }
    }
    for (size_t at = 0; at < CODE_BYTES; at += 2 * sizeof(uint64_t)) {
        count += wn_bits_count(codes_find_rare(in + at));
    }
    end = rare_read(in + CODE_BYTES, end, count, base, list);
    rare_copy(in, exponents, list, false);
    return end;
}

WN_INLINE size_t compress_as(wn_type_t type, const uint8_t *source, size_t size, uint8_t *target,
                             size_t room)
{
    size_t block_bytes = BLOCK * wn_type_size(type);
    uint8_t *out = target;
    planes_t planes = {0};

    for (; size >= block_bytes; size -= block_bytes, source += block_bytes) {
        if ((size_t)(out - target) + low_bytes(type) + 2 + BLOCK + EXPONENT_BYTES_MAX > room) {
            return 0;
        }
        block_split(type, source, &planes);
        out = mempcpy(out, planes.low.bytes, low_bytes(type));
        out = exponents_write(planes.exponents, sides_write(planes.sides, out));
    }
    return (size_t)(out - target) + size <= room ? (uint8_t *)mempcpy(out, source, size) - target
                                                 : 0;
}

WN_INLINE bool decompress_as(wn_type_t type, const uint8_t *in, const uint8_t *end, uint8_t *target,
                             size_t size)
{
    size_t block_bytes = BLOCK * wn_type_size(type);
    planes_t planes;

    for (; size >= block_bytes; size -= block_bytes, target += block_bytes) {
        if ((size_t)(end - in) < low_bytes(type)) {
            return false;
        }
        memcpy(planes.low.bytes, in, low_bytes(type));
        if ((in = sides_read(in + low_bytes(type), end, planes.sides)) == NULL ||
            (in = exponents_read(in, end, planes.exponents)) == NULL) {
            return false;
        }
        block_join(type, &planes, target);
    }
    if ((size_t)(end - in) != size) {
        return false;
    }
    memcpy(target, in, size);
    return true;
}

size_t WN_KERNEL(compress)(wn_type_t type, const void *source, size_t size, void *target,
                           size_t room)
{
    switch (type) {
    case WN_TYPE_FLOAT16:
        return compress_as(WN_TYPE_FLOAT16, source, size, target, room);
    case WN_TYPE_BFLOAT16:
        return compress_as(WN_TYPE_BFLOAT16, source, size, target, room);
    case WN_TYPE_FLOAT32:
        return compress_as(WN_TYPE_FLOAT32, source, size, target, room);
    case WN_TYPE_FLOAT64:
        return compress_as(WN_TYPE_FLOAT64, source, size, target, room);
    default:
        return 0;
    }
}

bool WN_KERNEL(decompress)(wn_type_t type, const void *source, size_t compressed, void *target,
                           size_t size)
{
    const uint8_t *end = (const uint8_t *)source + compressed;

    switch (type) {
    case WN_TYPE_FLOAT16:
        return decompress_as(WN_TYPE_FLOAT16, source, end, target, size);
    case WN_TYPE_BFLOAT16:
        return decompress_as(WN_TYPE_BFLOAT16, source, end, target, size);
    case WN_TYPE_FLOAT32:
        return decompress_as(WN_TYPE_FLOAT32, source, end, target, size);
    case WN_TYPE_FLOAT64:
        return decompress_as(WN_TYPE_FLOAT64, source, end, target, size);
    default:
        return false;
    }
}
