/* The core's out-of-band collectives, made from the caller's blocking allgather.
 *
 * Set-up must keep the network going while it waits for them, or the ranks could not connect. So it
 * runs on another thread, and leaves each collective here for the caller's thread to make. */
#ifndef WN_TEAM_OOB_H
#define WN_TEAM_OOB_H

#include "agg/core/oob.h"
#include "include/winnow_team.h"

#include <semaphore.h>
#include <stdatomic.h>

typedef struct {
    wn_oob_t super;
    const winnow_team_params_t *params;
    sem_t has_work;
    enum { WN_OOB_ALLGATHER, WN_OOB_MAX, WN_OOB_CLOSE } operation;
    void *buffer;
    size_t row_size;
    _Atomic wn_status_t status;
} wn_team_oob_t;

void wn_team_oob_init(wn_team_oob_t *oob, const winnow_team_params_t *params);

/* For the caller's thread. It makes the collectives until the other thread calls the second. */
void wn_team_oob_serve(wn_team_oob_t *oob);
void wn_team_oob_close(wn_team_oob_t *oob);

#endif
