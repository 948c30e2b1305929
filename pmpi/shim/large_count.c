#include "pmpi/shim/large_count.h"

#include "base/log.h"

#include <dlfcn.h>
#include <stdlib.h>

/* The same in Open MPI and MPICH. */
enum { ERR_COUNT = 2 };

static const wn_mpi_calls_t *plain;

static bool fits(int64_t count)
{
    if (count != (int)count) {
        wn_error(
            "this MPI has no large-count functions, and %lld is too large a count for the others",
            (long long)count);
    }
    return count == (int)count;
}

static int allreduce_c WN_ALLREDUCE_PARAMETERS(int64_t)
{
    return fits(count) ? plain->allreduce(source, target, (int)count, datatype, op, comm)
                       : ERR_COUNT;
}

static int reduce_c WN_REDUCE_PARAMETERS(int64_t)
{
    return fits(count) ? plain->reduce(source, target, (int)count, datatype, op, root, comm)
                       : ERR_COUNT;
}

static int reduce_scatter_c WN_ALLREDUCE_PARAMETERS(const int64_t *)
{
    int (*comm_size)(wn_handle_t, int *) = dlsym(RTLD_DEFAULT, "PMPI_Comm_size");
    int ranks = 0;
    int error = comm_size(comm, &ranks);
    int *counts = calloc(ranks + 1, sizeof *counts);

    error = counts != NULL ? error : ERR_COUNT;
    for (int rank = 0; rank < ranks && error == 0; rank++) {
        counts[rank] = (int)count[rank];
        error = fits(count[rank]) ? 0 : ERR_COUNT;
    }
    if (error == 0) {
        error = plain->reduce_scatter(source, target, counts, datatype, op, comm);
    }
    free(counts);
    return error;
}

static int reduce_scatter_block_c WN_ALLREDUCE_PARAMETERS(int64_t)
{
    return fits(count) ? plain->reduce_scatter_block(source, target, (int)count, datatype, op, comm)
                       : ERR_COUNT;
}

static int iallreduce_c WN_IALLREDUCE_PARAMETERS(int64_t)
{
    return fits(count) ? plain->iallreduce(source, target, (int)count, datatype, op, comm, request)
                       : ERR_COUNT;
}

void wn_large_count_supply(wn_mpi_calls_t *calls)
{
#define SUPPLY(field) calls->field = calls->field != NULL ? calls->field : (field)
    SUPPLY(allreduce_c);
    SUPPLY(reduce_c);
    SUPPLY(reduce_scatter_c);
    SUPPLY(reduce_scatter_block_c);
    SUPPLY(iallreduce_c);
#undef SUPPLY
    plain = calls;
}
