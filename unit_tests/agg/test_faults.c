/* What a coll does with malformed messages, without memory, and when a send fails. */
#include "unit_tests/agg/support/fault.h"
#include "unit_tests/agg/support/heap.h"
#include "unit_tests/agg/support/verify.h"
#include "unit_tests/unit.h"

#include <string.h>

enum { RANKS = 5, COUNT = 12000 };

static int32_t buffers[RANKS][COUNT];
static sim_call_t parts[RANKS];

/* A call that uses @flow. Separate hosts exchange this data directly; one host has a tree pipeline.
 */
static void cluster_prepare(sim_cluster_t *cluster, wn_flow_t flow, uint64_t seed)
{
    sim_layout_t layout = flow == WN_FLOW_ACROSS ? SIM_FLAT : SIM_ONE_HOST;

    testbed_cluster_init(cluster, (testbed_shape_t){RANKS, layout, WN_PLAN_RADIX, seed});
    for (int rank = 0; rank < RANKS; rank++) {
        for (int i = 0; i < COUNT; i++) {
            buffers[rank][i] = i % 50 == rank;
        }
        parts[rank].args.call = (wn_call_t){.type = WN_TYPE_INT32,
                                            .count = COUNT,
                                            .source = buffers[rank],
                                            .target = buffers[rank]};
    }
}

/* Some rank must fail with @status, and go on doing so. No other may be left waiting. */
static void expect_failure(sim_cluster_t *cluster, wn_status_t status)
{
    int rank = 0;

    ck_assert_int_eq(sim_cluster_run(cluster, parts, 1), SIM_FAILED);
    while (parts[rank].status == WN_ERR_PEER || parts[rank].status == WN_OK) {
        rank++;
    }
    ck_assert_int_eq(parts[rank].status, status);
    sim_network_tamper(cluster->network, NULL, NULL);
    ck_assert_int_eq(sim_cluster_run(cluster, parts, 1), SIM_FAILED);
    ck_assert_int_eq(parts[rank].status, status);
    ck_assert_uint_eq(sim_cluster_cleanup(cluster), 0);
}

typedef enum {
    FLAW_SHORT_HEADER,
    FLAW_UNKNOWN_KIND,
    FLAW_RESERVED_BITS,
    FLAW_STRANGER,
    FLAW_NO_PACKET,
    FLAW_CUT_RECORD,
    FLAW_CUT_DATA,
    FLAW_CHUNK_PAST_THE_END,
    FLAW_UNKNOWN_PACKING,
    FLAW_VIEW,
    FLAW_WRONG_PAGES,
    FLAW_COUNT,
    FLAW_RUN, /* these two are not flaws on every flow */
    FLAW_FIRST_CHUNK
} flaw_t;

typedef struct {
    flaw_t flaw;
    wn_flow_t flow;
} damage_t;

static void damage_record(flaw_t flaw, wn_packet_t *packet)
{
    wn_record_t record;

    memcpy(&record, packet->data, sizeof record);
    record.chunk = flaw == FLAW_CHUNK_PAST_THE_END ? 100 : record.chunk;
    record.packing = flaw == FLAW_UNKNOWN_PACKING ? WN_RECORD_RUN - 1 : record.packing;
    record.packing = flaw == FLAW_VIEW ? WN_PACKING_VIEW : record.packing;
    record.packing = flaw == FLAW_RUN ? WN_RECORD_RUN : record.packing;
    record.chunk = flaw == FLAW_FIRST_CHUNK ? 0 : record.chunk;
    record.pages = flaw == FLAW_WRONG_PAGES ? UINT8_MAX : record.pages;
    memcpy(packet->data, &record, sizeof record);
}

static void damage_message(void *context, wn_message_t *message)
{
    const damage_t *damage = context;

    if (message->header[offsetof(wn_header_t, kind)] != damage->flow) {
        return;
    }
    switch (damage->flaw) {
    case FLAW_SHORT_HEADER:
        message->header_size--;
        break;
    case FLAW_UNKNOWN_KIND:
        message->header[offsetof(wn_header_t, kind)] = WN_KIND_COUNT;
        break;
    case FLAW_RESERVED_BITS:
        message->header[offsetof(wn_header_t, is_interleaved)] = 2;
        break;
    case FLAW_STRANGER:
        message->source = RANKS;
        break;
    case FLAW_NO_PACKET:
        wn_packet_release(message->packet);
        message->packet = NULL;
        break;
    case FLAW_CUT_RECORD:
        message->packet->size = sizeof(wn_record_t) - 1;
        break;
    case FLAW_CUT_DATA:
        message->packet->size--;
        break;
    default:
        damage_record(damage->flaw, message->packet);
    }
}

static void expect_refusal(damage_t damage, uint64_t seed)
{
    sim_cluster_t cluster;

    cluster_prepare(&cluster, damage.flow, seed);
    sim_network_tamper(cluster.network, damage_message, &damage);
    expect_failure(&cluster, WN_ERR_PROTOCOL);
}

START_TEST(a_malformed_message_is_a_protocol_error)
{
    expect_refusal((damage_t){_i / WN_FLOW_COUNT, _i % WN_FLOW_COUNT}, _i);
}
END_TEST

START_TEST(a_run_in_the_tree_is_a_protocol_error)
{
    expect_refusal((damage_t){FLAW_RUN, WN_FLOW_UP}, 1);
    expect_refusal((damage_t){FLAW_RUN, WN_FLOW_DOWN}, 2);
}
END_TEST

START_TEST(a_second_sum_for_a_chunk_is_a_protocol_error)
{
    expect_refusal((damage_t){FLAW_FIRST_CHUNK, WN_FLOW_DOWN}, _i);
}
END_TEST

/* Well-formed messages that their receivers do not expect. */
static const struct disguise {
    wn_flow_t flow;
    uint8_t kind, shown_as;
} disguises[] = {
    {WN_FLOW_UP, WN_FLOW_UP, WN_FLOW_DOWN},         /* a sum, to the chunk's own root */
    {WN_FLOW_ACROSS, WN_FLOW_ACROSS, WN_FLOW_DOWN}, /* a sum, where all add for themselves */
    {WN_FLOW_UP, WN_KIND_AGREEMENT_OUTSIDE,
     WN_KIND_AGREEMENT_CHILD}, /* a child's summary, to a leaf */
    {WN_FLOW_UP, WN_KIND_AGREEMENT_CHILD,
     WN_KIND_AGREEMENT_OUTSIDE}, /* that of the rest, to the root */
};

static void disguise_message(void *context, wn_message_t *message)
{
    const struct disguise *disguise = context;
    uint8_t *kind = &message->header[offsetof(wn_header_t, kind)];

    *kind = *kind == disguise->kind ? disguise->shown_as : *kind;
}

START_TEST(a_stray_sum_or_summary_is_a_protocol_error)
{
    struct disguise disguise = disguises[_i];
    sim_cluster_t cluster;

    cluster_prepare(&cluster, disguise.flow, _i);
    sim_network_tamper(cluster.network, disguise_message, &disguise);
    expect_failure(&cluster, WN_ERR_PROTOCOL);
}
END_TEST

START_TEST(lack_of_a_packet_is_an_error)
{
    sim_cluster_t cluster;

    cluster_prepare(&cluster, _i < RANKS ? WN_FLOW_UP : WN_FLOW_ACROSS, _i);
    sim_network_refuse(cluster.network, _i % RANKS, SIM_ALLOCATE, _i % RANKS, UINT64_MAX);
    expect_failure(&cluster, WN_ERR_NO_MEMORY);
}
END_TEST

/* Returns whether the fault was injected. The second call's messages reach ranks that are leaving
 * the first. */
static bool inject_once(testbed_shape_t shape, fault_t fault)
{
    const testbed_call_t call = {
        .type = WN_TYPE_FLOAT32, .count = 20000, .habits = {{.lossless = WN_LOSSLESS_ALWAYS}}};
    const testbed_call_t calls[] = {call, call};
    wn_plan_t plan = testbed_plan(shape);
    testbed_t testbed;

    testbed_open(&testbed, shape, &plan);
    ck_assert_int_ne(fault_attempt(&fault, &testbed, calls, WN_COUNT_OF(calls)), SIM_DEADLOCKED);
    for (size_t i = 0; i < WN_COUNT_OF(calls); i++) {
        testbed_verify_safe(&testbed, i, &call);
    }
    testbed_close(&testbed);
    return fault.was_injected;
}

/* Above all while a rank is leaving: its last messages must still go out. The index is a seed. */
START_TEST(no_failed_request_leaves_a_rank_waiting)
{
    static const fault_kind_t kinds[] = {FAULT_SEND, FAULT_MALLOC, FAULT_PACKETS};
    testbed_shape_t shape = {2 + _i / 3 % 2, SIM_FLAT, WN_PLAN_RADIX, _i};
    fault_t fault = {.kind = kinds[_i % WN_COUNT_OF(kinds)]};

    while (inject_once(shape, fault)) {
        fault.delay++;
    }
    ck_assert_uint_gt(fault.delay, 2);
}
END_TEST

/* The sleeper wakes only once the others have fallen idle. */
START_TEST(a_run_ends_though_waiting_ranks_keep_pinging)
{
    testbed_shape_t shape = {3, SIM_FLAT, WN_PLAN_RADIX, 0};

    ck_assert(!inject_once(shape, (fault_t){.sleeper = 1, .sleeps_in = 1, .ping_odds = 1}));
}
END_TEST

START_TEST(a_rank_that_cannot_take_part_fails_only_that_call)
{
    int quitter = _i % RANKS;
    sim_cluster_t cluster;

    cluster_prepare(&cluster, _i / RANKS % 2 ? WN_FLOW_UP : WN_FLOW_ACROSS, _i);
    parts[quitter].args.failure = WN_ERR_DEVICE;
    ck_assert_int_eq(sim_cluster_run(&cluster, parts, 1), SIM_FAILED);
    for (int rank = 0; rank < RANKS; rank++) {
        ck_assert_int_eq(parts[rank].status, rank == quitter ? WN_ERR_DEVICE : WN_ERR_PEER);
        ck_assert_int_eq(parts[rank].outcome.abort.ballot.objector, quitter);
        ck_assert_int_eq(parts[rank].outcome.abort.ballot.value, WN_ERR_DEVICE);
    }
    parts[quitter].args.failure = WN_OK;
    ck_assert_int_eq(sim_cluster_run(&cluster, parts, 1), SIM_FINISHED);
    for (int i = 0; i < COUNT; i++) {
        ck_assert(buffers[quitter][i] == (i % 50 < RANKS));
    }
    ck_assert_uint_eq(sim_cluster_cleanup(&cluster), 0);
}
END_TEST

START_TEST(a_call_is_deferred_only_if_all_ranks_defer)
{
    int insister = _i % (RANKS + 1); /* perhaps nobody */
    sim_cluster_t cluster;

    cluster_prepare(&cluster, _i / RANKS % 2 ? WN_FLOW_UP : WN_FLOW_ACROSS, _i);
    for (int rank = 0; rank < RANKS; rank++) {
        parts[rank].args.defers = rank != insister;
        parts[rank].args.flags = 1 << rank;
    }
    ck_assert_int_eq(sim_cluster_run(&cluster, parts, 1), SIM_FINISHED);
    for (int rank = 0; rank < RANKS; rank++) {
        ck_assert_int_eq(parts[rank].outcome.is_deferred, insister == RANKS);
        ck_assert_int_eq(parts[rank].outcome.flags, (1 << RANKS) - 1);
        ck_assert_int_eq(buffers[rank][(rank + 1) % RANKS], insister != RANKS);
    }
    ck_assert_uint_eq(sim_cluster_cleanup(&cluster), 0);
}
END_TEST

static wn_status_t set_up_and_tear_down(sim_cluster_t *cluster)
{
    wn_team_t team;
    wn_status_t status = sim_cluster_build_team(cluster, 0, &team);

    wn_team_cleanup(&team);
    return status;
}

START_TEST(each_allocation_of_set_up_may_fail)
{
    sim_cluster_t cluster;
    long granted = 0;

    testbed_cluster_init(&cluster, (testbed_shape_t){RANKS, SIM_INTERLEAVED, WN_PLAN_RADIX, 0});
    for (bool has_failed = true; has_failed; granted++) {
        sim_heap.fails_in = granted + 1;
        wn_status_t status = set_up_and_tear_down(&cluster);
        has_failed = sim_heap.fails_in == 0;
        sim_heap.fails_in = 0;
        ck_assert_int_eq(status, has_failed ? WN_ERR_NO_MEMORY : WN_OK);
    }
    ck_assert_int_gt(granted, 10);
    sim_cluster_cleanup(&cluster);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("coll faults");
    TCase *tcase = unit_case(suite, "faults");

    tcase_add_loop_test(tcase, a_malformed_message_is_a_protocol_error, 0,
                        WN_FLOW_COUNT * FLAW_COUNT);
    tcase_add_test(tcase, a_run_in_the_tree_is_a_protocol_error);
    tcase_add_loop_test(tcase, a_second_sum_for_a_chunk_is_a_protocol_error, 0, 8);
    tcase_add_loop_test(tcase, a_stray_sum_or_summary_is_a_protocol_error, 0,
                        WN_COUNT_OF(disguises));
    tcase_add_loop_test(tcase, lack_of_a_packet_is_an_error, 0, RANKS + 1);
    tcase_add_loop_test(tcase, no_failed_request_leaves_a_rank_waiting, 0, 24);
    tcase_add_test(tcase, a_run_ends_though_waiting_ranks_keep_pinging);
    tcase_add_loop_test(tcase, a_rank_that_cannot_take_part_fails_only_that_call, 0, 4 * RANKS);
    tcase_add_loop_test(tcase, a_call_is_deferred_only_if_all_ranks_defer, 0, 4 * RANKS);
    tcase_add_test(tcase, each_allocation_of_set_up_may_fail);
    return suite;
}
