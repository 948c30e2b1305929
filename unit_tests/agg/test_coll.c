/* A coll's sums and traffic, on the in-memory network. */
#include "agg/coll/chunk_ring.h"
#include "unit_tests/agg/support/testbed.h"
#include "unit_tests/unit.h"

enum { WINDOW_BYTES = WN_RING_CHUNKS * WN_WIRE_CHUNK_MAX };

/* A lone rank, an exchange, a flat tree pipeline, and trees with either at the top. */
static const testbed_shape_t shapes[] = {
    {1, SIM_FLAT, 8, 1},    {2, SIM_FLAT, 8, 2},        {5, SIM_FLAT, 8, 3},
    {8, SIM_BY_HOST, 8, 4}, {7, SIM_INTERLEAVED, 2, 5}, {11, SIM_UNEVEN, 3, 6},
};

START_TEST(every_type_and_kind_of_data)
{
    testbed_call_t calls[WN_TYPE_COUNT * TESTBED_DATA_COUNT];

    for (size_t i = 0; i < WN_COUNT_OF(calls); i++) {
        wn_type_t type = i % WN_TYPE_COUNT;

        calls[i] = (testbed_call_t){.type = type,
                                    .count = 20001 / wn_type_size(type),
                                    .data = i / WN_TYPE_COUNT,
                                    .place = _i % TESTBED_PLACE_COUNT};
    }
    testbed_run(shapes[_i / TESTBED_PLACE_COUNT], calls, WN_COUNT_OF(calls));
}
END_TEST

START_TEST(counts_around_lines_and_chunks)
{
    static const size_t counts[] = {0, 1, 0, 15, 16, 17, 1023, 1024, 1025, 1040, 7936, 7937, 15873};
    testbed_call_t calls[2 * WN_COUNT_OF(counts)];

    for (size_t i = 0; i < WN_COUNT_OF(calls); i++) {
        calls[i] = (testbed_call_t){.type = i % 2 == 0 ? WN_TYPE_FLOAT32 : WN_TYPE_INT8,
                                    .count = counts[i / 2],
                                    .place = TESTBED_MIXED};
    }
    testbed_run(shapes[_i], calls, WN_COUNT_OF(calls));
}
END_TEST

START_TEST(every_layout_and_radix)
{
    static const int radixes[] = {2, 3, 8};
    const testbed_call_t call = {.type = WN_TYPE_FLOAT64, .count = 6003, .place = TESTBED_MIXED};

    for (sim_layout_t layout = 0; layout < SIM_LAYOUT_COUNT; layout++) {
        for (size_t i = 0; i < WN_COUNT_OF(radixes); i++) {
            testbed_run((testbed_shape_t){_i, layout, radixes[i], _i + i}, &call, 1);
        }
    }
}
END_TEST

/* No rank sends more than its input and, in a reduce, its share of the sum. */
START_TEST(a_sum_goes_only_to_its_recipients)
{
    enum { BYTES = 6 * WN_MIB };
    testbed_shape_t shape = {2 + _i / 2, SIM_FLAT, 8, _i};
    testbed_call_t call = {
        .type = WN_TYPE_FLOAT32, .count = BYTES / sizeof(float), .collective = WN_REDUCE + _i % 2};
    uint64_t bytes = testbed_run(shape, &call, 1).traffic.bytes;

    ck_assert_uint_le(bytes,
                      1.05 * (call.collective == WN_REDUCE ? BYTES : BYTES - BYTES / shape.ranks));
}
END_TEST

START_TEST(a_reduce_or_reduce_scatter_goes_round_the_ring)
{
    testbed_call_t call = {.type = WN_TYPE_FLOAT64,
                           .count = (2 * (size_t)WINDOW_BYTES + WN_MIB) / sizeof(double),
                           .data = TESTBED_BLOCKS,
                           .place = TESTBED_MIXED,
                           .collective = WN_REDUCE + _i % 2,
                           .root = 1};

    testbed_run((testbed_shape_t){2 + _i / 2, SIM_FLAT, 8, _i}, &call, 1);
}
END_TEST

START_TEST(credit_counters_wrap)
{
    size_t count = UINT16_MAX + 100;
    testbed_call_t *calls = sim_zeros(count, sizeof *calls);

    for (size_t i = 0; i < count; i++) {
        calls[i] = (testbed_call_t){.type = WN_TYPE_INT32, .count = 1 + i % 3};
    }
    testbed_run((testbed_shape_t){2, SIM_FLAT, 8, 1}, calls, count);
    free(calls);
}
END_TEST

START_TEST(timing_and_placement_do_not_change_the_bits)
{
    testbed_shape_t shape = {13, SIM_UNEVEN, 3, 0};
    testbed_call_t call = {.type = WN_TYPE_FLOAT32, .count = 30001};
    uint64_t digest = testbed_run(shape, &call, 1).digest;

    for (shape.seed = 1; shape.seed < 7; shape.seed++) {
        call.place = shape.seed % TESTBED_PLACE_COUNT;
        ck_assert_uint_eq(testbed_run(shape, &call, 1).digest, digest);
    }
    /* The data does tell one order from another. */
    shape.layout = SIM_FLAT;
    ck_assert_uint_ne(testbed_run(shape, &call, 1).digest, digest);
}
END_TEST

START_TEST(mismatches_reach_all_and_harm_nothing)
{
    const testbed_call_t good = {.type = WN_TYPE_INT32, .count = 8000, .place = TESTBED_MIXED};
    testbed_call_t calls[] = {good, good, good, good, good, good};

    calls[0].dissent = calls[2].dissent = calls[3].dissent = TESTBED_OTHER_COUNT;
    calls[0].other_count = good.count + 1;
    calls[2].other_count = 0;
    calls[3].other_count = 20 * good.count;
    calls[4].dissent = TESTBED_OTHER_TYPE;
    for (int rank = 0; rank < shapes[_i].ranks; rank++) {
        for (size_t i = 0; i < WN_COUNT_OF(calls); i++) {
            calls[i].dissenter = rank;
        }
        testbed_run(shapes[_i], calls, WN_COUNT_OF(calls));
    }
}
END_TEST

START_TEST(packets_stay_bounded_beyond_the_window)
{
    static const struct {
        testbed_shape_t shape;
        testbed_data_t data;
    } cases[] = {{{2, SIM_FLAT, 8, 1}, TESTBED_BLOCKS},
                 {{3, SIM_FLAT, 8, 2}, TESTBED_DENSE},
                 {{3, SIM_FLAT, 2, 3}, TESTBED_ONE_DENSE}};
    const testbed_call_t call = {.type = WN_TYPE_INT64,
                                 .count = WINDOW_BYTES / 8 * 9 / 4 + 1,
                                 .data = cases[_i].data,
                                 .place = TESTBED_IN_PLACE};

    /* The buffer would fill about 570. */
    ck_assert_uint_le(testbed_run(cases[_i].shape, &call, 1).traffic.peak_packets, 100);
}
END_TEST

START_TEST(traffic_follows_the_density)
{
    const testbed_shape_t shape = {4, SIM_FLAT, 8, 1};
    const size_t bytes = 4 * WN_MIB;
    const size_t ring = 2 * bytes * (shape.ranks - 1) / shape.ranks;
    testbed_call_t call = {.type = WN_TYPE_FLOAT32, .count = bytes / 4, .place = TESTBED_IN_PLACE};

    sim_traffic_t dense = testbed_run(shape, &call, 1).traffic;
    ck_assert_uint_ge(dense.bytes, ring);
    ck_assert_uint_le(dense.bytes, ring + ring / 100);

    call.data = TESTBED_BLOCKS;
    sim_traffic_t sparse = testbed_run(shape, &call, 1).traffic;
    ck_assert_uint_le(sparse.bytes, ring / 30);
    ck_assert_uint_lt(sparse.messages, dense.messages);

    call.data = TESTBED_EMPTY;
    ck_assert_uint_le(testbed_run(shape, &call, 1).traffic.bytes, ring / 1000);
}
END_TEST

START_TEST(many_ranks_have_few_peers)
{
    const testbed_call_t call = {.type = WN_TYPE_FLOAT64, .count = 40000, .data = TESTBED_ELEMENTS};

    ck_assert_uint_eq(testbed_run((testbed_shape_t){64, SIM_FLAT, 8, 1}, &call, 1).traffic.peers,
                      14);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("coll");
    TCase *sums = unit_case(suite, "sums");
    TCase *traffic = unit_case(suite, "traffic");
    int count = WN_COUNT_OF(shapes);

    tcase_add_loop_test(sums, every_type_and_kind_of_data, 0, count * TESTBED_PLACE_COUNT);
    tcase_add_loop_test(sums, counts_around_lines_and_chunks, 0, count);
    tcase_add_loop_test(sums, every_layout_and_radix, 1, 21);
    tcase_add_loop_test(sums, a_sum_goes_only_to_its_recipients, 0, 6);
    tcase_add_loop_test(sums, a_reduce_or_reduce_scatter_goes_round_the_ring, 0, 4);
    tcase_add_test(sums, credit_counters_wrap);
    tcase_add_test(sums, timing_and_placement_do_not_change_the_bits);
    tcase_add_loop_test(sums, mismatches_reach_all_and_harm_nothing, 1, count);
    tcase_add_loop_test(traffic, packets_stay_bounded_beyond_the_window, 0, 3);
    tcase_add_test(traffic, traffic_follows_the_density);
    tcase_add_test(traffic, many_ranks_have_few_peers);
    return suite;
}
