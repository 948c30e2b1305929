/* A sum on a local team, through shared memory alone. It knows no MPI and never blocks.
 *
 *     wn_local_sum_begin(&sum, team, &call, false, 0);
 *     while (wn_local_sum_test(&sum) == WN_IN_PROGRESS) {}
 *
 * It is an exchange (exchange.h), and for a long sum then a pipeline (bulk.h). Both add in the
 * groups of the default plan, and so give the same bits as a coll (agg/core/coll.h). Once a rank
 * has finished, the others need nothing more from it. */
#ifndef WN_AGG_LOCAL_SUM_H
#define WN_AGG_LOCAL_SUM_H

#include "agg/local/team.h"

/* An eager sum does not look for zeros, and so can neither skip them nor drop values. It is
 * always an allreduce. */
static inline bool wn_local_sum_is_eager(const wn_local_team_t *team, const wn_call_t *call,
                                         bool is_likely_sparse)
{
    return call->drop_limit == 0 && call->recipients.collective == WN_ALLREDUCE &&
           wn_call_bytes(call) <=
               (is_likely_sparse ? WN_LOCAL_EAGER_SPARSE_BYTES : team->eager_bytes);
}

/* The team's earlier sum must have ended, and @call must last as long as this one. All ranks must
 * give the same @is_likely_sparse. If any gives @flags, which are among WN_LOCAL_OWNER_FLAGS,
 * nothing is added, and that rank's buffers are not touched. */
void wn_local_sum_begin(wn_local_sum_t *sum, wn_local_team_t *team, const wn_call_t *call,
                        bool is_likely_sparse, unsigned flags);

/* After WN_OK, sum->flags are the same on all ranks. If there are any, no target has been written.
 * The only error is WN_ERR_TIMEOUT, once any rank has called wn_local_team_time_out(). */
wn_status_t wn_local_sum_test(wn_local_sum_t *sum);

/* Prints how far a pending sum has got, for a stall warning. */
void wn_local_sum_dump(const wn_local_sum_t *sum, FILE *stream);

#endif
