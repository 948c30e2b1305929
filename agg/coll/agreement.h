/* The agreement: a small reduction beside the data, which tells every rank whether all have come
 * with the same count and type. It runs on the tree of the first class's chunk 0,
 * which no count can change. */
#ifndef WN_AGG_COLL_AGREEMENT_H
#define WN_AGG_COLL_AGREEMENT_H

#include "agg/proto/peers.h"

typedef struct {
    const wn_fanout_t *children; /* or NULL */
    const wn_fanout_t *rest;     /* our parent, or our peers in an exchange, or NULL */
    wn_kind_t kind_for_rest;
    unsigned rest_count;

    unsigned children_missing;
    unsigned rest_missing;
    bool has_answered;
    bool is_over;
    wn_summary_t summary;
} wn_agreement_t;

void wn_agreement_init(wn_agreement_t *agreement, const wn_schedule_t *schedule);
void wn_agreement_begin(wn_agreement_t *agreement, wn_signature_t own, uint64_t flags);
wn_status_t wn_agreement_receive(wn_agreement_t *agreement, const wn_recv_desc_t *desc);
wn_status_t wn_agreement_progress(wn_agreement_t *agreement, wn_peers_t *peers);

/* Once it is over. */
static inline bool wn_agreement_agrees(const wn_agreement_t *agreement)
{
    return agreement->summary.least.count == agreement->summary.greatest.count &&
           agreement->summary.least.type == agreement->summary.greatest.type;
}

#endif
