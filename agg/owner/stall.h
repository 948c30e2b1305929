/* What a rank does when a sum has made no progress for long. It says whom it waits for, prints its
 * state, and at last gives up, if it has a timeout.
 *
 * It cannot tell an absent rank from one that waits for another, so it first asks them. Only a rank
 * that is inside the call answers. */
#ifndef WN_AGG_OWNER_STALL_H
#define WN_AGG_OWNER_STALL_H

#include "agg/mem/call.h"
#include "base/log.h"
#include "base/settings.h"

#include <stdio.h>

#define WN_STALL_ANSWER_TIME (500 * WN_MILLISECOND)

enum { WN_STALL_RANKS = 8 }; /* the most that are named */

typedef struct wn_stall wn_stall_t;

/* How the ranks reach each other depends on where they wait. Only list_silent() is required. */
typedef struct {
    void (*ask)(const wn_stall_t *stall);
    void (*answer)(const wn_stall_t *stall);

    /* Lists the first of the ranks that have not answered, and returns how many there are. */
    size_t (*list_silent)(const wn_stall_t *stall, int ranks[WN_STALL_RANKS]);
    void (*dump)(const wn_stall_t *stall, FILE *stream);
} wn_stall_ops_t;

/* For a wait on a team that has been set up. The subject is the coll. */
extern const wn_stall_ops_t wn_stall_in_coll;

/* The ranks of a sum, for messages. */
typedef struct {
    size_t silent_count;
    int silent[WN_STALL_RANKS];

    /* The owner fills in the rest. The first starts as a copy of silent. */
    int silent_in_world[WN_STALL_RANKS];
    int rank;
    int ranks;
    wn_cause_t name; /* may be empty */
} wn_stall_group_t;

struct wn_stall {
    const wn_stall_ops_t *ops;
    void *subject; /* for the ops */
    const wn_settings_t *settings;
    void (*describe)(const wn_stall_t *stall, wn_stall_group_t *group);
    uintptr_t handle;      /* the owner's, for that */
    const wn_call_t *call; /* the program's sum, to name it in messages */
    uint64_t number;       /* of that sum, on its communicator */
    uint64_t timeout;      /* in nanoseconds; 0 for none */

    uint64_t warnings; /* given so far */
    uint64_t asked_at; /* the idle time at which we asked; 0 if no question is out */
};

/* Call it after each test that found nothing to do, with the time since one last did. Returns true
 * if the sum must be given up, and has then told the user. */
bool wn_stall_check(wn_stall_t *stall, uint64_t idle);

#endif
