/* The calls that pass between the shim, which knows no MPI, and the engine built for one. */
#ifndef WN_PMPI_CALLS_H
#define WN_PMPI_CALLS_H

#include "include/winnow_types.h"

/* An MPI handle is an int in MPICH, and otherwise a pointer. On every 64-bit ABI either one
 * travels in a register of its own, so this stands for both. */
typedef uintptr_t wn_handle_t;

#define WN_ALLREDUCE_PARAMETERS(count_t)                                                    \
    (const void *source, void *target, count_t count, wn_handle_t datatype, wn_handle_t op, \
     wn_handle_t comm)
#define WN_REDUCE_PARAMETERS(count_t)                                                       \
    (const void *source, void *target, count_t count, wn_handle_t datatype, wn_handle_t op, \
     int root, wn_handle_t comm)
#define WN_IALLREDUCE_PARAMETERS(count_t)                                                   \
    (const void *source, void *target, count_t count, wn_handle_t datatype, wn_handle_t op, \
     wn_handle_t comm, void *request)

#define WN_MPI_REDUCTIONS_WITH(X, suffix, count_t)                                           \
    X(MPI_Allreduce##suffix, allreduce##suffix, WN_ALLREDUCE_PARAMETERS(count_t),            \
      (source, target, count, datatype, op, comm))                                           \
    X(MPI_Reduce##suffix, reduce##suffix, WN_REDUCE_PARAMETERS(count_t),                     \
      (source, target, count, datatype, op, root, comm))                                     \
    X(MPI_Reduce_scatter##suffix, reduce_scatter##suffix,                                    \
      WN_ALLREDUCE_PARAMETERS(const count_t *), (source, target, count, datatype, op, comm)) \
    X(MPI_Reduce_scatter_block##suffix, reduce_scatter_block##suffix,                        \
      WN_ALLREDUCE_PARAMETERS(count_t), (source, target, count, datatype, op, comm))         \
    X(MPI_Iallreduce##suffix, iallreduce##suffix, WN_IALLREDUCE_PARAMETERS(count_t),         \
      (source, target, count, datatype, op, comm, request))

#define WN_MPI_REDUCTIONS(X) WN_MPI_REDUCTIONS_WITH(X, , int) WN_MPI_REDUCTIONS_WITH(X, _c, int64_t)

/* The functions that we intercept: X(name, field, parameters, arguments). */
#define WN_MPI_FUNCTIONS(X)                                                                 \
    X(MPI_Init, init, (int *argc, char ***argv), (argc, argv))                              \
    X(MPI_Init_thread, init_thread, (int *argc, char ***argv, int required, int *provided), \
      (argc, argv, required, provided))                                                     \
    X(MPI_Finalize, finalize, (void), ())                                                   \
    WN_MPI_REDUCTIONS(X)                                                                    \
    X(MPI_Op_create, op_create, (void *function, int commutes, void *op),                   \
      (function, commutes, op))                                                             \
    X(MPI_Op_free, op_free, (void *op), (op))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a list of parameters cannot be put in more */
#define WN_MPI_FIELD(name, field, parameters, arguments) int(*field) parameters;

typedef struct {
    WN_MPI_FUNCTIONS(WN_MPI_FIELD)
} wn_mpi_calls_t;

/* Fortran passes everything by address, and only the engine knows the size of its integers. */
typedef void wn_fortran_plain_fn_t(void *ierror);
typedef void wn_fortran_init_thread_fn_t(void *required, void *provided, void *ierror);

typedef enum { WN_FORTRAN_DATA, WN_FORTRAN_IN_PLACE, WN_FORTRAN_BOTTOM } wn_fortran_buffer_t;

typedef enum {
    WN_FORTRAN_ALLREDUCE,
    WN_FORTRAN_REDUCE,
    WN_FORTRAN_REDUCE_SCATTER,
    WN_FORTRAN_REDUCE_SCATTER_BLOCK,
    WN_FORTRAN_IALLREDUCE,
} wn_fortran_routine_t;

typedef struct {
    wn_fortran_routine_t routine;
    void *next;
    wn_fortran_buffer_t (*classify)(const void *address);
    void *source;
    void *target;
    void *count;
    void *datatype;
    void *op;
    void *comm;
    void *ierror;
    void *extra; /* the root or the request */
} wn_fortran_reduction_t;

/* Makes the call on the routine that comes after ours. */
static inline void wn_fortran_forward(const wn_fortran_reduction_t *call)
{
    typedef void seven_fn_t(void *, void *, void *, void *, void *, void *, void *);
    typedef void eight_fn_t(void *, void *, void *, void *, void *, void *, void *, void *);

    if (call->routine == WN_FORTRAN_REDUCE) {
        ((eight_fn_t *)call->next)(call->source, call->target, call->count, call->datatype,
                                   call->op, call->extra, call->comm, call->ierror);
    } else if (call->routine == WN_FORTRAN_IALLREDUCE) {
        ((eight_fn_t *)call->next)(call->source, call->target, call->count, call->datatype,
                                   call->op, call->comm, call->extra, call->ierror);
    } else {
        ((seven_fn_t *)call->next)(call->source, call->target, call->count, call->datatype,
                                   call->op, call->comm, call->ierror);
    }
}

/* Each binding has routines of its own, so the one that comes after ours goes with the call. */
typedef struct {
    void (*init)(wn_fortran_plain_fn_t *next, wn_fortran_init_thread_fn_t *with_threads,
                 void *ierror);
    void (*init_thread)(wn_fortran_init_thread_fn_t *next, void *required, void *provided,
                        void *ierror);
    void (*finalize)(wn_fortran_plain_fn_t *next, void *ierror);
    void (*reduction)(const wn_fortran_reduction_t *call);
} wn_fortran_calls_t;

typedef struct {
    wn_mpi_calls_t mpi;

    /* NULL without an engine */
    wn_fortran_calls_t fortran;
    int (*api_allreduce)(const void *source, void *target, size_t count, winnow_type_t type,
                         const winnow_blocks_t *blocks, wn_handle_t comm);
    uint64_t (*api_counter)(winnow_counter_t counter);
} wn_calls_t;

/* The engine's one export. It is given the calls that come after ours, in another tool or in the
 * real MPI, and gives back its own; or NULL, if it is not of the shim's @version. */
typedef const wn_calls_t *wn_attach_t(const char *version, const wn_mpi_calls_t *next);

#define WN_ATTACH_SYMBOL "winnow_engine_attach"

#endif
