/* Tests exponent compression: it is lossless, saves as much as expected, and survives any input. */
#include "unit_tests/codec/fixture.h"

enum { ROOM = 2 * WN_CHUNK_BYTES, ROUNDS = 200 };

static const wn_type_t floats[] = {WN_TYPE_FLOAT16, WN_TYPE_BFLOAT16, WN_TYPE_FLOAT32,
                                   WN_TYPE_FLOAT64};

static uint8_t values[WN_CHUNK_BYTES];
static uint8_t compressed[ROOM];

/* Fills with roughly normal values, whose standard deviation is near 2^-4. */
static void fill_like_gradients(uint64_t *random, wn_type_t type)
{
    size_t size = wn_type_size(type);

    for (size_t at = 0; at < sizeof values; at += size) {
        double wide = -6;

        for (int i = 0; i < 12; i++) {
            wide += (double)(unit_random(random) >> 11) * 0x1p-53;
        }

        uint64_t bits = wn_type_floor(type, wide / 16) | (uint64_t)(wide < 0) << (8 * size - 1);
        memcpy(values + at, &bits, size);
    }
}

static void fill_somehow(uint64_t *random, wn_type_t type, int round)
{
    if (round % 4 == 0) {
        fixture_fill(random, type, values, WN_CHUNK_LINES);
    } else if (round % 16 == 1) {
        fill_like_gradients(random, type);
    }
    for (int i = round % 8 == 2 ? 30000 : 20; i > 0; i--) {
        values[unit_below(random, sizeof values)] = (uint8_t)unit_random(random);
    }
}

START_TEST(any_bytes_come_back_and_all_kernels_agree)
{
    static uint8_t other[ROOM];
    wn_type_t type = floats[_i];
    uint64_t random = _i;

    for (int round = 0; round < ROUNDS; round++) {
        size_t size = 1 + unit_below(&random, sizeof values);

        fill_somehow(&random, type, round);

        const uint8_t *source = memcpy(fixture_place(&random, 0, size), values, size);
        size_t length = wn_codec_at(0)->compress(type, source, size, compressed, ROOM);
        const uint8_t *coded = memcpy(fixture_place(&random, 1, length), compressed, length);
        for (int i = 0; i < fixture_codec_count(); i++) {
            uint8_t *back = fixture_place(&random, 2, size);

            ck_assert_uint_eq(wn_codec_at(i)->compress(type, source, size, other, ROOM), length);
            ck_assert(memcmp(other, compressed, length) == 0);
            ck_assert(wn_codec_at(i)->decompress(type, coded, length, back, size));
            ck_assert(memcmp(back, values, size) == 0 && fixture_is_intact(2));
        }
    }
}
END_TEST

/* An exponent of 5, 8 or 11 bits comes down to a little over 3. */
START_TEST(normal_values_shrink)
{
    static const double most[] = {0.89, 0.70, 0.85, 0.88};
    uint64_t random = _i;

    fill_like_gradients(&random, floats[_i]);

    size_t length = wn_codec_at(0)->compress(floats[_i], values, sizeof values, compressed, ROOM);
    ck_assert_uint_gt(length, 0);
    ck_assert_double_lt((double)length / sizeof values, most[_i]);
    ck_assert_uint_eq(wn_codec_at(0)->compress(WN_TYPE_INT32, values, 4096, compressed, ROOM), 0);
}
END_TEST

START_TEST(neither_way_leaves_its_buffers)
{
    const wn_codec_t *codec = wn_codec_at(0);
    wn_type_t type = floats[_i];
    uint64_t random = _i;

    for (int round = 0; round < ROUNDS; round++) {
        size_t size = 2048 + unit_below(&random, 8192);
        size_t room = 1 + unit_below(&random, size);

        fill_somehow(&random, type, round);
        ck_assert_uint_le(
            codec->compress(type, values, size, fixture_place(&random, 0, room), room), room);
        ck_assert(fixture_is_intact(0));

        size_t length = codec->compress(type, values, size, compressed, ROOM);
        size_t cut = 1 + unit_below(&random, length - 1);
        uint8_t *coded = memcpy(fixture_place(&random, 1, cut), compressed, cut);
        ck_assert(!codec->decompress(type, coded, cut, fixture_place(&random, 2, size), size));
        coded[unit_below(&random, cut)] ^= UINT8_MAX;
        codec->decompress(type, coded, cut, fixture_place(&random, 2, size), size);
        ck_assert(fixture_is_intact(2));
    }
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("exponent codec");
    TCase *tcase = unit_case(suite, "exponents");

    tcase_add_loop_test(tcase, any_bytes_come_back_and_all_kernels_agree, 0, WN_COUNT_OF(floats));
    tcase_add_loop_test(tcase, normal_values_shrink, 0, WN_COUNT_OF(floats));
    tcase_add_loop_test(tcase, neither_way_leaves_its_buffers, 0, WN_COUNT_OF(floats));
    return suite;
}
