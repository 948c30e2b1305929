/* The roll call: a small reduction beside the data, which tells every rank whether all have come
 * with the same count and type. It runs on the tree of the first class's span 0,
 * which no count can change. */
#ifndef WN_AGG_ROLL_H
#define WN_AGG_ROLL_H

#include "agg/links.h"

typedef struct {
    const wn_fanout_t *children; /* or NULL */
    const wn_fanout_t *rest;     /* our parent, or our peers in an exchange, or NULL */
    wn_kind_t kind_for_rest;
    unsigned rest_count;

    unsigned children_missing;
    unsigned rest_missing;
    bool has_answered;
    bool is_over;
    wn_tally_t tally;
} wn_roll_t;

void wn_roll_init(wn_roll_t *roll, const wn_schedule_t *schedule);
void wn_roll_begin(wn_roll_t *roll, wn_claim_t own, uint64_t flags);
wn_status_t wn_roll_receive(wn_roll_t *roll, const wn_parcel_t *parcel);
wn_status_t wn_roll_progress(wn_roll_t *roll, wn_links_t *links);

/* Once it is over. */
static inline bool wn_roll_agrees(const wn_roll_t *roll)
{
    return roll->tally.least.count == roll->tally.greatest.count &&
           roll->tally.least.type == roll->tally.greatest.type;
}

#endif
