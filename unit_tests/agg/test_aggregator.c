/* One aggregator, and ranks that the test plays by hand, some of which break the rules. */
#include "unit_tests/agg/trial.h"
#include "unit_tests/unit.h"

/* With a seat for each rank, the even spans are the first seat's. */
enum { RANKS = 2, SEATS = 2, SPANS = 4 * WN_WINDOW_SLOTS };

static wn_plan_t plan;
static sim_aid_t *aid;

static void set_up(void)
{
    plan = trial_plan((trial_shape_t){RANKS, SIM_FLAT, WN_PLAN_RADIX, 0});
    plan.aggregators = SEATS;
    aid = sim_aid_create(&plan, 0, 0);
    sim_network_hurry(aid->network, true);
}

static void tear_down(void)
{
    ck_assert_uint_eq(sim_aid_destroy(aid), 0);
    wn_plan_cleanup(&plan);
}

static wn_header_t header_of(unsigned kind)
{
    return (wn_header_t){.kind = kind,
                         .type = WN_TYPE_INT8,
                         .sequence = 1,
                         .count = (uint64_t)SPANS * WN_WIRE_SPAN_MAX,
                         .credits = WN_CREDITS_MAX};
}

/* Gives what the first aggregator makes of it. */
static wn_status_t tell(int rank, wn_header_t header, wn_packet_t *packet)
{
    wn_channel_t *channel = sim_network_channel(aid->network, rank);

    ck_assert_int_eq(
        channel->ops->send(channel, RANKS, &header, wn_wire_header_size(&header), packet), WN_OK);
    wn_packet_release(packet);
    channel->ops->progress(channel);
    sim_aid_step(aid, 0, true);
    return aid->seat[0].failure;
}

static wn_status_t brief(uint32_t sequence, wn_briefing_t briefing)
{
    wn_header_t header = header_of(WN_KIND_BRIEFING);

    header.sequence = sequence;
    header.briefing = briefing;
    return tell(0, header, NULL);
}

static void brief_well(uint32_t first_span)
{
    ck_assert_int_eq(brief(1, (wn_briefing_t){first_span, WN_AID_DENSE, SEATS, 0, 0}), WN_OK);
}

static wn_status_t send_span(int rank, unsigned kind, size_t span)
{
    wn_channel_t *channel = sim_network_channel(aid->network, rank);
    wn_packet_t *packet = channel->ops->allocate(channel);

    wn_wire_append(packet, span, &(wn_piece_t){.packing = WN_PACKING_EMPTY});
    return tell(rank, header_of(kind), packet);
}

/* The index says whether the call has been briefed. */
START_TEST(a_rank_may_not_exceed_its_credits)
{
    if (_i == 1) {
        brief_well(0);
    }
    for (size_t i = 0; i < WN_CREDITS_MAX; i++) {
        ck_assert_int_eq(send_span(1, WN_FLOW_UP, SEATS * i), WN_OK);
    }
    ck_assert_int_eq(send_span(1, WN_FLOW_UP, (size_t)SEATS * WN_CREDITS_MAX), WN_ERR_PROTOCOL);
}
END_TEST

START_TEST(a_span_must_be_due_here)
{
    static const size_t spans[] = {
        2,                   /* left to the trial */
        4,                   /* finished */
        6,                   /* sent before */
        7,                   /* the other seat's, and passed over */
        WN_WINDOW_SLOTS - 1, /* the other seat's, and yet to be */
        6 + WN_WINDOW_SLOTS, /* out of reach */
        SPANS,
    };

    brief_well(4);
    ck_assert_int_eq(send_span(0, WN_FLOW_UP, 4), WN_OK);
    ck_assert_int_eq(send_span(1, WN_FLOW_UP, 4), WN_OK);
    ck_assert_int_eq(send_span(1, WN_FLOW_UP, 6), WN_OK);
    ck_assert_int_eq(send_span(1, WN_FLOW_UP, spans[_i]), WN_ERR_PROTOCOL);
}
END_TEST

START_TEST(what_is_meant_for_ranks_is_refused)
{
    brief_well(0);
    ck_assert_int_eq(_i < WN_FLOW_COUNT ? send_span(1, _i, 0) : tell(1, header_of(_i), NULL),
                     WN_ERR_PROTOCOL);
}
END_TEST

/* After a good one. Another seat would take a new schedule, which can be long in the making. */
START_TEST(a_briefing_must_be_sound_and_keep_the_seat)
{
    static const wn_briefing_t briefings[] = {
        {0, WN_AID_NONE, SEATS, 0, 0},
        {0, WN_AID_COUNT, SEATS, 0, 0},
        {0, WN_AID_DENSE, SEATS, SEATS, 0},
        {0, WN_AID_DENSE, SEATS, 0, 1},
        {0, WN_AID_DENSE, WN_AGGREGATORS_MAX + 1, 0, 0},
        {0, WN_AID_DENSE, SEATS, 1, 0},
        {0, WN_AID_DENSE, SEATS + 1, 0, 0},
    };

    brief_well(0);
    ck_assert_int_eq(brief(2, briefings[_i]), WN_ERR_PROTOCOL);
}
END_TEST

START_TEST(a_later_briefing_ends_a_call_and_an_earlier_does_not)
{
    const wn_briefing_t briefing = {0, WN_AID_DENSE, SEATS, 0, 0};
    const sim_traffic_t *held = sim_network_traffic(aid->network, RANKS);

    brief_well(0);
    ck_assert_int_eq(send_span(1, WN_FLOW_UP, 0), WN_OK);
    ck_assert_int_eq(brief(0, briefing), WN_OK);
    ck_assert_uint_eq(held->packets, 1);
    ck_assert_int_eq(brief(3, briefing), WN_OK);
    ck_assert_uint_eq(held->packets, 0);
}
END_TEST

/* Each level joins one more rank to the rest, and so doubles the routes. */
static wn_status_t read_comb(int ranks)
{
    uint8_t bytes[256];
    int group_of[WN_PLAN_MAX_LEVELS + 1] = {0};
    wn_charter_t charter;
    wn_cause_t cause;
    wn_plan_t comb;

    for (int i = 1; i < ranks; i++) {
        group_of[i] = i - 1;
    }
    wn_plan_begin(&comb, ranks, ranks);
    while (!wn_plan_is_whole(&comb)) {
        ck_assert_int_eq(wn_plan_add_level(&comb, group_of), WN_OK);
    }
    ck_assert_int_eq(wn_plan_add_class(&comb, SIZE_MAX, WN_WIRE_SPAN_MAX, NULL), WN_OK);
    wn_charter_write(bytes, &comb, 0, 0);

    wn_status_t status = wn_charter_read(&charter, bytes, wn_charter_cards_offset(&comb), &cause);
    wn_plan_cleanup(&charter.plan);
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
    tcase_add_loop_test(tcase, a_span_must_be_due_here, 0, 7);
    tcase_add_loop_test(tcase, what_is_meant_for_ranks_is_refused, WN_FLOW_ACROSS, WN_FLOW_COUNT);
    tcase_add_loop_test(tcase, what_is_meant_for_ranks_is_refused, WN_KIND_ROLL_CHILD,
                        WN_KIND_BRIEFING);
    tcase_add_loop_test(tcase, a_briefing_must_be_sound_and_keep_the_seat, 0, 7);
    tcase_add_test(tcase, a_later_briefing_ends_a_call_and_an_earlier_does_not);
    tcase_add_test(tcase, a_lopsided_plan_is_refused);
    return suite;
}
