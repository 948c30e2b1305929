/* What a rank does when a call has made no progress for long: it says whom it waits for, and at
 * last gives up, if WINNOW_TIMEOUT is set.
 *
 * It cannot tell an absent neighbour from one that waits for another, so it first pings them all.
 * Only a rank that is inside a call answers. */
#ifndef WN_PMPI_STALL_H
#define WN_PMPI_STALL_H

#include "pmpi/comm.h"

typedef struct {
    uint64_t next_warning; /* after this much idle time; 0 for never */
    uint64_t asked_at;     /* the idle time at which the pings went out; 0 if none are out */
} wn_stall_t;

wn_stall_t wn_stall_begin(const wn_settings_t *settings);

/* After each round that found nothing to do, with the time since one last did. */
void wn_stall_check(wn_stall_t *stall, const wn_comm_t *comm, const wn_call_t *call, uint64_t idle);

/* The same while waiting in one of the real MPI's collectives, which tell nothing of who has come,
 * and cannot be withdrawn. So there a timeout aborts the job. */
void wn_stall_check_collective(wn_stall_t *stall, const wn_settings_t *settings, MPI_Comm handle,
                               uint64_t idle);

#endif
