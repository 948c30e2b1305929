/* The calls that pass between the shim, which knows no MPI, and the engine built for one. */
#ifndef WN_PMPI_CALLS_H
#define WN_PMPI_CALLS_H

#include "include/winnow_types.h"

/* An MPI handle is a pointer in Open MPI and an int in MPICH. On every 64-bit ABI either one
 * travels in a register of its own, so this stands for both. */
typedef uintptr_t wn_handle_t;

typedef struct {
    int (*init)(int *argc, char ***argv);
    int (*init_thread)(int *argc, char ***argv, int required, int *provided);
    int (*finalize)(void);
    int (*allreduce)(const void *source, void *target, int count, wn_handle_t datatype,
                     wn_handle_t op, wn_handle_t comm);
    int (*allreduce_c)(const void *source, void *target, int64_t count, wn_handle_t datatype,
                       wn_handle_t op, wn_handle_t comm);
    int (*op_create)(void *function, int commutes, void *op);
    int (*op_free)(void *op);
} wn_mpi_calls_t;

typedef struct {
    wn_mpi_calls_t mpi;

    /* NULL without an engine */
    int (*api_allreduce)(const void *source, void *target, size_t count, winnow_type_t type,
                         const winnow_blocks_t *blocks, wn_handle_t comm);
    uint64_t (*api_counter)(winnow_counter_t counter);
} wn_calls_t;

/* The engine's one export. It is given the calls that come after ours, in another tool or in the
 * real MPI, and gives back its own; or NULL, if it is not of the shim's @version. */
typedef const wn_calls_t *wn_attach_t(const char *version, const wn_mpi_calls_t *next);

#define WN_ATTACH_SYMBOL "winnow_engine_attach"

#endif
