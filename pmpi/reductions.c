#include "pmpi/reductions.h"

#include "pmpi/fortran.h"
#include "pmpi/policy/select.h"

static const wn_mpi_calls_t *next;

/* The arguments that all reductions have: the first two, and the two that follow the count. */
#define BUFFERS(call)   (call)->source, (call)->target
#define OPERATION(call) (wn_handle_t)(call)->datatype, (wn_handle_t)(call)->op

static int forward_allreduce(const wn_mpi_call_t *call)
{
    wn_handle_t comm = (wn_handle_t)call->comm;

    return call->is_large_count
               ? next->allreduce_c(BUFFERS(call), call->count, OPERATION(call), comm)
               : next->allreduce(BUFFERS(call), (int)call->count, OPERATION(call), comm);
}

static int forward_reduce(const wn_mpi_call_t *call)
{
    wn_handle_t comm = (wn_handle_t)call->comm;

    return call->is_large_count
               ? next->reduce_c(BUFFERS(call), call->count, OPERATION(call), call->root, comm)
               : next->reduce(BUFFERS(call), (int)call->count, OPERATION(call), call->root, comm);
}

static int forward_reduce_scatter(const wn_mpi_call_t *call)
{
    wn_handle_t comm = (wn_handle_t)call->comm;

    return call->is_large_count
               ? next->reduce_scatter_c(BUFFERS(call), call->counts, OPERATION(call), comm)
               : next->reduce_scatter(BUFFERS(call), call->counts, OPERATION(call), comm);
}

static int forward_reduce_scatter_block(const wn_mpi_call_t *call)
{
    wn_handle_t comm = (wn_handle_t)call->comm;
    int64_t count = call->block_count;

    return call->is_large_count
               ? next->reduce_scatter_block_c(BUFFERS(call), count, OPERATION(call), comm)
               : next->reduce_scatter_block(BUFFERS(call), (int)count, OPERATION(call), comm);
}

static int forward_iallreduce(const wn_mpi_call_t *call)
{
    wn_handle_t comm = (wn_handle_t)call->comm;

    return call->is_large_count ? next->iallreduce_c(BUFFERS(call), call->count, OPERATION(call),
                                                     comm, call->request)
                                : next->iallreduce(BUFFERS(call), (int)call->count, OPERATION(call),
                                                   comm, call->request);
}

static inline int enter(wn_mpi_call_t *call)
{
    return WN_UNLIKELY(wn_fortran_is_forwarding()) ? call->forward(call) : wn_select(call);
}

/* Describes the call of the enclosing function, with these further fields. */
#define CALL(...)                                                                                 \
    &(wn_mpi_call_t)                                                                              \
    {                                                                                             \
        .source = source, .target = target, .datatype = (MPI_Datatype)datatype, .op = (MPI_Op)op, \
        .comm = (MPI_Comm)comm, __VA_ARGS__                                                       \
    }

/* Defines the five entry points for one type of count. */
#define DEFINE_ENTRIES(suffix, count_t, is_large)                                                  \
    static int entry_allreduce##suffix WN_ALLREDUCE_PARAMETERS(count_t)                            \
    {                                                                                              \
        return enter(CALL(.kind = WN_SUM_ALLREDUCE, .count = count, .is_large_count = (is_large),  \
                          .forward = forward_allreduce));                                          \
    }                                                                                              \
    static int entry_reduce##suffix WN_REDUCE_PARAMETERS(count_t)                                  \
    {                                                                                              \
        return enter(CALL(.kind = WN_SUM_REDUCE, .count = count, .root = root,                     \
                          .is_large_count = (is_large), .forward = forward_reduce));               \
    }                                                                                              \
    static int entry_reduce_scatter##suffix WN_ALLREDUCE_PARAMETERS(const count_t *)               \
    {                                                                                              \
        return enter(CALL(.kind = WN_SUM_REDUCE_SCATTER, .counts = count, .has_counts = true,      \
                          .is_large_count = (is_large), .forward = forward_reduce_scatter));       \
    }                                                                                              \
    static int entry_reduce_scatter_block##suffix WN_ALLREDUCE_PARAMETERS(count_t)                 \
    {                                                                                              \
        return enter(CALL(.kind = WN_SUM_REDUCE_SCATTER, .block_count = count,                     \
                          .is_large_count = (is_large), .forward = forward_reduce_scatter_block)); \
    }                                                                                              \
    static int entry_iallreduce##suffix WN_IALLREDUCE_PARAMETERS(count_t)                          \
    {                                                                                              \
        return enter(CALL(.kind = WN_SUM_IALLREDUCE, .count = count, .request = request,           \
                          .is_large_count = (is_large), .forward = forward_iallreduce));           \
    }

DEFINE_ENTRIES(, int, false)
DEFINE_ENTRIES(_c, int64_t, true)

void wn_reductions_attach(wn_mpi_calls_t *own, const wn_mpi_calls_t *next_calls)
{
#define ATTACH(name, field, parameters, arguments) own->field = entry_##field;
    WN_MPI_REDUCTIONS(ATTACH)
#undef ATTACH
    next = next_calls;
}
