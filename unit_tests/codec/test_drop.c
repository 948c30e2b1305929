/* Tests drop(), which compares bits, against floating-point comparisons of the same values. */
#include "unit_tests/codec/fixture.h"

#include <math.h>

static const double thresholds[] = {1e-320, 1e-44, 7e-8, 0.1, 1, 3.5, 65504, 1e5, 1e39, 1e308};

static double magnitude_of(wn_type_t type, uint64_t bits)
{
    static const int exponent_bits[WN_TYPE_COUNT] = {[WN_TYPE_FLOAT16] = 5,
                                                     [WN_TYPE_BFLOAT16] = 8,
                                                     [WN_TYPE_FLOAT32] = 8,
                                                     [WN_TYPE_FLOAT64] = 11};
    int all_ones = (1 << exponent_bits[type]) - 1;
    int places = 8 * (int)wn_type_size(type) - 1 - exponent_bits[type];
    int exponent = (int)(bits >> places) & all_ones;
    uint64_t mantissa = bits % (UINT64_C(1) << places) | (uint64_t)(exponent > 0) << places;

    return exponent == all_ones
               ? INFINITY
               : ldexp((double)mantissa, WN_MAX(exponent, 1) - all_ones / 2 - places);
}

START_TEST(the_limit_is_the_largest_float_up_to_the_threshold)
{
    for (size_t i = 0; i < WN_COUNT_OF(thresholds); i++) {
        uint64_t limit = wn_type_floor(_i, thresholds[i]);

        ck_assert(magnitude_of(_i, limit) <= thresholds[i]);
        ck_assert(magnitude_of(_i, limit + 1) > thresholds[i]);
    }
    ck_assert_uint_eq(wn_type_floor(_i, 0), 0);
    ck_assert_uint_eq(wn_type_floor(WN_TYPE_INT32, 5), 0);
}
END_TEST

static bool line_exceeds(wn_type_t type, const uint8_t *line, double threshold)
{
    bool exceeds = false;

    for (size_t at = 0; at < WN_LINE_BYTES; at += wn_type_size(type)) {
        uint64_t bits = 0;

        memcpy(&bits, line + at, wn_type_size(type));
        exceeds |= magnitude_of(type, bits) > threshold;
    }
    return exceeds;
}

START_TEST(a_line_goes_only_if_nothing_in_it_exceeds_the_threshold)
{
    static uint8_t values[WN_CHUNK_BYTES];
    static uint8_t kept[WN_CHUNK_BYTES];
    uint64_t random = _i;
    uint64_t dropped = 0;

    for (int round = 0; round < 200; round++) {
        const wn_codec_t *codec = wn_codec_at(round % fixture_codec_count());
        double threshold = thresholds[unit_below(&random, WN_COUNT_OF(thresholds))];
        unsigned lines = fixture_lines(&random);
        wn_scan_t before;
        wn_scan_t expected;

        fixture_fill(&random, _i, values, lines);
        memset(kept, 0, sizeof kept);
        for (size_t at = 0; at < (size_t)lines * WN_LINE_BYTES; at += WN_LINE_BYTES) {
            memcpy(kept + at, values + at,
                   line_exceeds(_i, values + at, threshold) * (size_t)WN_LINE_BYTES);
        }
        codec->scan(_i, values, lines, &before);
        codec->scan(_i, kept, lines, &expected);

        wn_scan_t after = before;
        uint32_t words = codec->drop(_i, values, wn_type_floor(_i, threshold), &after);
        ck_assert(memcmp(&after.live, &expected.live, sizeof after.live) == 0);
        ck_assert(memcmp(&after.dirty, &before.dirty, sizeof after.dirty) == 0);
        ck_assert(after.words == expected.words && words == before.words - expected.words);
        dropped += words;
    }
    ck_assert_uint_gt(dropped, 0);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("drop");
    TCase *tcase = unit_case(suite, "thresholds");

    tcase_add_loop_test(tcase, the_limit_is_the_largest_float_up_to_the_threshold, WN_TYPE_FLOAT32,
                        WN_TYPE_COUNT);
    tcase_add_loop_test(tcase, a_line_goes_only_if_nothing_in_it_exceeds_the_threshold,
                        WN_TYPE_FLOAT32, WN_TYPE_COUNT);
    return suite;
}
