/* What a team does to suit its links and its data: interleaving, zero-copy runs and long links.
 * Every run also has its sums held against the oracle. The loop tests' index is a seed, or the
 * ranks. */
#include "unit_tests/agg/support/testbed.h"
#include "unit_tests/unit.h"

#include <stdlib.h>

enum { BYTES = 4 * WN_MIB };

static testbed_call_t floats(size_t bytes, testbed_data_t data)
{
    return (testbed_call_t){.type = WN_TYPE_FLOAT32,
                            .count = bytes / sizeof(float),
                            .data = data,
                            .place = TESTBED_IN_PLACE};
}

static testbed_shape_t flat(int ranks, uint64_t seed)
{
    return (testbed_shape_t){ranks, SIM_FLAT, WN_PLAN_RADIX, seed};
}

static testbed_result_t run_pair(uint64_t seed, bool allows_zero_copy, uint64_t round_trip,
                                 testbed_call_t call)
{
    wn_plan_t plan = testbed_plan(flat(2, seed));
    testbed_t testbed;

    testbed_open(&testbed, flat(2, seed), &plan);
    for (int rank = 0; rank < 2; rank++) {
        wn_team_t *team = &testbed.cluster.rank[rank].team;

        team->allows_zero_copy = allows_zero_copy;
        wn_peers_cover_round_trip(&team->proto.peers, round_trip);
    }

    testbed_result_t result = testbed_make(&testbed, &call, 1);
    testbed_close(&testbed);
    return result;
}

START_TEST(own_shares_cost_an_allgather)
{
    testbed_call_t call = floats(BYTES, TESTBED_OWN_SHARE);
    sim_traffic_t sent = testbed_run(flat(_i, _i), &call, 1).traffic;

    ck_assert_uint_le(sent.bytes, (size_t)BYTES * (_i - 1) / _i * 102 / 100);
    ck_assert_uint_eq(sent.flow_bytes[WN_FLOW_UP] + sent.flow_bytes[WN_FLOW_DOWN], 0);
}
END_TEST

START_TEST(interleaving_takes_every_chunk_once)
{
    wn_call_t call = {.type = WN_TYPE_INT8, .count = 100003 * (size_t)_i, .stripe = 1 + _i % 8};
    wn_buffer_t buffer;
    size_t bytes = 0;

    wn_buffer_cut(&buffer, &call, (wn_cut_t){3, WN_WIRE_CHUNK_MIN});

    bool *is_taken = calloc(buffer.chunks + 1, sizeof *is_taken);
    for (size_t chunk = 0; chunk < buffer.whole_chunks; chunk++) {
        size_t offset = wn_buffer_offset(&buffer, chunk);
        size_t size = (size_t)wn_buffer_lines(&buffer, chunk) * WN_LINE_BYTES;

        ck_assert(offset + size <= buffer.whole_bytes && !is_taken[offset / buffer.chunk_bytes]);
        is_taken[offset / buffer.chunk_bytes] = true;
        bytes += size;
    }
    ck_assert_uint_eq(bytes, buffer.whole_bytes);
    free(is_taken);
}
END_TEST

/* As when one rank's buffer is on a GPU. */
START_TEST(ranks_that_differ_in_order_start_again)
{
    testbed_call_t call = floats(WN_MIB, TESTBED_OWN_SHARE);
    uint64_t digest = testbed_run(flat(_i, _i), &call, 1).digest;

    call.eccentrics = 2;
    call.habits[1].is_in_order = true;
    ck_assert_uint_eq(testbed_run(flat(_i, _i), &call, 1).digest, digest);
}
END_TEST

/* Rank 0 is dense throughout, and only the others' inputs are lumpy. */
START_TEST(some_ranks_can_have_all_interleave)
{
    testbed_call_t call = floats(WN_MIB, TESTBED_OWN_SHARE);

    call.dense_tail = call.count - call.count / _i;
    testbed_run(flat(_i, _i), &call, 1);
}
END_TEST

/* The network reads a run only when it leaves, so a sum that came too early would be noticed. */
START_TEST(zero_copy_gives_the_same_bits)
{
    testbed_call_t call = floats(BYTES + 4 * _i, _i % TESTBED_DATA_COUNT);

    call.dense_tail = call.count / 3;
    ck_assert_uint_eq(run_pair(_i, true, 0, call).digest, run_pair(_i, false, 0, call).digest);
}
END_TEST

START_TEST(zero_copy_sends_fewer_messages)
{
    testbed_call_t call = floats(4 * (size_t)BYTES, TESTBED_DENSE);

    ck_assert_uint_lt(2 * run_pair(1, true, 0, call).traffic.messages,
                      run_pair(1, false, 0, call).traffic.messages);
}
END_TEST

/* Sends for @round_trips over a link that carries @capacity packets in one, and returns the window.
 */
static unsigned send_for(wn_window_t *window, unsigned capacity, unsigned round_trips)
{
    uint64_t start = window->epoch + window->round_trip;

    for (unsigned trip = 0; trip < round_trips; trip++) {
        unsigned packets = WN_MIN(window->extra, capacity);

        for (unsigned i = 0; i < packets; i++) {
            wn_window_note_packet(window, WN_FLOW_UP,
                                  start + window->round_trip * (trip * packets + i) / packets);
        }
    }
    return window->extra;
}

START_TEST(the_window_follows_a_long_link)
{
    wn_window_t window;

    wn_window_init(&window, WN_MILLISECOND - 1, 1);
    ck_assert_uint_eq(window.extra + window.round_trip, 0);

    wn_window_init(&window, 10 * WN_MILLISECOND, 1);
    ck_assert_uint_le(window.extra, 40);
    ck_assert_double_eq_tol(send_for(&window, 200, 20), 400, 20);
    ck_assert_double_eq_tol(send_for(&window, 20, 100), 40, 4);
    run_pair(1, false, 10 * WN_MILLISECOND, floats(4 * (size_t)BYTES, TESTBED_DENSE));
}
END_TEST

START_TEST(an_absent_aggregator_is_left_alone_for_longer_and_longer)
{
    wn_absences_t absences = {0};

    wn_absences_note(&absences, 0x7, 0x5, WN_SECOND, 0);
    ck_assert_uint_eq(wn_absences_list(&absences, 3 * WN_SECOND), 0x2);
    ck_assert_uint_eq(wn_absences_list(&absences, 4 * WN_SECOND), 0);
    wn_absences_note(&absences, 0x2, 0, WN_SECOND, 0);
    ck_assert_uint_eq(wn_absences_list(&absences, 6 * WN_SECOND), 0x2);
    wn_absences_note(&absences, 0x2, 0x2, WN_SECOND, 0);
    ck_assert_uint_eq(wn_absences_list(&absences, 0), 0);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("links");
    TCase *order = unit_case(suite, "order");
    TCase *links = unit_case(suite, "links");

    tcase_add_loop_test(order, own_shares_cost_an_allgather, 2, WN_PLAN_RADIX + 1);
    tcase_add_loop_test(order, interleaving_takes_every_chunk_once, 0, 20);
    tcase_add_loop_test(order, ranks_that_differ_in_order_start_again, 2, 12);
    tcase_add_loop_test(order, some_ranks_can_have_all_interleave, 2, 12);
    tcase_add_loop_test(links, zero_copy_gives_the_same_bits, 0, TESTBED_DATA_COUNT);
    tcase_add_test(links, zero_copy_sends_fewer_messages);
    tcase_add_test(links, the_window_follows_a_long_link);
    tcase_add_test(links, an_absent_aggregator_is_left_alone_for_longer_and_longer);
    return suite;
}
