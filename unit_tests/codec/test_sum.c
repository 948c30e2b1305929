/* Tests sum(), and all kernels in non-default floating-point modes. Each test runs once for each
 * kernel set. */
#include "unit_tests/codec/fixture.h"

#include <fenv.h>
#include <sys/mman.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { ROUNDS = 600, TARGET_SLOT = WN_SUM_MAX_TERMS };

/* One call of sum(), and what it must give. */
typedef struct {
    wn_type_t type;
    unsigned lines;
    unsigned count;
    wn_packed_t operands[WN_SUM_MAX_TERMS];
    wn_scan_t scans[WN_SUM_MAX_TERMS];
    uint8_t *target;
    wn_lines_t to_clear;
    uint8_t expected[WN_CHUNK_BYTES];
    wn_scan_t expected_scan;
} call_t;

static call_t call;

static void add_packed(uint64_t *random, const uint8_t *term, wn_packing_t packing, bool in_place)
{
    unsigned index = call.count++;
    size_t size = (size_t)call.lines * WN_LINE_BYTES;
    wn_packed_t *packed = &call.operands[index];

    if (in_place || packing == WN_PACKING_VIEW) {
        uint8_t *chunk = in_place ? call.target : fixture_place(random, index, size);

        call.scans[index] = oracle_scan(call.type, term, call.lines);
        fixture_spoil(memcpy(chunk, term, size), call.lines, &call.scans[index].live);
        *packed = (wn_packed_t){chunk, &call.scans[index], 0, WN_PACKING_VIEW, 0};
    } else if (packing == WN_PACKING_RAW) { /* as it is, with any -0.0 */
        *packed = (wn_packed_t){term, NULL, (uint16_t)size, WN_PACKING_RAW, 0};
        *packed = fixture_place_packed(random, index, *packed);
    } else {
        *packed = oracle_pack(call.type, term, call.lines, packing);
        *packed = fixture_place_packed(random, index, *packed);
    }
}

/* Makes some lines of @term the negative of those of @sum. */
static void cancel_lines(uint64_t *random, uint8_t *term, const uint8_t *sum)
{
    size_t size = wn_type_size(call.type);
    bool is_float = call.type >= WN_TYPE_FLOAT32;
    uint64_t chosen = unit_random(random);

    for (size_t at = 0; at < (size_t)call.lines * WN_LINE_BYTES; at += size) {
        uint64_t element = 0;

        if (chosen >> at / WN_LINE_BYTES % 64 & 1) {
            memcpy(&element, sum + at, size);
            element = is_float ? element ^ UINT64_C(1) << (8 * size - 1) : -element;
            memcpy(term + at, &element, size);
        }
    }
}

/* Fills @term with a few elements, at so few places that terms often collide. Most terms have no
 * -0.0, infinity or NaN. Some elements cancel those of @sum. */
static void fill_scattered(uint64_t *random, uint8_t *term, const uint8_t *sum, uint64_t stride)
{
    static uint8_t dense[WN_CHUNK_BYTES];
    size_t size = wn_type_size(call.type);
    size_t bytes = (size_t)call.lines * WN_LINE_BYTES;
    bool is_finite = unit_below(random, 4) != 0;

    for (size_t at = 0; at < bytes; at += size) {
        uint64_t element = fixture_element(random, call.type);

        memcpy(dense + at, &element, size);
        dense[at + size - 1] &= is_finite ? 0xbf : 0xff;
        dense[at] |= is_finite;
    }
    if (unit_below(random, 4) == 0) {
        cancel_lines(random, dense, sum);
    }
    memset(term, 0, bytes);
    for (uint64_t left = unit_below(random, 1 + (uint64_t)2 * call.lines / (1 + stride % 8));
         left > 0; left--) {
        size_t at = unit_below(random, wn_div_up(bytes / size, stride)) * stride * size;

        memcpy(term + at, dense + at, size);
    }
}

/* Draws the kind of call that a direct exchange of scattered elements makes: a sum in place, of one
 * scanned view and other operands that are packed as words. */
static void draw_scattered_call(uint64_t *random, const wn_codec_t *codec, wn_type_t type)
{
    static const uint64_t strides[] = {1, 1, 7, 13, 23, 101};
    static uint8_t term[WN_CHUNK_BYTES];
    static oracle_sum_t sum;
    uint64_t stride = strides[unit_below(random, WN_COUNT_OF(strides))];

    call.type = type;
    call.lines = fixture_lines(random);
    call.count = 2 + (unsigned)unit_below(random, 6);
    size_t size = (size_t)call.lines * WN_LINE_BYTES;
    uint64_t in_place = unit_below(random, call.count);

    call.target = fixture_place(random, TARGET_SLOT, size);
    memset(&sum, 0, sizeof(sum));
    for (unsigned i = 0; i < call.count; i++) {
        fill_scattered(random, term, sum.bytes, stride);
        oracle_add(type, &sum, term, call.lines);
        if (i == in_place) {
            codec->scan(type, memcpy(call.target, term, size), call.lines, &call.scans[i]);
            call.operands[i] = (wn_packed_t){call.target, &call.scans[i], 0, WN_PACKING_VIEW, 0};
            call.to_clear = call.scans[i].dirty;
        } else {
            call.operands[i] = fixture_place_packed(
                random, i, oracle_pack(type, term, call.lines, WN_PACKING_WORDS));
        }
    }
    memcpy(call.expected, sum.bytes, size);
    call.expected_scan = oracle_scan(type, sum.bytes, call.lines);
}

static void draw_call(uint64_t *random, wn_type_t type)
{
    static const unsigned counts[] = {1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 8, 9, WN_SUM_MAX_TERMS};
    static uint8_t term[WN_CHUNK_BYTES];
    static oracle_sum_t sum;
    unsigned count = counts[unit_below(random, WN_COUNT_OF(counts))];
    uint64_t in_place = unit_below(random, (uint64_t)2 * count);
    bool all_raw = unit_below(random, 4) == 0;

    call.type = type;
    call.lines = count > 9 ? 1 + (unsigned)unit_below(random, 70) : fixture_lines(random);
    call.count = 0;
    call.target = fixture_place(random, TARGET_SLOT, (size_t)call.lines * WN_LINE_BYTES);
    call.to_clear = fixture_lines_to_clear(random);
    memset(&sum, 0, sizeof(sum));
    for (unsigned i = 0; i < count; i++) {
        wn_packing_t packing = all_raw ? WN_PACKING_RAW : WN_PACKING_LINES + unit_below(random, 4);

        fixture_fill(random, type, term, call.lines);
        if (unit_below(random, 5) == 0) {
            cancel_lines(random, term, sum.bytes);
        }
        oracle_add(type, &sum, term, call.lines);
        add_packed(random, term, packing, i == in_place);
    }
    memcpy(call.expected, call.target, (size_t)call.lines * WN_LINE_BYTES);
    oracle_write(sum.bytes, call.lines, call.expected, &call.to_clear);
    call.expected_scan = oracle_scan(type, sum.bytes, call.lines);
}

static bool call_is_right(const wn_codec_t *codec)
{
    wn_scan_t scan;

    memset(&scan, FIXTURE_JUNK, sizeof(scan));
    codec->sum(call.type, call.operands, call.count, call.lines, call.target, &call.to_clear,
               &scan);
    return memcmp(call.target, call.expected, (size_t)call.lines * WN_LINE_BYTES) == 0 &&
           fixture_is_intact(TARGET_SLOT) && fixture_scans_equal(&scan, &call.expected_scan);
}

START_TEST(random_sums_match_the_oracle)
{
    const wn_codec_t *codec = wn_codec_at(_i);
    uint64_t random = 1;

    for (unsigned round = 0; round < ROUNDS; round++) {
        draw_call(&random, round % WN_TYPE_COUNT);
        ck_assert_msg(call_is_right(codec),
                      "%s, round %u: wrong sum of %u packed chunks, %u lines of %s", codec->name,
                      round, call.count, call.lines, wn_type_name(call.type));
    }
}
END_TEST

START_TEST(scattered_sums_match_the_oracle)
{
    const wn_codec_t *codec = wn_codec_at(_i);
    uint64_t random = 3;

    for (unsigned round = 0; round < 2 * ROUNDS; round++) {
        draw_scattered_call(&random, codec,
                            round % 2 ? WN_TYPE_FLOAT32 : round / 2 % WN_TYPE_COUNT);
        ck_assert_msg(call_is_right(codec),
                      "%s, round %u: wrong sum of %u packed chunks, %u lines of %s", codec->name,
                      round, call.count, call.lines, wn_type_name(call.type));
    }
}
END_TEST

static uint64_t control_register(void)
{
#if defined(__x86_64__)
    return _mm_getcsr() & ~(unsigned)_MM_EXCEPT_MASK;
#elif defined(__aarch64__)
    uint64_t fpcr;

    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    return fpcr;
#else
    return (uint64_t)fegetround();
#endif
}

START_TEST(sums_ignore_and_keep_the_callers_mode)
{
    uint64_t random = 2;

    for (unsigned round = 0; round < ROUNDS / 2; round++) {
        if (round % 3 == 0) {
            draw_scattered_call(&random, wn_codec_at(_i), WN_TYPE_FLOAT32);
        } else {
            draw_call(&random, WN_TYPE_FLOAT32 + round % 4);
        }
        fixture_set_odd_mode(round % FIXTURE_ODD_MODES);
        uint64_t before = control_register();
        bool right = call_is_right(wn_codec_at(_i));
        uint64_t after = control_register();

        fesetenv(FE_DFL_ENV);
        ck_assert_msg(right, "wrong sum in mode %u, round %u", round % FIXTURE_ODD_MODES, round);
        ck_assert_uint_eq(after, before);
    }
}
END_TEST

START_TEST(a_lone_denormal_is_packed_in_any_mode)
{
    const wn_codec_t *codec = wn_codec_at(_i);
    const uint32_t line[WN_LINE_WORDS] = {1};
    const uint32_t expected[] = {1, 0, 1, 1};

    fixture_flush_denormals();
    for (wn_type_t type = WN_TYPE_FLOAT32; type <= WN_TYPE_BFLOAT16; type++) {
        uint32_t body[WN_LINE_WORDS] = {0};
        wn_scan_t scan;

        codec->scan(type, line, 1, &scan);
        wn_packed_t packed = codec->measure(&scan, 1);
        codec->pack(type, line, 1, &scan, &packed, body);
        ck_assert_mem_eq(body, expected, sizeof(expected));
    }
    fesetenv(FE_DFL_ENV);
}
END_TEST

static const struct {
    wn_type_t type;
    uint64_t terms[3];
    uint64_t sum;
} known[] = {
    {WN_TYPE_INT8, {0x80ff, 0x8002}, 0x0001},
    {WN_TYPE_INT16, {0xffff7fff, 0x00020001}, 0x00018000},
    {WN_TYPE_INT32, {0xffffffff, 2}, 1},
    {WN_TYPE_INT64, {0x7fffffffffffffff, 1}, 0x8000000000000000},
    {WN_TYPE_FLOAT32, {0x80000000, 0x80000000, 0x80000000}, 0},          /* -0.0 */
    {WN_TYPE_FLOAT32, {0x7f800000, 0xff800000}, 0x7fc00000},             /* inf - inf */
    {WN_TYPE_FLOAT32, {0xff800123}, 0x7fc00000},                         /* a signalling NaN */
    {WN_TYPE_FLOAT32, {0x00800000, 0x80000001}, 0x007fffff},             /* a denormal */
    {WN_TYPE_FLOAT32, {0x4b800000, 0x3f800000, 0x3f800000}, 0x4b800000}, /* (2^24 + 1) + 1 */
    {WN_TYPE_FLOAT64, {0x7ff0000000000000, 0xfff0000000000000}, 0x7ff8000000000000},
    {WN_TYPE_FLOAT64, {0x8000000000000001, 0x8000000000000000}, 0x8000000000000001},
    {WN_TYPE_FLOAT16, {0x6800, 0x3c00, 0x3c00}, 0x6801},  /* 2048 + 1 + 1, rounded once */
    {WN_TYPE_BFLOAT16, {0x4380, 0x3f80, 0x3f80}, 0x4381}, /* 256 + 1 + 1 */
};

START_TEST(awkward_values_have_known_sums)
{
    const wn_lines_t to_clear = {{1}};

    for (size_t row = 0; row < WN_COUNT_OF(known); row++) {
        uint64_t lines[3][WN_LINE_BYTES / 8] = {0};
        wn_packed_t operands[3];
        wn_scan_t scan;

        for (int i = 0; i < 3; i++) {
            lines[i][0] = known[row].terms[i];
            operands[i] = (wn_packed_t){lines[i], NULL, WN_LINE_BYTES, WN_PACKING_RAW, 0};
        }
        uint64_t sum[WN_LINE_BYTES / 8] = {FIXTURE_JUNK};
        wn_codec_at(_i)->sum(known[row].type, operands, 3, 1, sum, &to_clear, &scan);
        ck_assert_msg(sum[0] == known[row].sum, "wrong sum in row %zu", row);
    }
}
END_TEST

START_TEST(a_sum_may_overwrite_the_scan_of_its_view)
{
    uint32_t chunk[3][WN_LINE_WORDS] = {{0x3f800000}, {0x80000000}};
    const uint32_t expected[3][WN_LINE_WORDS] = {{0x40000000}};
    const wn_codec_t *codec = wn_codec_at(_i);
    wn_scan_t scan;
    wn_packed_t view = {.data = chunk, .scan = &scan, .packing = WN_PACKING_VIEW};
    wn_packed_t operands[] = {view, view};

    codec->scan(WN_TYPE_FLOAT32, chunk, 3, &scan);
    codec->sum(WN_TYPE_FLOAT32, operands, 2, 3, chunk, &scan.dirty, &scan);
    ck_assert_mem_eq(chunk, expected, sizeof(chunk));
    ck_assert_uint_eq(scan.dirty.page[0], 1);
}
END_TEST

/* The target is read-only, so any write to it ends the test. */
START_TEST(zeros_that_stay_zero_are_not_written)
{
    static uint8_t plus[WN_CHUNK_BYTES] = {1};
    static uint8_t minus[WN_CHUNK_BYTES] = {0xff};
    void *target = mmap(NULL, WN_CHUNK_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const wn_lines_t none = {{0}};
    wn_scan_t scan;

    ck_assert_ptr_ne(target, MAP_FAILED);
    for (wn_packing_t packing = WN_PACKING_LINES; packing <= WN_PACKING_RAW; packing++) {
        wn_packed_t operands[] = {oracle_pack(WN_TYPE_INT8, plus, WN_CHUNK_LINES, packing),
                                  {minus, NULL, WN_CHUNK_BYTES, WN_PACKING_RAW, 0}};

        wn_codec_at(_i)->sum(WN_TYPE_INT8, operands, 2, WN_CHUNK_LINES, target, &none, &scan);
        ck_assert_uint_eq(scan.words, 0);
    }
    munmap(target, WN_CHUNK_BYTES);
}
END_TEST

/* The target is read-only here too. */
START_TEST(scattered_terms_that_cancel_are_not_written)
{
    static const int32_t terms[2][WN_LINE_WORDS] = {{5}, {-5}};
    const wn_codec_t *codec = wn_codec_at(_i);
    void *target = mmap(NULL, WN_LINE_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t random = 4;
    wn_scan_t scan;
    wn_packed_t operands[3] = {{.data = target, .scan = &scan, .packing = WN_PACKING_VIEW}};

    ck_assert_ptr_ne(target, MAP_FAILED);
    for (unsigned i = 0; i < 2; i++) {
        operands[1 + i] = fixture_place_packed(
            &random, i, oracle_pack(WN_TYPE_INT32, (const uint8_t *)terms[i], 1, WN_PACKING_WORDS));
    }
    codec->scan(WN_TYPE_INT32, target, 1, &scan);
    ck_assert(scan.is_scattered);
    codec->sum(WN_TYPE_INT32, operands, 3, 1, target, &scan.dirty, &scan);
    ck_assert_uint_eq(scan.words, 0);
    ck_assert_uint_eq(scan.live.page[0], 0);
    munmap(target, WN_LINE_BYTES);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("codec sum");
    TCase *tcase = unit_case(suite, "sum");
    int codecs = fixture_codec_count();

    tcase_add_loop_test(tcase, random_sums_match_the_oracle, 0, codecs);
    tcase_add_loop_test(tcase, sums_ignore_and_keep_the_callers_mode, 0, codecs);
    tcase_add_loop_test(tcase, a_lone_denormal_is_packed_in_any_mode, 0, codecs);
    tcase_add_loop_test(tcase, awkward_values_have_known_sums, 0, codecs);
    tcase_add_loop_test(tcase, a_sum_may_overwrite_the_scan_of_its_view, 0, codecs);
    tcase_add_loop_test(tcase, zeros_that_stay_zero_are_not_written, 0, codecs);
    tcase_add_loop_test(tcase, scattered_sums_match_the_oracle, 0, codecs);
    tcase_add_loop_test(tcase, scattered_terms_that_cancel_are_not_written, 0, codecs);
    return suite;
}
