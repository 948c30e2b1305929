/* A local team is one rank's part of a communicator that lies on one host. It takes a slot of the
 * segment and no other shared memory, so thousands are cheap. One thread at a time uses it.
 *
 * To set one up, each rank creates its part, the owner gathers the addresses of all, and each rank
 * connects to those. */
#ifndef WN_AGG_LOCAL_TEAM_H
#define WN_AGG_LOCAL_TEAM_H

#include "agg/local/state.h"

#include <stdio.h>

typedef struct {
    wn_shm_offset_t slot; /* 0 if the rank could not create its part */
    uint64_t finished;    /* the slot's last sum in its earlier teams */
} wn_local_address_t;

/* Returns NULL, and a zero @address, if there is no memory. @ranks is at least 2. */
wn_local_team_t *wn_local_team_create(wn_local_host_t *host, int rank, int ranks,
                                      wn_local_address_t *address);

/* Returns false on all ranks if some rank has no part. The team must then be destroyed. */
bool wn_local_team_connect(wn_local_team_t *team, const wn_local_address_t *addresses);

/* Purely local, so ranks may do it at different times. The slot is reused only once all the ranks
 * have finished the team's last sum. */
void wn_local_team_destroy(wn_local_team_t *team);

/* Gives up on the current sum, or on set-up if the team is not yet connected. That sum and every
 * later one then fails on each rank that has yet to finish it. Earlier sums still succeed. */
void wn_local_team_time_out(wn_local_team_t *team);

static inline bool wn_local_team_has_timed_out(const wn_local_team_t *team)
{
    return atomic_load_explicit(&team->slot->aborted, memory_order_acquire) == team->id;
}

/* For stalls. A rank that has waited long shows so again and again. The list has those of the
 * @most ranks before ours that have neither done that since @since nor finished the current sum. */
void wn_local_team_show_waiting(wn_local_team_t *team, uint64_t now);
size_t wn_local_team_list_silent(const wn_local_team_t *team, uint64_t since, int *ranks,
                                 size_t most);

#endif
