/* What a rank does when a coll has made no progress for long. It says whom it waits for, prints the
 * team's state, and at last gives up, if WINNOW_TIMEOUT is set.
 *
 * It cannot tell an absent rank from one that waits for another, so it first asks them. Only a rank
 * that is inside the call answers. */
#ifndef WN_PMPI_DIAG_STALL_H
#define WN_PMPI_DIAG_STALL_H

#include "agg/core/coll.h"

#include <mpi.h>

typedef struct {
    wn_team_t *team;
    MPI_Comm handle;
    const wn_call_t *call; /* the program's sum, to name it in messages */
    uint64_t warnings;     /* given so far */
    uint64_t asked_at;     /* the idle time at which we asked; 0 if no question is out */
} wn_stall_t;

/* Call it after each test that found nothing to do, with the time since one last did. Returns true
 * if the coll must be given up, and has then told the user. */
bool wn_stall_check(wn_stall_t *stall, uint64_t idle);

#endif
