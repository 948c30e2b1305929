/* Tests sums of 16-bit floats exhaustively, with expected results derived from their bits. Each
 * test runs once for each kernel set and 16-bit type, and tries every floating-point mode. */
#include "unit_tests/codec/fixture.h"
#include "unit_tests/half.h"

#include <fenv.h>

enum { TERMS = 3, CHUNK_HALVES = WN_CHUNK_BYTES / 2 };

static const wn_codec_t *codec;
static wn_type_t type;

/* Expected sums are collected here, and checked a chunk at a time. */
static struct {
    uint16_t terms[TERMS][CHUNK_HALVES];
    uint16_t expected[CHUNK_HALVES];
    size_t count;
} batch;

static void batch_begin(int loop)
{
    codec = wn_codec_at(loop / 2);
    type = loop % 2 == 0 ? WN_TYPE_FLOAT16 : WN_TYPE_BFLOAT16;
    memset(&batch, 0, sizeof(batch));
}

/* Modes are numbered as for fixture_set_odd_mode(), and the number after the last means the
 * default. */
static void batch_check_in_mode(unsigned mode)
{
    static uint16_t sums[CHUNK_HALVES];
    const wn_lines_t none = {{0}};
    wn_packed_t operands[TERMS];
    wn_scan_t scan;

    for (int i = 0; i < TERMS; i++) {
        operands[i] = (wn_packed_t){batch.terms[i], NULL, WN_CHUNK_BYTES, WN_PACKING_RAW, 0};
    }
    memset(sums, 0, sizeof(sums));
    if (mode < FIXTURE_ODD_MODES) {
        fixture_set_odd_mode(mode);
    }
    codec->sum(type, operands, TERMS, WN_CHUNK_LINES, sums, &none, &scan);
    fesetenv(FE_DFL_ENV);
    for (size_t i = 0; i < batch.count; i++) {
        if (sums[i] != batch.expected[i]) {
            ck_abort_msg("%s, %s, mode %u: %04x + %04x + %04x gave %04x, not %04x", codec->name,
                         wn_type_name(type), mode, batch.terms[0][i], batch.terms[1][i],
                         batch.terms[2][i], sums[i], batch.expected[i]);
        }
    }
}

static void batch_check(void)
{
    ck_assert_uint_gt(batch.count, 0);
    for (unsigned mode = 0; mode <= FIXTURE_ODD_MODES; mode++) {
        batch_check_in_mode(mode);
    }
    batch.count = 0;
}

static void expect_sum(unsigned a, unsigned b, unsigned c, unsigned sum)
{
    if (batch.count == CHUNK_HALVES) {
        batch_check();
    }
    batch.terms[0][batch.count] = (uint16_t)a;
    batch.terms[1][batch.count] = (uint16_t)b;
    batch.terms[2][batch.count] = (uint16_t)c;
    batch.expected[batch.count++] = (uint16_t)sum;
}

static void expect_sum_of_either_sign(unsigned a, unsigned b, unsigned c, unsigned sum)
{
    expect_sum(a, b, c, sum);
    expect_sum(a ^ HALF_SIGN, b ^ HALF_SIGN, c ^ HALF_SIGN, sum == 0 ? 0 : sum ^ HALF_SIGN);
}

START_TEST(every_value_alone_is_itself)
{
    batch_begin(_i);
    for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
        unsigned magnitude = bits & ~HALF_SIGN;
        unsigned sum = magnitude > half_infinity(type) ? half_nan(type) : bits;

        expect_sum(bits, 0, 0, magnitude == 0 ? 0 : sum);
    }
    batch_check();
}
END_TEST

/* Below the second binade, half a step is too small to be a term. The last tie is with infinity. */
START_TEST(every_tie_goes_to_even_and_a_nudge_breaks_it)
{
    batch_begin(_i);

    int digits = half_fraction_bits(type);
    for (unsigned bits = 2U << digits; bits < half_infinity(type); bits++) {
        int power = half_least_power(type) + (int)(bits >> digits) - 1;
        unsigned half_step = half_bits(type, ldexp(1, power - digits - 1));
        unsigned nudge = WN_MAX(half_bits(type, ldexp(1, power - 23)), 1); /* fp32's last bit */

        expect_sum_of_either_sign(bits, half_step, 0, bits + bits % 2);
        expect_sum_of_either_sign(bits, half_step, nudge, bits + 1);
        expect_sum_of_either_sign(bits, half_step, nudge | HALF_SIGN, bits);
        /* Rounding after each term would give an even neighbour, whatever the value. */
        expect_sum_of_either_sign(bits, half_step, half_step, bits + 1);
    }
    batch_check();
}
END_TEST

/* Up to the second binade, the bits count least denormals. */
START_TEST(denormals_add_as_integers)
{
    batch_begin(_i);

    unsigned normal = 1U << half_fraction_bits(type);
    for (unsigned a = 0; a <= normal; a++) {
        for (unsigned b = a % 7; b <= a; b += 7) {
            expect_sum_of_either_sign(a, b, 0, a + b);
            expect_sum_of_either_sign(a, 0, b | HALF_SIGN, a - b);
        }
    }
    batch_check();
}
END_TEST

START_TEST(sums_overflow_to_infinity)
{
    batch_begin(_i);

    unsigned infinity = half_infinity(type);
    unsigned greatest = infinity - 1;
    for (unsigned bits = infinity - (1U << half_fraction_bits(type)); bits <= infinity; bits++) {
        expect_sum_of_either_sign(bits, bits, 0, infinity);
        expect_sum_of_either_sign(bits, greatest, greatest, infinity);
        /* fp32 has room beyond the range of fp16, but not beyond that of bf16. */
        expect_sum_of_either_sign(bits, greatest, greatest | HALF_SIGN,
                                  type == WN_TYPE_FLOAT16 ? bits : infinity);
    }
    expect_sum(infinity, infinity | HALF_SIGN, 0, half_nan(type));
    expect_sum(HALF_SIGN, HALF_SIGN, HALF_SIGN, 0);
    batch_check();
}
END_TEST

START_TEST(the_oracles_conversions_are_right)
{
    batch_begin(_i);
    ck_assert_float_eq(half_value(type, 0xc000), -2);
    ck_assert_float_eq(half_value(type, 1), type == WN_TYPE_FLOAT16 ? 0x1p-24F : 0x1p-133F);
    ck_assert_float_eq(half_value(type, half_infinity(type) - 1),
                       type == WN_TYPE_FLOAT16 ? 65504 : 0x1.fep127F);
    for (unsigned bits = 0; bits <= half_infinity(type); bits++) {
        if (half_bits(type, half_value(type, bits)) != bits) {
            ck_abort_msg("%s: %04x does not come back", wn_type_name(type), bits);
        }
    }
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("codec half");
    TCase *tcase = unit_case(suite, "half");
    int loops = 2 * fixture_codec_count();

    tcase_add_loop_test(tcase, every_value_alone_is_itself, 0, loops);
    tcase_add_loop_test(tcase, every_tie_goes_to_even_and_a_nudge_breaks_it, 0, loops);
    tcase_add_loop_test(tcase, denormals_add_as_integers, 0, loops);
    tcase_add_loop_test(tcase, sums_overflow_to_infinity, 0, loops);
    tcase_add_loop_test(tcase, the_oracles_conversions_are_right, 0, 2);
    return suite;
}
