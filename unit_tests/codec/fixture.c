#include "unit_tests/codec/fixture.h"

#include <fenv.h>
#include <sys/mman.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum {
    SLOT_BYTES = 2 * WN_CHUNK_BYTES, /* a multiple of any page size */
    MARGIN_BYTES = 2 * WN_LINE_BYTES,
};

static struct {
    uint8_t *base;
    size_t start, end;           /* of the buffer that was handed out */
    size_t junk_start, junk_end; /* of that buffer and its margins */
} slots[FIXTURE_SLOTS];

int fixture_codec_count(void)
{
    unsigned count = 0;

    while (wn_codec_at(count) != NULL) {
        count++;
    }
    return (int)count;
}

unsigned fixture_lines(uint64_t *random)
{
    static const unsigned edges[] = {1, 2, 3, 63, 64, 65, 128, 129, 511, 512};

    if (unit_below(random, 3) == 0) {
        return 1 + (unsigned)unit_below(random, WN_CHUNK_LINES);
    }
    return edges[unit_below(random, WN_COUNT_OF(edges))];
}

uint64_t fixture_element(uint64_t *random, wn_type_t type)
{
    static const unsigned digits[WN_TYPE_COUNT] = {[WN_TYPE_FLOAT32] = 23,
                                                   [WN_TYPE_FLOAT64] = 52,
                                                   [WN_TYPE_FLOAT16] = 10,
                                                   [WN_TYPE_BFLOAT16] = 7};
    unsigned fraction_bits = WN_MAX(digits[type], 2);
    uint64_t sign = UINT64_C(1) << (8 * wn_type_size(type) - 1);
    uint64_t fraction = (UINT64_C(1) << fraction_bits) - 1;
    uint64_t infinity = (sign - 1) & ~fraction;
    uint64_t one = infinity >> 1 & infinity;
    uint64_t bits = unit_random(random);

    switch (unit_below(random, 32)) {
    case 0:
        return bits & sign;
    case 1:
        return bits & (sign | fraction); /* a denormal */
    case 2:
        return (bits & sign) | 1;
    case 3:
        return (bits & sign) | infinity;
    case 4:
        return bits | infinity; /* a NaN with a payload, quiet or signalling */
    case 5:
        return (bits & sign) | one; /* a double with a half of zeros */
    case 6:
        return (bits & sign) | 0x80000000U; /* a double with a half like a float's -0.0 */
    case 7:
        return bits;
    /* Values of similar size make the rounding of a sum depend on the order of addition. */
    default:
        return (bits & (sign | fraction)) | one;
    }
}

/* Returns a random probability, in 256ths. */
static uint64_t random_chance(uint64_t *random)
{
    static const uint64_t chances[] = {3, 40, 128, 240, 255, 256, 256, 256};

    return chances[unit_below(random, WN_COUNT_OF(chances))];
}

void fixture_fill(uint64_t *random, wn_type_t type, uint8_t *chunk, unsigned lines)
{
    size_t size = wn_type_size(type);
    uint64_t pages = unit_below(random, 3) == 0 ? unit_random(random) : UINT64_MAX;
    uint64_t line_chance = random_chance(random);
    uint64_t element_chance = random_chance(random);
    uint64_t zero = unit_below(random, 4) == 0 ? UINT64_C(1) << (8 * size - 1) : 0;

    memset(chunk, 0, (size_t)lines * WN_LINE_BYTES);
    for (size_t i = 0; i < lines; i++, chunk += WN_LINE_BYTES) {
        if ((pages >> i / WN_PAGE_LINES & 1) == 0 || unit_below(random, 256) >= line_chance) {
            continue;
        }
        for (size_t at = 0; at < WN_LINE_BYTES; at += size) {
            bool set = unit_below(random, 256) < element_chance;
            uint64_t element = set ? fixture_element(random, type) : zero;

            memcpy(chunk + at, &element, size);
        }
    }
}

wn_lines_t fixture_lines_to_clear(uint64_t *random)
{
    uint64_t kind = unit_below(random, 4);
    wn_lines_t to_clear;

    for (int page = 0; page < WN_CHUNK_PAGES; page++) {
        uint64_t maps[] = {0, UINT64_MAX, unit_random(random)};

        to_clear.page[page] = maps[kind < 2 ? kind : unit_below(random, 3)];
    }
    return to_clear;
}

void fixture_spoil(uint8_t *chunk, unsigned lines, const wn_lines_t *live)
{
    for (size_t i = 0; i < lines; i++) {
        if (!oracle_has(live, i)) {
            memset(chunk + i * WN_LINE_BYTES, FIXTURE_JUNK, WN_LINE_BYTES);
        }
    }
}

static uint8_t *map_between_guards(void)
{
    uint8_t *all =
        mmap(NULL, (size_t)3 * SLOT_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    ck_assert_ptr_ne(all, MAP_FAILED);
    ck_assert_int_eq(mprotect(all + SLOT_BYTES, SLOT_BYTES, PROT_READ | PROT_WRITE), 0);
    return all + SLOT_BYTES;
}

uint8_t *fixture_place(uint64_t *random, unsigned slot, size_t size)
{
    size_t starts[] = {0, SLOT_BYTES - size, 1 + unit_below(random, WN_LINE_BYTES)};
    size_t start = starts[unit_below(random, WN_COUNT_OF(starts))];

    if (slots[slot].base == NULL) {
        slots[slot].base = map_between_guards();
    }
    slots[slot].start = start;
    slots[slot].end = start + size;
    slots[slot].junk_start = start - WN_MIN(start, MARGIN_BYTES);
    slots[slot].junk_end = WN_MIN(start + size + MARGIN_BYTES, SLOT_BYTES);
    memset(slots[slot].base + slots[slot].junk_start, FIXTURE_JUNK,
           slots[slot].junk_end - slots[slot].junk_start);
    return slots[slot].base + start;
}

static bool is_junk(const uint8_t *base, size_t start, size_t end)
{
    while (start < end && base[start] == FIXTURE_JUNK) {
        start++;
    }
    return start == end;
}

bool fixture_is_intact(unsigned slot)
{
    return is_junk(slots[slot].base, slots[slot].junk_start, slots[slot].start) &&
           is_junk(slots[slot].base, slots[slot].end, slots[slot].junk_end);
}

wn_packed_t fixture_place_packed(uint64_t *random, unsigned slot, wn_packed_t packed)
{
    packed.data = memcpy(fixture_place(random, slot, packed.size), packed.data, packed.size);
    return packed;
}

void fixture_flush_denormals(void)
{
#if defined(__x86_64__)
    _mm_setcsr(_mm_getcsr() | 0x8040); /* FTZ and DAZ */
#elif defined(__aarch64__)
    uint64_t fpcr;

    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    __asm__ volatile("msr fpcr, %0" : : "r"(fpcr | 1 << 24)); /* FZ */
#endif
}

void fixture_set_odd_mode(unsigned kind)
{
    static const int roundings[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};

    if (kind < WN_COUNT_OF(roundings)) {
        fesetround(roundings[kind]);
    } else if (kind == WN_COUNT_OF(roundings)) {
        fixture_flush_denormals();
    } else {
        feclearexcept(FE_ALL_EXCEPT);
        feenableexcept(FE_ALL_EXCEPT);
    }
}

bool fixture_scans_equal(const wn_scan_t *a, const wn_scan_t *b)
{
    return memcmp(&a->live, &b->live, sizeof(a->live)) == 0 &&
           memcmp(&a->dirty, &b->dirty, sizeof(a->dirty)) == 0 && a->words == b->words;
}
