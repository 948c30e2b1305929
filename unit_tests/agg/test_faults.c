/* What the engine does with malformed messages, and without memory. The linker sends this
 * program's allocations through the wrappers here. */
#include "unit_tests/agg/trial.h"

#include <string.h>

enum { RANKS = 5, COUNT = 12000 };

static int32_t buffers[RANKS][COUNT];
static sim_call_t parts[RANKS];

static long allocations_left = -1; /* before one fails; negative for no failure */

static bool allocation_fails(void)
{
    return allocations_left-- == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAP(name, parameters, arguments)                           \
    void *__real_##name parameters;                                 \
    void *__wrap_##name parameters;                                 \
    void *__wrap_##name parameters                                  \
    {                                                               \
        return allocation_fails() ? NULL : __real_##name arguments; \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *memory, size_t size), (memory, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void cluster_prepare(sim_cluster_t *cluster, uint64_t seed)
{
    trial_cluster_init(cluster, (trial_shape_t){RANKS, SIM_FLAT, WN_PLAN_RADIX, seed});
    for (int rank = 0; rank < RANKS; rank++) {
        for (int i = 0; i < COUNT; i++) {
            buffers[rank][i] = i % 50 == rank;
        }
        parts[rank].call = (wn_call_t){WN_TYPE_INT32, COUNT, buffers[rank], buffers[rank]};
    }
}

/* Some rank must fail with @status, and go on doing so. */
static void expect_failure(sim_cluster_t *cluster, wn_status_t status)
{
    wn_activity_t activity;
    int rank = 0;

    ck_assert_int_eq(sim_cluster_run(cluster, parts, 1), SIM_FAILED);
    while (parts[rank].status == WN_IN_PROGRESS || parts[rank].status == WN_OK) {
        rank++;
    }
    ck_assert_int_eq(parts[rank].status, status);
    wn_engine_start(cluster->rank[rank].engine, &parts[rank].call);
    ck_assert_int_eq(wn_engine_progress(cluster->rank[rank].engine, &activity), status);
}

/* The ranks that wait for the one that failed can be brought to an end by a bad message too. */
static void cluster_abandon(sim_cluster_t *cluster)
{
    wn_activity_t activity;

    sim_network_tamper(cluster->network, NULL, NULL);
    sim_network_hurry(cluster->network, true);
    for (int rank = 0; rank < RANKS; rank++) {
        wn_channel_t *other = sim_network_channel(cluster->network, (rank + 1) % RANKS);

        other->ops->send(other, rank, "", 1, NULL);
        other->ops->progress(other);
        ck_assert_int_gt(wn_engine_progress(cluster->rank[rank].engine, &activity), WN_IN_PROGRESS);
    }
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
    FLAW_SPAN_PAST_THE_END,
    FLAW_UNKNOWN_PACKING,
    FLAW_VIEW,
    FLAW_WRONG_PAGES,
    FLAW_COUNT
} flaw_t;

typedef struct {
    flaw_t flaw;
    wn_lane_t lane;
} damage_t;

static void damage_record(flaw_t flaw, wn_packet_t *packet)
{
    wn_record_t record;

    memcpy(&record, packet->data, sizeof record);
    record.span = flaw == FLAW_SPAN_PAST_THE_END ? 100 : record.span;
    record.packing = flaw == FLAW_UNKNOWN_PACKING ? UINT8_MAX : record.packing;
    record.packing = flaw == FLAW_VIEW ? WN_PACKING_VIEW : record.packing;
    record.pages = flaw == FLAW_WRONG_PAGES ? UINT8_MAX : record.pages;
    memcpy(packet->data, &record, sizeof record);
}

static void damage_message(void *context, wn_message_t *message)
{
    const damage_t *damage = context;

    if (message->header[offsetof(wn_header_t, kind)] != damage->lane) {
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
        message->header[offsetof(wn_header_t, reserved)] = 1;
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

START_TEST(a_malformed_message_is_a_protocol_error)
{
    damage_t damage = {_i / 2, _i % 2 == 0 ? WN_LANE_UP : WN_LANE_DOWN};
    sim_cluster_t cluster;

    cluster_prepare(&cluster, _i);
    sim_network_tamper(cluster.network, damage_message, &damage);
    expect_failure(&cluster, WN_ERR_PROTOCOL);
    cluster_abandon(&cluster);
}
END_TEST

START_TEST(lack_of_a_packet_is_an_error)
{
    sim_cluster_t cluster;

    cluster_prepare(&cluster, _i);
    sim_network_ration(cluster.network, _i, _i);
    expect_failure(&cluster, WN_ERR_NO_MEMORY);
    cluster_abandon(&cluster);
}
END_TEST

static wn_status_t set_up_and_tear_down(wn_channel_t *channel)
{
    static const int host_of[RANKS] = {0, 0, 1, 1, 2};
    wn_engine_t *engine = NULL;
    wn_schedule_t schedule;
    wn_plan_t plan;

    wn_status_t status = wn_plan_init(&plan, RANKS, host_of, WN_PLAN_RADIX);
    if (status != WN_OK) {
        return status;
    }
    status = wn_schedule_init(&schedule, &plan, 0);
    if (status == WN_OK) {
        status = wn_engine_create(&schedule, wn_codec_at(0), channel, &engine);
        wn_engine_destroy(engine);
        wn_schedule_cleanup(&schedule);
    }
    wn_plan_cleanup(&plan);
    return status;
}

START_TEST(each_allocation_of_set_up_may_fail)
{
    sim_network_t *network = sim_network_create(RANKS, 0);
    long granted = 0;

    for (bool has_failed = true; has_failed; granted++) {
        allocations_left = granted;
        wn_status_t status = set_up_and_tear_down(sim_network_channel(network, 0));
        has_failed = allocations_left < 0;
        allocations_left = -1;
        ck_assert_int_eq(status, has_failed ? WN_ERR_NO_MEMORY : WN_OK);
    }
    ck_assert_int_gt(granted, 10);
    sim_network_destroy(network);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("engine faults");
    TCase *tcase = unit_case(suite, "faults");

    tcase_add_loop_test(tcase, a_malformed_message_is_a_protocol_error, 0, 2 * FLAW_COUNT);
    tcase_add_loop_test(tcase, lack_of_a_packet_is_an_error, 0, RANKS);
    tcase_add_test(tcase, each_allocation_of_set_up_may_fail);
    return suite;
}
