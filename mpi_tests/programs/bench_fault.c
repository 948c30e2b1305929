/* A preload whose MPI_Allreduce is wrong in the way that BENCH_FAULT names, to show that
 * winnow-bench's check notices. It takes sums of MPI_FLOAT only. */
#include "base/util.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool fault_is(const char *name)
{
    const char *fault = getenv("BENCH_FAULT");

    return fault != NULL && strcmp(fault, name) == 0;
}

static bool is_last_rank(MPI_Comm comm)
{
    int rank;
    int ranks;

    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &ranks);
    return rank == ranks - 1;
}

static void deliver(float *result, const float *sum, int count, MPI_Comm comm)
{
    static int calls;
    bool all_zero = fault_is("all-zero");
    bool skip_zeros = fault_is("zeros-unwritten");

    for (int i = 0; i < count; i++) {
        if (sum[i] != 0 || !skip_zeros) {
            result[i] = all_zero ? 0 : sum[i];
        }
    }
    if (++calls == 2 && fault_is("one-element") && is_last_rank(comm)) {
        result[count - 1] += 1;
    }
}

WN_EXPORT int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                            MPI_Op op, MPI_Comm comm)
{
    const void *input = sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf;
    float *sum = calloc((size_t)count, sizeof(*sum));
    int code;

    if (sum == NULL || datatype != MPI_FLOAT) {
        abort();
    }
    code = PMPI_Allreduce(input, sum, count, datatype, op, comm);
    deliver(recvbuf, sum, count, comm);
    free(sum);
    return code;
}
