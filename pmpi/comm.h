/* Winnow's state for one communicator. It hangs on an attribute, because handles are reused, and
 * is made by the first call that wants it. MPI allows one collective at a time on a communicator,
 * so it needs no lock. */
#ifndef WN_PMPI_COMM_H
#define WN_PMPI_COMM_H

#include "agg/engine.h"
#include "pmpi/runtime.h"

typedef struct wn_comm {
    struct wn_comm *next, *previous; /* among all that are alive */
    int rank;
    int ranks;
    int hosts;
    bool is_crowded; /* our machine has more of its ranks than cores */
    wn_channel_t *channel;
    wn_schedule_t schedule;
    wn_engine_t *engine;
    wn_workers_t *workers; /* the runtime's, or NULL */
} wn_comm_t;

/* The state of an intracommunicator; or NULL, on all ranks alike, if Winnow cannot serve it. The
 * first call on a communicator is collective. */
wn_comm_t *wn_comm_get(const wn_runtime_t *runtime, MPI_Comm handle);

/* For the communicators that the program never freed. */
void wn_comm_destroy_all(void);

#endif
