/* Tests the sparsifier against a reference that works a number at a time, and ranks blocks by
 * counting. */
#include "sparsify/select.h"
#include "sparsify/sparsify.h"
#include "unit_tests/half.h"
#include "unit_tests/unit.h"

#include <fenv.h>
#include <float.h>
#include <string.h>

enum { COUNT = 1003, FLOATS = 4, METHODS = 3 };

typedef struct {
    winnow_type_t type;
    double data[COUNT]; /* room for any type */
    double residual[COUNT];
    uint8_t bitmap[COUNT / 8 + 1];
} sample_t;

static winnow_type_t residual_type(const sample_t *sample)
{
    return sample->type == WINNOW_FLOAT64 ? WINNOW_FLOAT64 : WINNOW_FLOAT32;
}

static double get(winnow_type_t type, const void *array, size_t i)
{
    double value = 0;
    uint16_t half;
    float single;

    if (type == WINNOW_FLOAT64) {
        memcpy(&value, (const double *)array + i, sizeof value);
    } else if (type == WINNOW_FLOAT32) {
        value = *(float *)memcpy(&single, (const float *)array + i, sizeof single);
    } else {
        memcpy(&half, (const uint16_t *)array + i, sizeof half);
        value = half_value((wn_type_t)type, half);
    }
    return value;
}

static void put(winnow_type_t type, void *array, size_t i, double value)
{
    if (type == WINNOW_FLOAT64) {
        memcpy((double *)array + i, &value, sizeof value);
    } else if (type == WINNOW_FLOAT32) {
        memcpy((float *)array + i, &(float){(float)value}, sizeof(float));
    } else {
        memcpy((uint16_t *)array + i, &(uint16_t){half_bits((wn_type_t)type, value)}, 2);
    }
}

static double rounded(winnow_type_t type, double value)
{
    double room;

    put(type, &room, 0, value);
    return get(type, &room, 0);
}

static bool is_kept(const sample_t *sample, size_t block)
{
    return sample->bitmap[block / 8] >> block % 8 & 1;
}

static int64_t sparsify(sample_t *sample, winnow_sparsify_options_t options)
{
    const wn_gradient_t gradient = {sample->data, sample->residual, COUNT, sample->type};
    wn_cause_t cause;

    memset(sample->bitmap, 0xff, sizeof sample->bitmap);
    return wn_sparsify(&gradient, &options, sample->bitmap, &cause);
}

static size_t count_ahead(const double *norms, size_t blocks, size_t block)
{
    size_t ahead = 0;

    for (size_t i = 0; i < blocks; i++) {
        ahead += norms[i] > norms[block] || (norms[i] == norms[block] && i < block);
    }
    return ahead;
}

static void check_choice(const sample_t *sample, winnow_sparsify_options_t options,
                         const double *totals, int64_t kept)
{
    size_t blocks = wn_div_up(COUNT, options.block_size);
    double norms[COUNT] = {0};
    bool is_above[COUNT] = {0};

    for (size_t i = 0; i < COUNT; i++) {
        norms[i / options.block_size] += totals[i] * totals[i];
        is_above[i / options.block_size] |= fabs(totals[i]) > options.threshold;
    }
    if (options.method != WINNOW_KEEP_ABOVE) {
        ck_assert_int_eq(kept, WN_MIN(options.k, blocks));
    }
    for (size_t i = blocks; i % 8 != 0; i++) {
        ck_assert(!is_kept(sample, i));
    }
    for (size_t i = 0; i < blocks; i++) {
        bool wanted = options.method == WINNOW_KEEP_TOP_K
                          ? count_ahead(norms, blocks, i) < options.k
                      : options.method == WINNOW_KEEP_ABOVE ? is_above[i]
                                                            : is_kept(sample, i);

        if (is_kept(sample, i) != wanted) {
            ck_abort_msg("block %zu of %zu is chosen wrongly", i, blocks);
        }
        kept -= is_kept(sample, i);
    }
    ck_assert_int_eq(kept, 0);
}

/* The inputs are on a grid of 2^-10, so that the oracle's norms are exact in any order. */
static void check_step(sample_t *sample, winnow_sparsify_options_t options, uint64_t *seed)
{
    double totals[COUNT];

    for (size_t i = 0; i < COUNT; i++) {
        put(sample->type, sample->data, i, ((double)unit_below(seed, 8193) - 4096) / 1024);
        totals[i] =
            get(sample->type, sample->data, i) + get(residual_type(sample), sample->residual, i);
    }
    check_choice(sample, options, totals, sparsify(sample, options));
    for (size_t i = 0; i < COUNT; i++) {
        double sent = get(sample->type, sample->data, i);
        double wanted =
            is_kept(sample, i / options.block_size) ? rounded(sample->type, totals[i]) : 0;

        if (sent != wanted || !signbit(sent) != !signbit(wanted) ||
            sent + get(residual_type(sample), sample->residual, i) != totals[i]) {
            ck_abort_msg("element %zu: sent %a of %a", i, sent, totals[i]);
        }
    }
}

START_TEST(sent_plus_residual_is_the_input)
{
    static const size_t sizes[] = {1, 3, 8, 37, 64, COUNT, COUNT + 1};
    winnow_sparsify_options_t options = {.method = _i / FLOATS, .threshold = 3.9};
    sample_t sample = {.type = WINNOW_FLOAT32 + _i % FLOATS};
    uint64_t seed = _i + 1;

    for (options.step = 0; options.step < 4 * WN_COUNT_OF(sizes); options.step++) {
        options.block_size = sizes[options.step / 4];
        options.k = unit_below(&seed, COUNT / options.block_size + 3);
        check_step(&sample, options, &seed);
    }
}
END_TEST

START_TEST(what_is_not_finite_is_never_held_back)
{
    const double values[] = {NAN, INFINITY, -INFINITY};
    sample_t sample = {.type = WINNOW_FLOAT32 + _i % FLOATS};

    for (size_t i = 0; i < WN_COUNT_OF(values); i++) {
        put(sample.type, sample.data, 2 + 500 * i, values[i]);
    }
    put(residual_type(&sample), sample.residual, 100,
        sample.type == WINNOW_FLOAT64 ? DBL_MAX : FLT_MAX);
    ck_assert_int_eq(sparsify(&sample, (winnow_sparsify_options_t){.method = _i / FLOATS,
                                                                   .block_size = 10,
                                                                   .threshold = INFINITY}),
                     3);
    for (size_t i = 0; i < WN_COUNT_OF(values); i++) {
        double sent = get(sample.type, sample.data, 2 + 500 * i);

        ck_assert(isnan(values[i]) ? isnan(sent) : sent == values[i]);
        ck_assert(get(residual_type(&sample), sample.residual, 2 + 500 * i) == 0);
    }
}
END_TEST

START_TEST(a_half_saturates_and_keeps_the_rest)
{
    sample_t sample = {.type = _i == 0 ? WINNOW_FLOAT16 : WINNOW_BFLOAT16};
    double total = _i == 0 ? -100000.5 : -FLT_MAX;
    double most = half_value((wn_type_t)sample.type, half_infinity((wn_type_t)sample.type) - 1);

    put(WINNOW_FLOAT32, sample.residual, 5, total);
    ck_assert_int_eq(sparsify(&sample, (winnow_sparsify_options_t){.block_size = 8, .k = 1}), 1);
    ck_assert(get(sample.type, sample.data, 5) == -most);
    ck_assert(get(WINNOW_FLOAT32, sample.residual, 5) == total + most);
}
END_TEST

START_TEST(the_threshold_is_not_rounded)
{
    winnow_sparsify_options_t options = {
        .method = WINNOW_KEEP_ABOVE, .block_size = 1, .threshold = 0.1F};
    sample_t sample = {.type = WINNOW_FLOAT32};

    put(sample.type, sample.data, 0, -0.1F);
    ck_assert_int_eq(sparsify(&sample, options), 0);
    options.threshold = 0.1; /* 0.1 as a double is less than 0.1F */
    ck_assert_int_eq(sparsify(&sample, options), 1);
}
END_TEST

START_TEST(the_callers_rounding_is_ignored)
{
    sample_t sample = {.type = WINNOW_FLOAT64, .data = {1}, .residual = {0x1p-80}};

    fesetround(FE_UPWARD);
    sparsify(&sample, (winnow_sparsify_options_t){.block_size = 1, .k = 1});
    ck_assert_int_eq(fegetround(), FE_UPWARD);
    fesetround(FE_TONEAREST);
    ck_assert(sample.data[0] == 1);
}
END_TEST

START_TEST(random_choice_depends_only_on_seed_and_step)
{
    winnow_sparsify_options_t options = {.method = WINNOW_KEEP_RANDOM_K, .block_size = 17, .k = 15};
    enum { BLOCKS = COUNT / 17, STEPS = 400 };
    sample_t plain = {.type = WINNOW_FLOAT32};
    sample_t other = {.type = WINNOW_FLOAT64};
    int wins[BLOCKS] = {0};

    for (; options.step < STEPS; options.step++) {
        other.data[0] = NAN;
        other.data[options.step + 1] = 1;
        sparsify(&plain, options);
        sparsify(&other, options);
        for (size_t i = 0; i < BLOCKS; i++) {
            wins[i] += is_kept(&plain, i);
        }
        plain.bitmap[0] |= 1;
        ck_assert_mem_eq(plain.bitmap, other.bitmap, sizeof plain.bitmap);
    }
    for (size_t i = 0; i < BLOCKS; i++) {
        ck_assert(wins[i] > 60 && wins[i] < 145); /* 102, give or take 9 */
    }
    options.step--;
    options.seed++;
    other.data[0] = NAN;
    sparsify(&other, options);
    ck_assert_mem_ne(plain.bitmap, other.bitmap, sizeof plain.bitmap);
}
END_TEST

/* Many keys are equal, and the others differ in the digit @_i and above. */
START_TEST(selection_gives_ties_to_the_first)
{
    enum { KEYS = 40 };
    uint64_t keys[KEYS];
    double values[KEYS];
    uint64_t seed = _i + 1;

    for (size_t i = 0; i < KEYS; i++) {
        keys[i] = unit_below(&seed, 12) * 51 << 8 * _i;
        values[i] = (double)keys[i];
    }
    for (size_t k = 0; k <= KEYS + 1; k++) {
        uint64_t marks[KEYS] = {0};

        wn_select_largest(keys, KEYS, k, marks);
        for (size_t i = 0; i < KEYS; i++) {
            ck_assert_int_eq(marks[i] != 0, count_ahead(values, KEYS, i) < k);
        }
    }
}
END_TEST

START_TEST(a_refusal_changes_nothing)
{
    double room[4] = {1, 2, 3, 4};
    const winnow_sparsify_options_t good = {.block_size = 1};
    const wn_gradient_t fine = {room, room + 2, 2, WINNOW_FLOAT64};
    const struct {
        wn_gradient_t gradient;
        const winnow_sparsify_options_t *options;
        const char *words;
    } calls[] = {
        {{room, room + 2, 2, WINNOW_INT64}, &good, "four floats"},
        {{room, room + 2, 2, WINNOW_BFLOAT16 + 1}, &good, "four floats"},
        {{room, room + 2, SIZE_MAX, WINNOW_FLOAT32}, &good, "count is over"},
        {{NULL, room, 2, WINNOW_FLOAT32}, &good, "is NULL"},
        {{room, NULL, 2, WINNOW_FLOAT32}, &good, "is NULL"},
        {{(char *)room + 1, room + 2, 2, WINNOW_FLOAT16}, &good, "aligned"},
        {{room + 1, room, 3, WINNOW_FLOAT16}, &good, "overlap"},
        {fine, NULL, "options is NULL"},
        {fine, &(winnow_sparsify_options_t){.method = WINNOW_KEEP_ABOVE + 1, .block_size = 1},
         "method"},
        {fine, &(winnow_sparsify_options_t){.block_size = 0}, "block_size"},
        {fine, &(winnow_sparsify_options_t){.block_size = SIZE_MAX}, "block_size"},
        {fine, &(winnow_sparsify_options_t){WINNOW_KEEP_ABOVE, 1, .threshold = -1}, "threshold"},
        {fine, &(winnow_sparsify_options_t){WINNOW_KEEP_ABOVE, 1, .threshold = NAN}, "threshold"},
    };
    uint8_t bitmap = 7;
    wn_cause_t cause;

    for (size_t i = 0; i < WN_COUNT_OF(calls); i++) {
        ck_assert_int_eq(wn_sparsify(&calls[i].gradient, calls[i].options, &bitmap, &cause),
                         WINNOW_BAD_ARGUMENT);
        ck_assert_msg(strstr(cause.text, calls[i].words), "call %zu: %s", i, cause.text);
        ck_assert(room[0] == 1 && room[1] == 2 && room[2] == 3 && room[3] == 4 && bitmap == 7);
    }
    ck_assert_int_eq(wn_sparsify(&(wn_gradient_t){.type = WINNOW_FLOAT32}, &good, NULL, &cause), 0);
    ck_assert_int_eq(
        wn_sparsify(&fine, &(winnow_sparsify_options_t){.block_size = 1, .k = 1}, NULL, &cause), 1);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("sparsify");
    TCase *tests = unit_case(suite, "sparsify");

    tcase_add_loop_test(tests, sent_plus_residual_is_the_input, 0, FLOATS * METHODS);
    tcase_add_loop_test(tests, what_is_not_finite_is_never_held_back, 0, FLOATS * METHODS);
    tcase_add_loop_test(tests, a_half_saturates_and_keeps_the_rest, 0, 2);
    tcase_add_test(tests, the_threshold_is_not_rounded);
    tcase_add_test(tests, the_callers_rounding_is_ignored);
    tcase_add_test(tests, random_choice_depends_only_on_seed_and_step);
    tcase_add_loop_test(tests, selection_gives_ties_to_the_first, 0, 7);
    tcase_add_test(tests, a_refusal_changes_nothing);
    return suite;
}
