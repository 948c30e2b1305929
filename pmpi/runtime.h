/* What the PMPI layer holds for the whole process, including the core's context. It starts at
 * MPI_Init, or at the first MPI_Allreduce if that was not seen, and opens UCX only when a call is
 * to be offloaded. */
#ifndef WN_PMPI_RUNTIME_H
#define WN_PMPI_RUNTIME_H

#include "agg/owner/startup.h"

#include <mpi.h>

/* The least that WINNOW_MIN_BYTES=auto takes across hosts. */
#define WN_AUTO_MIN_BYTES (64 * WN_KIB)

typedef struct {
    wn_settings_t settings;
    bool is_valid;      /* no setting was refused */
    bool is_off;        /* disabled, not valid, or stopped */
    size_t min_bytes;   /* no communicator sends less over the network path */
    size_t large_bytes; /* the least that is not small, across hosts */
    size_t one_host_large_bytes;
    int rank; /* in the world */
    int ranks;
    const wn_codec_t *codec;
    wn_context_t *context;
} wn_runtime_t;

extern const wn_runtime_t *_Atomic wn_runtime_started;

/* @comm stands in for the world in a program that has none. */
const wn_runtime_t *wn_runtime_start(MPI_Comm comm);

static inline const wn_runtime_t *wn_runtime_get(MPI_Comm comm)
{
    const wn_runtime_t *runtime = atomic_load_explicit(&wn_runtime_started, memory_order_acquire);

    return WN_LIKELY(runtime != NULL) ? runtime : wn_runtime_start(comm);
}

/* Before MPI_Init: whether the settings ask for a progress thread that calls the MPI. */
bool wn_runtime_needs_threads(void);

/* For MPI_Init and MPI_Finalize, when no other thread can be in a call. */
void wn_runtime_turn_off(void);

/* Writes the report, and cleans the context up. It calls no MPI function. */
void wn_runtime_stop(void);

/* Gives @error to the communicator's handler, and then, if that returns, to the caller. */
static inline int wn_raise(MPI_Comm comm, int error)
{
    PMPI_Comm_call_errhandler(comm, error);
    return error;
}

/* The same for a failure of Winnow's own, whose cause has been logged. */
static inline int wn_raise_status(MPI_Comm comm, wn_status_t status)
{
    return wn_raise(comm, status == WN_ERR_NO_MEMORY ? MPI_ERR_NO_MEM : MPI_ERR_OTHER);
}

#endif
