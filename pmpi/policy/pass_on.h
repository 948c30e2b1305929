/* Gives a call to the real MPI, and counts it. All return an MPI error code. */
#ifndef WN_PMPI_POLICY_PASS_ON_H
#define WN_PMPI_POLICY_PASS_ON_H

#include "base/counters.h"
#include "base/trace.h"
#include "cuda/load.h"
#include "pmpi/policy/host_copy.h"

/* These two are the slow paths of the next. */
int wn_pass_on_traced(const wn_mpi_call_t *mpi_call, wn_counter_t reason);
int wn_pass_on_staged(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                      const wn_datatype_t *element, wn_counter_t reason);

static inline int wn_pass_on(const wn_mpi_call_t *mpi_call, wn_counter_t reason)
{
    wn_counter_add(reason, 1);
    return wn_trace_is_on() ? wn_pass_on_traced(mpi_call, reason) : mpi_call->forward(mpi_call);
}

/* For a blocking sum. A program that has Winnow may sum device buffers of any size, whatever its
 * MPI can do. */
static inline int wn_pass_on_sum(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                                 const wn_datatype_t *element, wn_counter_t reason)
{
    return wn_cuda_is_loaded() && !wn_mpi_knows_cuda()
               ? wn_pass_on_staged(runtime, mpi_call, element, reason)
               : wn_pass_on(mpi_call, reason);
}

/* Makes an allreduce of any count with @op, on elements of @size bytes. It counts nothing. */
int wn_forward_in_parts(const wn_mpi_call_t *mpi_call, size_t size, MPI_Op op);

#endif
