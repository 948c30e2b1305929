/* One aggregator, and ranks that the test plays by hand, some of which break the rules. */
#include "unit_tests/agg/support/testbed.h"
#include "unit_tests/unit.h"

/* With an aggregator for each rank, the even chunks are the first one's. */
enum { RANKS = 2, AGGREGATORS = 2, CHUNKS = 4 * WN_RING_SLOTS };

static wn_plan_t plan;
static sim_agg_t *agg;

static void set_up(void)
{
    plan = testbed_plan((testbed_shape_t){RANKS, SIM_FLAT, WN_PLAN_RADIX, 0});
    plan.aggregators = AGGREGATORS;
    agg = sim_agg_create(&plan, 0, 0);
    sim_network_hurry(agg->network, true);
}

static void tear_down(void)
{
    ck_assert_uint_eq(sim_agg_destroy(agg), 0);
    wn_plan_cleanup(&plan);
}

static wn_header_t header_of(unsigned kind)
{
    return (wn_header_t){.kind = kind,
                         .type = WN_TYPE_INT8,
                         .sequence = 1,
                         .shape = (uint64_t)CHUNKS * WN_WIRE_CHUNK_MAX,
                         .credits = WN_CREDITS_MAX};
}

/* Gives what the first aggregator makes of it. */
static wn_status_t tell(int rank, wn_header_t header, wn_packet_t *packet)
{
    wn_channel_t *channel = sim_network_channel(agg->network, rank);

    ck_assert_int_eq(
        channel->ops->send(channel, RANKS, &header, wn_wire_header_size(&header), packet), WN_OK);
    wn_packet_release(packet);
    channel->ops->progress(channel);
    sim_agg_step(agg, 0, true);
    return agg->daemon[0].failure;
}

static wn_status_t announce(uint32_t sequence, wn_announcement_t announcement)
{
    wn_header_t header = header_of(WN_KIND_ANNOUNCEMENT);

    header.sequence = sequence;
    header.announcement = announcement;
    return tell(0, header, NULL);
}

static void announce_well(uint32_t first_chunk)
{
    ck_assert_int_eq(
        announce(1, (wn_announcement_t){first_chunk, WN_AGG_SHARE_DENSE, AGGREGATORS, 0, 0}),
        WN_OK);
}

static wn_status_t send_chunk(int rank, unsigned kind, size_t chunk)
{
    wn_channel_t *channel = sim_network_channel(agg->network, rank);
    wn_packet_t *packet = channel->ops->allocate(channel);

    wn_wire_append(packet, chunk, &(wn_packed_t){.packing = WN_PACKING_EMPTY});
    return tell(rank, header_of(kind), packet);
}

/* The index says whether the call has been announced. */
START_TEST(a_rank_may_not_exceed_its_credits)
{
    if (_i == 1) {
        announce_well(0);
    }
    for (size_t i = 0; i < WN_CREDITS_MAX; i++) {
        ck_assert_int_eq(send_chunk(1, WN_FLOW_UP, AGGREGATORS * i), WN_OK);
    }
    ck_assert_int_eq(send_chunk(1, WN_FLOW_UP, (size_t)AGGREGATORS * WN_CREDITS_MAX),
                     WN_ERR_PROTOCOL);
}
END_TEST

START_TEST(a_chunk_must_be_due_here)
{
    static const size_t chunks[] = {
        2,                 /* left to the direct exchange */
        4,                 /* finished */
        6,                 /* sent before */
        7,                 /* the other aggregator's, and passed over */
        WN_RING_SLOTS - 1, /* the other aggregator's, and yet to be */
        6 + WN_RING_SLOTS, /* out of reach */
        CHUNKS,
    };

    announce_well(4);
    ck_assert_int_eq(send_chunk(0, WN_FLOW_UP, 4), WN_OK);
    ck_assert_int_eq(send_chunk(1, WN_FLOW_UP, 4), WN_OK);
    ck_assert_int_eq(send_chunk(1, WN_FLOW_UP, 6), WN_OK);
    ck_assert_int_eq(send_chunk(1, WN_FLOW_UP, chunks[_i]), WN_ERR_PROTOCOL);
}
END_TEST

START_TEST(what_is_meant_for_ranks_is_refused)
{
    announce_well(0);
    ck_assert_int_eq(_i < WN_FLOW_COUNT ? send_chunk(1, _i, 0) : tell(1, header_of(_i), NULL),
                     WN_ERR_PROTOCOL);
}
END_TEST

/* Each follows a good announcement. Another index would need a new schedule, which is slow to
 * build. */
START_TEST(an_announcement_must_be_sound_and_keep_the_seat)
{
    static const wn_announcement_t announcements[] = {
        {0, WN_AGG_SHARE_NONE, AGGREGATORS, 0, 0},
        {0, WN_AGG_SHARE_COUNT, AGGREGATORS, 0, 0},
        {0, WN_AGG_SHARE_DENSE, AGGREGATORS, AGGREGATORS, 0},
        {0, WN_AGG_SHARE_DENSE, AGGREGATORS, 0, 1},
        {0, WN_AGG_SHARE_DENSE, WN_AGGREGATORS_MAX + 1, 0, 0},
        {0, WN_AGG_SHARE_DENSE, AGGREGATORS, 1, 0},
        {0, WN_AGG_SHARE_DENSE, AGGREGATORS + 1, 0, 0},
    };

    announce_well(0);
    ck_assert_int_eq(announce(2, announcements[_i]), WN_ERR_PROTOCOL);
}
END_TEST

START_TEST(a_later_announcement_ends_a_call_and_an_earlier_does_not)
{
    const wn_announcement_t announcement = {0, WN_AGG_SHARE_DENSE, AGGREGATORS, 0, 0};
    const sim_traffic_t *held = sim_network_traffic(agg->network, RANKS);

    announce_well(0);
    ck_assert_int_eq(send_chunk(1, WN_FLOW_UP, 0), WN_OK);
    ck_assert_int_eq(announce(0, announcement), WN_OK);
    ck_assert_uint_eq(held->packets, 1);
    ck_assert_int_eq(announce(3, announcement), WN_OK);
    ck_assert_uint_eq(held->packets, 0);
}
END_TEST

/* Each level joins one more rank to the rest, and so doubles the routes. */
static wn_status_t read_comb(int ranks)
{
    uint8_t bytes[256];
    int group_of[WN_PLAN_MAX_LEVELS + 1] = {0};
    wn_lane_request_t lane_request;
    wn_cause_t cause;
    wn_plan_t comb;

    for (int i = 1; i < ranks; i++) {
        group_of[i] = i - 1;
    }
    wn_plan_begin(&comb, ranks, ranks);
    while (!wn_plan_is_complete(&comb)) {
        ck_assert_int_eq(wn_plan_add_level(&comb, group_of), WN_OK);
    }
    ck_assert_int_eq(wn_plan_add_class(&comb, SIZE_MAX, WN_WIRE_CHUNK_MAX, NULL), WN_OK);
    wn_lane_request_write(bytes, &comb, 0, 0);

    wn_status_t status =
        wn_lane_request_read(&lane_request, bytes, wn_lane_request_addresses_offset(&comb), &cause);
    wn_plan_cleanup(&lane_request.plan);
    wn_plan_cleanup(&comb);
    return status;
}

START_TEST(a_lopsided_plan_is_refused)
{
    ck_assert_int_eq(read_comb(6), WN_OK);
    ck_assert_int_eq(read_comb(WN_PLAN_MAX_LEVELS + 1), WN_ERR_PROTOCOL);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("an aggregator's guards");
    TCase *tcase = unit_case(suite, "guards");

    tcase_add_checked_fixture(tcase, set_up, tear_down);
    tcase_add_loop_test(tcase, a_rank_may_not_exceed_its_credits, 0, 2);
    tcase_add_loop_test(tcase, a_chunk_must_be_due_here, 0, 7);
    tcase_add_loop_test(tcase, what_is_meant_for_ranks_is_refused, WN_FLOW_ACROSS, WN_FLOW_COUNT);
    tcase_add_loop_test(tcase, what_is_meant_for_ranks_is_refused, WN_KIND_AGREEMENT_CHILD,
                        WN_KIND_ANNOUNCEMENT);
    tcase_add_loop_test(tcase, an_announcement_must_be_sound_and_keep_the_seat, 0, 7);
    tcase_add_test(tcase, a_later_announcement_ends_a_call_and_an_earlier_does_not);
    tcase_add_test(tcase, a_lopsided_plan_is_refused);
    return suite;
}
