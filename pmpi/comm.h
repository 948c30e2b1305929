/* Winnow's state for one communicator. It hangs on an attribute, because handles are reused, and
 * is made by the first call that wants it. MPI allows one collective at a time on a communicator,
 * so it needs no lock. */
#ifndef WN_PMPI_COMM_H
#define WN_PMPI_COMM_H

#include "agg/coll/engine.h"
#include "agg/mem/gpu/ipc_reduce.h"
#include "base/counters.h"
#include "pmpi/diag/stall.h"
#include "pmpi/policy/hybrid.h"
#include "pmpi/runtime.h"

/* For device/ipc.c. A rank's local peers are the members of its lowest group, if that lies in a
 * host. */
typedef struct {
    bool is_enabled;
    int local_peers[WN_JOB_TERMS_MAX];
    wn_ipc_reduce_t reduce;
    const struct wn_gpu_context *gpu_context; /* whose arena they have mapped */
    const struct wn_gpu_context *unable;      /* the latest that could not share, or map theirs */
} wn_ipc_t;

typedef struct wn_comm {
    struct wn_comm *next, *previous; /* among all that are alive */
    wn_occasion_t occasion;          /* the sum that is being offloaded, or the latest */
    bool has_timed_out;              /* in set-up; nothing below is then filled in */
    int rank;
    int ranks;
    int hosts;
    size_t min_bytes;         /* the least that is offloaded */
    bool is_crowded;          /* our machine has more of its ranks than cores */
    bool knows_horovod;       /* every rank can tell its fp16 sum from other ops */
    bool takes_device_memory; /* our input leaves the host at once, and UCX can read a GPU */
    wn_hybrid_t hybrid;
    wn_ipc_t ipc;
    struct wn_client_state *agg; /* NULL unless aggregators are named, and could be of use */
    wn_channel_t *channel;
    wn_schedule_t schedule;
    wn_engine_t *engine;
    wn_workers_t *workers; /* the runtime's, or NULL */
} wn_comm_t;

/* Purely local, and the same on all ranks. */
bool wn_comm_is_worth_serving(const wn_runtime_t *runtime, MPI_Comm handle);

/* Gives the state of a communicator, or else NULL and the reason to pass its calls on; on all
 * ranks alike. The first call on a communicator is collective, and @first names it in messages. */
wn_comm_t *wn_comm_get(const wn_runtime_t *runtime, const wn_occasion_t *first,
                       wn_counter_t *reason);

/* For the communicators that the program never freed. */
void wn_comm_destroy_all(void);

#endif
