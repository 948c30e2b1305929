/* What a rank does when a sum has made no progress for long. It says whom it waits for, prints its
 * state, and at last gives up, if WINNOW_TIMEOUT is set.
 *
 * It cannot tell an absent rank from one that waits for another, so it first asks them. Only a rank
 * that is inside the call answers. */
#ifndef WN_PMPI_DIAG_STALL_H
#define WN_PMPI_DIAG_STALL_H

#include "agg/mem/call.h"
#include "base/settings.h"
#include "base/util.h"
#include "pmpi/diag/straggler.h"

#include <stdio.h>

#define WN_STALL_ANSWER_TIME (500 * WN_MILLISECOND)

typedef struct wn_stall wn_stall_t;

/* How the ranks reach each other depends on where they wait. Only list_silent() is required. */
typedef struct {
    void (*ask)(const wn_stall_t *stall);
    void (*answer)(const wn_stall_t *stall);

    /* Lists the first of the ranks that have not answered, and returns how many there are. */
    size_t (*list_silent)(const wn_stall_t *stall, int ranks[WN_STRAGGLER_RANKS]);
    void (*dump)(const wn_stall_t *stall, FILE *stream);
} wn_stall_ops_t;

/* For a wait in one of the real MPI's collectives. */
extern const wn_stall_ops_t wn_stall_in_mpi;

struct wn_stall {
    const wn_stall_ops_t *ops;
    void *subject; /* for the ops */
    const wn_settings_t *settings;
    MPI_Comm handle;
    const wn_call_t *call; /* the program's sum, to name it in messages */
    uint64_t number;       /* of that sum, on its communicator */
    bool may_time_out;

    uint64_t warnings; /* given so far */
    uint64_t asked_at; /* the idle time at which we asked; 0 if no question is out */
};

/* Call it after each test that found nothing to do, with the time since one last did. Returns true
 * if the sum must be given up, and has then told the user. */
bool wn_stall_check(wn_stall_t *stall, uint64_t idle);

#endif
