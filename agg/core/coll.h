/* A coll is one collective operation on a team. It knows no MPI and never blocks.
 *
 *     wn_coll_init(team, &args, &coll);
 *     wn_coll_post(&coll);
 *     while (wn_coll_test(&coll, &activity) == WN_IN_PROGRESS) {}
 *     wn_coll_finalize(&coll);
 *
 * An owner that blocks runs that loop with wn_wait(): see wait.h.
 *
 * A coll runs a list of phases (coll.c), and a phase starts exchanges with the other ranks
 * (exchange.h). After set-up, each exchange is a round (agg/coll/round.h): an agreement, and beside
 * it perhaps a pipeline that moves data.
 *
 * Any number of colls may be posted on a team. They run one at a time, in the order of posting,
 * which must be the same on all ranks. One thread must test a coll on GPU buffers from start to
 * end, because the buffers' CUDA context is current on that thread meanwhile. */
#ifndef WN_AGG_CORE_COLL_H
#define WN_AGG_CORE_COLL_H

#include "agg/core/coll_state.h"

/* What one call of wn_team_progress() did. */
typedef enum { WN_ACTIVITY_NONE, WN_ACTIVITY_WORKED, WN_ACTIVITY_SENT } wn_activity_t;

/* The memory is the owner's, so that nothing can fail on one rank before the others know of the
 * coll. It must not be moved until the coll is finalized. */
void wn_coll_init(wn_team_t *team, const wn_coll_args_t *args, wn_coll_t *coll);

void wn_coll_post(wn_coll_t *coll);

/* Progresses the team, and returns WN_IN_PROGRESS until this coll is complete. After that, no other
 * rank needs anything from this one for it.
 *
 * WN_ERR_MISMATCH comes to all ranks alike, and no sum has then been stored. Any other error is one
 * rank's own. Its cause has been logged, and each rank that still needed this one gets WN_ERR_PEER,
 * as far as the network lets it be told. The team stays usable after those two and WN_ERR_DEVICE.
 * After any other error, or a failed set-up, every later coll gives the error again. */
wn_status_t wn_coll_test(wn_coll_t *coll, wn_activity_t *activity);

/* Adds a complete coll to the process's counters and its trace. The memory is then free. */
void wn_coll_finalize(wn_coll_t *coll);

/* Does a bounded amount of work on the team's first pending coll, if there is one. */
wn_activity_t wn_team_progress(wn_team_t *team);

/* Whether a long wait of this coll is a stall. In set-up, it is not while any rank may be waiting
 * for a connection, because that has its own timeout and ends in a fallback. */
bool wn_coll_may_stall(const wn_coll_t *coll);

/* These two are for a team whose first pending coll has stalled.
 *
 * The first pings our peers, for wn_keepalive_list_silent(). After the second, that coll and every
 * later one ends with WN_ERR_TIMEOUT, without waiting for its last messages to leave. The team
 * cannot go on, because other ranks may have finished the coll just then. */
void wn_team_ping(wn_team_t *team);
void wn_team_time_out(wn_team_t *team);

#endif
