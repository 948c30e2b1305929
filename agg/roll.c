#include "agg/roll.h"

#include "base/log.h"

static const wn_fanout_t *fanout_at(const wn_schedule_t *schedule, uint16_t index)
{
    return index == WN_NOWHERE ? NULL : &schedule->fanouts[index];
}

void wn_roll_init(wn_roll_t *roll, const wn_schedule_t *schedule)
{
    const wn_timetable_t *table = &schedule->tables[0];
    wn_course_t course = table->has_trial ? WN_COURSE_FOREST : table->course;
    const wn_route_t *route = wn_schedule_route(schedule, table, course, 0);

    *roll = (wn_roll_t){.children = fanout_at(schedule, route->down)};
    if (route->height < schedule->tiers) {
        roll->rest = fanout_at(schedule, route->into[route->height]);
        roll->kind_for_rest = WN_KIND_ROLL_CHILD;
        roll->rest_count = 1;
    } else if (course == WN_COURSE_DIRECT) {
        roll->rest = fanout_at(schedule, route->into[schedule->tiers - 1]);
        roll->kind_for_rest = WN_KIND_ROLL_REST;
        roll->rest_count = schedule->tier[schedule->tiers - 1].size - 1;
    }
}

void wn_roll_begin(wn_roll_t *roll, wn_claim_t own, uint64_t flags)
{
    roll->children_missing = roll->children != NULL ? roll->children->count : 0;
    roll->rest_missing = roll->rest_count;
    roll->has_answered = false;
    roll->is_over = false;
    roll->tally = (wn_tally_t){own, own, flags};
}

static bool claim_precedes(wn_claim_t a, wn_claim_t b)
{
    if (a.count != b.count) {
        return a.count < b.count;
    }
    return a.type != b.type ? a.type < b.type : a.rank < b.rank;
}

wn_status_t wn_roll_receive(wn_roll_t *roll, const wn_parcel_t *parcel)
{
    const wn_header_t *header = &parcel->header;
    unsigned *missing =
        header->kind == WN_KIND_ROLL_CHILD ? &roll->children_missing : &roll->rest_missing;

    if (*missing == 0) {
        wn_error("rank %d answered the roll call out of turn", parcel->link->neighbour.rank);
        return WN_ERR_PROTOCOL;
    }
    --*missing;
    roll->tally.flags |= header->tally.flags;
    if (claim_precedes(header->tally.least, roll->tally.least)) {
        roll->tally.least = header->tally.least;
    }
    if (claim_precedes(roll->tally.greatest, header->tally.greatest)) {
        roll->tally.greatest = header->tally.greatest;
    }
    return WN_OK;
}

static wn_status_t roll_tell(wn_roll_t *roll, wn_links_t *links, const wn_fanout_t *fanout,
                             wn_kind_t kind)
{
    wn_status_t status = WN_OK;

    for (unsigned i = 0; fanout != NULL && i < fanout->count && status == WN_OK; i++) {
        wn_link_t *link = &links->link[fanout->neighbours[i]];

        if (!link->is_self) {
            status = wn_links_send_tally(links, link, kind, &roll->tally);
        }
    }
    return status;
}

wn_status_t wn_roll_progress(wn_roll_t *roll, wn_links_t *links)
{
    wn_status_t status = WN_OK;

    if (!roll->has_answered && roll->children_missing == 0) {
        roll->has_answered = true;
        status = roll_tell(roll, links, roll->rest, roll->kind_for_rest);
    }
    if (status == WN_OK && roll->has_answered && !roll->is_over && roll->rest_missing == 0) {
        roll->is_over = true;
        status = roll_tell(roll, links, roll->children, WN_KIND_ROLL_REST);
    }
    return status;
}
