/* Winnow's own small collectives on the program's communicator, which it may make while inside one
 * of the program's. Each waits as wait.h does, and keeps a net progressing.
 *
 * A collective cannot be withdrawn, and the next that a late rank starts would meet one of the
 * program's. So WINNOW_TIMEOUT aborts the job in all but wn_collect_meet. */
#ifndef WN_PMPI_COLLECT_H
#define WN_PMPI_COLLECT_H

#include "net/ucx/net.h"
#include "pmpi/diag/stall.h"

typedef struct {
    const wn_occasion_t *occasion;
    wn_net_t *net; /* or NULL */
    wn_cause_t cause;
} wn_collect_t;

/* Waits until all ranks have come, or gives WN_ERR_TIMEOUT. The others may then still get past it,
 * so the caller must tell them with wn_collect_leave_max, and they must stop after that. */
wn_status_t wn_collect_meet(wn_collect_t *collect);

/* Takes part in the others' wn_collect_max without waiting. Both buffers must last for ever. */
void wn_collect_leave_max(wn_collect_t *collect, const void *values, void *scratch, size_t count);

wn_status_t wn_collect_max(wn_collect_t *collect, void *values, size_t count); /* of int64_t */

/* The same, as a vote on whether a step went well everywhere. The first value is the vote's own.
 * Gives the lowest rank on which it did not, or -1. */
int wn_collect_vote(wn_collect_t *collect, bool is_well, void *values, size_t count);

/* Each rank has filled its own row of @size bytes. */
wn_status_t wn_collect_all(wn_collect_t *collect, void *table, size_t size);

/* Only rank 0 has a @table. */
wn_status_t wn_collect_at_first(wn_collect_t *collect, const void *row, void *table, size_t size);
wn_status_t wn_collect_from_first(wn_collect_t *collect, void *bytes, size_t size);

#endif
