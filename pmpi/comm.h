/* Winnow's state for one communicator. It hangs on an attribute, and
 * is made by the first call that wants it. MPI allows one collective at a time on a communicator,
 * so it needs no lock. */
#ifndef WN_PMPI_COMM_H
#define WN_PMPI_COMM_H

#include "agg/client/daemon_connector.h"
#include "agg/core/team.h"
#include "base/counters.h"
#include "pmpi/policy/hybrid.h"
#include "pmpi/runtime.h"

#include <sys/queue.h>

/* A team's features. */
enum {
    WN_FEATURE_HOROVOD = 1,    /* the rank can tell Horovod's fp16 sum from other ops */
    WN_FEATURE_SMALL_SUMS = 2, /* it has no reason to leave those to the real MPI */
};

typedef struct wn_comm {
    LIST_ENTRY(wn_comm) link; /* among all that are alive */
    atomic_bool is_freed;     /* the next set-up destroys it */
    bool has_timed_out;       /* in set-up; nothing below is then filled in */
    MPI_Comm handle;
    size_t min_bytes; /* the least that is offloaded */
    wn_hybrid_t hybrid;
    wn_daemon_connector_t connector;
    wn_team_t team;
} wn_comm_t;

/* Purely local, and the same on all ranks. */
bool wn_comm_is_worth_serving(const wn_runtime_t *runtime, MPI_Comm handle);

/* Gives the state of a communicator, or else NULL and the reason to pass its calls on; on all
 * ranks alike. The first call on a communicator is collective, and @first names it in messages. */
wn_comm_t *wn_comm_get(const wn_runtime_t *runtime, MPI_Comm handle, const wn_call_t *first,
                       bool may_time_out, wn_counter_t *reason);

/* For the communicators that the program never freed. */
void wn_comm_destroy_all(void);

#endif
