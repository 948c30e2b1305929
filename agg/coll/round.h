/* A round is one exchange among all the ranks of a team: an agreement, and beside it, unless the
 * round is only a vote, a pipeline. Most colls take one round.
 *
 * A rank starts to send data before the agreement is complete, so that costs no extra latency. */
#ifndef WN_AGG_COLL_ROUND_H
#define WN_AGG_COLL_ROUND_H

#include "agg/coll/agreement.h"
#include "agg/coll/pipeline.h"
#include "agg/proto/keepalive.h"

typedef struct {
    wn_workspace_t *workspace;
    wn_agreement_t agreement;
    bool has_pipeline;
    bool used_aggregators; /* the same on all ranks if the round has finished its sum */
    bool must_announce;    /* we are rank 0, and have yet to tell the aggregators of this round */
    wn_agg_share_t share;
    wn_keepalive_t keepalive;
    wn_pipeline_t pipeline;
    wn_pipeline_result_t result; /* once a round with a pipeline has ended */
} wn_round_t;

/* Starts a vote, which also checks that all ranks have the shape and the type of @call. */
void wn_round_begin_vote(wn_round_t *round, wn_workspace_t *workspace, const wn_call_t *call,
                         wn_ballot_t ballot);

/* Starts a vote and a sum. The result of the vote says whether the sum was made: see
 * wn_ballot_moves_data(). An aggregator may be silent for @timeout nanoseconds. */
void wn_round_begin_sum(wn_round_t *round, wn_workspace_t *workspace, const wn_call_t *call,
                        wn_ballot_t ballot, uint64_t timeout);

/* Takes a message of this round, and the caller's reference to it. */
wn_status_t wn_round_receive(wn_round_t *round, wn_recv_desc_t *desc);

/* Returns WN_OK once we have all that we need, and have sent all that we should. */
wn_status_t wn_round_progress(wn_round_t *round);

/* Ends the round, whatever has come of it. With @is_interrupted, an aggregator was lost, and our
 * neighbours are told to end theirs too. */
wn_status_t wn_round_end(wn_round_t *round, bool is_interrupted);

#endif
