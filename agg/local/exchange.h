/* The exchange with which every local sum starts. The ranks compare their shapes and types, and
 * merge their flags. A short sum is eager: its data rides along, and the exchange is all of it.
 *
 * It is a tree reduce over the plan's groups, an allgather in the top group, and a broadcast:
 *
 *   1. A group's lowest rank reads its members' messages, and adds them.
 *   2. The members of the top group read each other's messages, and each adds them all.
 *   3. The other ranks read the result from the member of the top group that they are under.
 *
 * Up to 8 ranks there is only step 2, and one wait. A rank reads at most 7 messages a level. */
#ifndef WN_AGG_LOCAL_EXCHANGE_H
#define WN_AGG_LOCAL_EXCHANGE_H

#include "agg/local/state.h"

void wn_local_exchange_begin(wn_local_sum_t *sum);

/* Returns WN_OK once sum->flags are those of all ranks. If there are none, the target of an eager
 * sum is then complete. */
wn_status_t wn_local_exchange_progress(wn_local_sum_t *sum);

#endif
