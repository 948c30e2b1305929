/* The agreement is a small allreduce of the ranks' ballots and signatures. It tells every rank the
 * result of a vote, and whether all have come with the same shape and type.
 *
 * It takes one 64-byte message up and one down each edge of a tree. That is the tree of chunk 0 in
 * the plan's first class, which is the same whatever count a rank has. */
#ifndef WN_AGG_COLL_AGREEMENT_H
#define WN_AGG_COLL_AGREEMENT_H

#include "agg/proto/send_queue.h"

typedef struct {
    const wn_fanout_t *children; /* or NULL */
    const wn_fanout_t *upstream; /* our parent, or our peers in a direct exchange, or NULL */
    wn_kind_t upstream_kind;

    unsigned children_missing;
    unsigned upstream_missing;
    bool has_sent_up;
    bool is_complete;
    wn_summary_t summary; /* of the ranks that we have heard from so far */
} wn_agreement_t;

void wn_agreement_begin(wn_agreement_t *agreement, const wn_schedule_t *schedule,
                        wn_signature_t signature, wn_ballot_t ballot);
wn_status_t wn_agreement_receive(wn_agreement_t *agreement, const wn_recv_desc_t *desc);

/* Returns WN_OK once the summary covers all ranks, or WN_ERR_MISMATCH if signatures differ. */
wn_status_t wn_agreement_progress(wn_agreement_t *agreement, wn_send_queue_t *tx);

#endif
