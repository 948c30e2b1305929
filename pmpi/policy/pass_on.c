#include "pmpi/policy/pass_on.h"

int wn_pass_on_traced(const wn_mpi_call_t *mpi_call, wn_counter_t reason)
{
    uint64_t start = wn_now();
    int error = mpi_call->forward(mpi_call);

    wn_trace("passed on", start, wn_now(), "{ss sI}", "reason", wn_reason_name(reason), "count",
             mpi_call->count);
    return error;
}

int wn_pass_on_staged(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                      const wn_datatype_t *element, wn_counter_t reason)
{
    wn_host_copy_t stage;
    int error = wn_host_copy_in(&stage, runtime, mpi_call, element);

    return wn_host_copy_out(&stage, mpi_call,
                            error == MPI_SUCCESS ? wn_pass_on(mpi_call, reason) : error);
}

int wn_forward_in_parts(const wn_mpi_call_t *mpi_call, size_t size, MPI_Op op)
{
    const int64_t most = INT64_C(1) << 30;
    int64_t done = 0;
    int error;

    do {
        const void *source = mpi_call->source == MPI_IN_PLACE
                                 ? MPI_IN_PLACE
                                 : (const char *)mpi_call->source + done * size;

        error = PMPI_Allreduce(source, (char *)mpi_call->target + done * size,
                               (int)WN_MIN(mpi_call->count - done, most), mpi_call->datatype, op,
                               mpi_call->comm);
        done += most;
    } while (error == MPI_SUCCESS && done < mpi_call->count);
    return error;
}
