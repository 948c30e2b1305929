/* How a phase exchanges something with the other ranks. All ranks must start the same exchanges in
 * the same order. During set-up they go out of band, and afterwards each is a round on the team's
 * own channel.
 *
 * Each function that starts one returns WN_IN_PROGRESS, for the phase to return in its turn. The
 * phase is called again when the exchange is over. */
#ifndef WN_AGG_CORE_EXCHANGE_H
#define WN_AGG_CORE_EXCHANGE_H

#include "agg/core/coll_state.h"

/* Merges the ranks' ballots into coll->votes. Out of band, flags are not carried. */
wn_status_t wn_exchange_vote(wn_coll_t *coll, wn_ballot_t ballot);

/* A vote and a sum in one round, as wn_round_begin_sum() has them. */
wn_status_t wn_exchange_sum(wn_coll_t *coll, const wn_call_t *call, wn_ballot_t ballot);

/* Each rank has filled its own row of @table, and the other rows are zeros. */
wn_status_t wn_exchange_allgather(wn_coll_t *coll, void *table, size_t row_size);

/* Copies rank 0's @size bytes, a multiple of 8, to all. */
wn_status_t wn_exchange_broadcast(wn_coll_t *coll, void *bytes, size_t size);

/* The rest is for coll.c. This returns WN_OK when no exchange is under way. */
wn_status_t wn_exchange_progress(wn_coll_t *coll);

/* Ends the round because an aggregator was lost. The phase is called again. */
wn_status_t wn_exchange_interrupt(wn_coll_t *coll);

/* Gives up on any exchange, because the coll has failed. */
void wn_exchange_abandon(wn_coll_t *coll);

#endif
