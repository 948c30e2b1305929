/* What a rank does when a call has made no progress for long: it says whom it waits for, and at
 * last gives up, if WINNOW_TIMEOUT is set.
 *
 * It cannot tell an absent rank from one that waits for another, so it first asks them. Only a rank
 * that is inside the call answers. */
#ifndef WN_PMPI_DIAG_STALL_H
#define WN_PMPI_DIAG_STALL_H

#include "agg/coll/engine.h"

#include <mpi.h>

/* One of the program's sums, as a message names it. */
typedef struct {
    MPI_Comm handle;
    uint64_t number; /* among the communicator's offloaded sums, from 1 */
    size_t count;
    wn_type_t type;
} wn_occasion_t;

typedef struct {
    const wn_occasion_t *occasion;
    wn_engine_t *engine; /* that waits; NULL if one of the real MPI's collectives does */
    uint64_t warnings;   /* given so far */
    uint64_t asked_at;   /* the idle time at which we asked; 0 if no question is out */
} wn_stall_t;

static inline wn_stall_t wn_stall_begin(const wn_occasion_t *occasion, wn_engine_t *engine)
{
    return (wn_stall_t){.occasion = occasion, .engine = engine};
}

/* After each round that found nothing to do, with the time since one last did. True if the call
 * must be given up; the user has then been told. */
bool wn_stall_check(wn_stall_t *stall, uint64_t idle);

#endif
