#include "pmpi/async/iallreduce.h"

#include "pmpi/async/request.h"
#include "pmpi/async/shadow.h"
#include "pmpi/comm.h"
#include "pmpi/policy/dispatch.h"
#include "pmpi/policy/pass_on.h"
#include "pmpi/policy/threshold.h"
#include "pmpi/wait.h"

#include <stdlib.h>

typedef struct {
    wn_request_t super;
    const wn_runtime_t *runtime;
    const wn_datatype_t *element;
    wn_shadow_t *shadow;
    wn_mpi_call_t mpi_call;

    /* For a sum that is passed on from copies in host memory. */
    wn_host_copy_t stage;
    MPI_Request passed;
} pending_t;

static int forward_blocking(const wn_mpi_call_t *mpi_call)
{
    return wn_forward_in_parts(mpi_call, wn_datatype_find(mpi_call->datatype)->size, MPI_SUM);
}

static void run_sum(wn_task_t *task)
{
    pending_t *pending = (pending_t *)task;
    wn_mpi_call_t *mpi_call = &pending->mpi_call;

    mpi_call->comm = wn_shadow_comm(pending->shadow);
    mpi_call->kind = WN_SUM_ALLREDUCE;
    mpi_call->blocks = NULL;
    mpi_call->forward = forward_blocking;
    if (mpi_call->comm == MPI_COMM_NULL) {
        wn_error("cannot offload MPI_Iallreduce, as the MPI could not create a communicator for "
                 "it: take iallreduce out of WINNOW_COLLECTIVES");
        wn_request_complete(&pending->super, MPI_ERR_OTHER);
        return;
    }
    wn_request_complete(&pending->super, wn_dispatch(pending->runtime, mpi_call, pending->element));
}

/* The program may have freed its communicator by now. */
static void run_copy_back(wn_task_t *task)
{
    pending_t *pending = (pending_t *)task;
    bool is_done = wn_mpi_wait_request(&pending->passed, NULL, true) == WN_OK;

    pending->mpi_call.comm = MPI_COMM_SELF;
    wn_request_complete(&pending->super, wn_host_copy_out(&pending->stage, &pending->mpi_call,
                                                          is_done ? MPI_SUCCESS : MPI_ERR_OTHER));
}

static pending_t *pending_create(const wn_runtime_t *runtime, const wn_mpi_call_t *mpi_call,
                                 const wn_datatype_t *element, wn_shadow_t *shadow)
{
    pending_t *pending = shadow != NULL ? malloc(sizeof *pending) : NULL;

    if (pending != NULL) {
        *pending = (pending_t){
            .runtime = runtime, .element = element, .shadow = shadow, .mpi_call = *mpi_call};
    }
    if (pending == NULL || wn_request_start(&pending->super) != MPI_SUCCESS) {
        wn_error("no memory for the request of an MPI_Iallreduce");
        free(pending);
        return NULL;
    }
    *mpi_call->request = pending->super.handle;
    return pending;
}

/* Other ranks may have host buffers, and know nothing of ours. So the call still goes to the real
 * MPI now, and the thread only copies the result back. */
static int pass_on_staged(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                          const wn_datatype_t *element, wn_counter_t reason)
{
    pending_t *pending = pending_create(runtime, mpi_call, element, wn_shadow_get(mpi_call->comm));

    if (pending == NULL) {
        return wn_raise_status(mpi_call->comm, WN_ERR_NO_MEMORY);
    }

    MPI_Request *callers = mpi_call->request;
    mpi_call->request = &pending->passed;

    int error = wn_host_copy_in(&pending->stage, runtime, mpi_call, element);
    if (error != MPI_SUCCESS || (error = wn_pass_on(mpi_call, reason)) != MPI_SUCCESS) {
        wn_request_complete(&pending->super, wn_host_copy_out(&pending->stage, mpi_call, error));
        PMPI_Request_free(callers);
        return error;
    }
    pending->mpi_call = *mpi_call;
    pending->super.task.run = run_copy_back;
    wn_shadow_submit(pending->shadow, &pending->super.task);
    return MPI_SUCCESS;
}

static int pass_on(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                   const wn_datatype_t *element, wn_counter_t reason)
{
    wn_call_t call = wn_mpi_call_convert(mpi_call, element);

    return wn_call_is_on_gpu(&call) && !wn_mpi_knows_cuda()
               ? pass_on_staged(runtime, mpi_call, element, reason)
               : wn_pass_on(mpi_call, reason);
}

int wn_iallreduce(const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                  const wn_datatype_t *element)
{
    MPI_Comm comm = mpi_call->comm;

    if (mpi_call->request == NULL || comm == MPI_COMM_NULL) {
        return wn_pass_on(mpi_call, WN_PASSED_ARGUMENTS);
    }
    if (!wn_shadows_are_open()) {
        return wn_pass_on(mpi_call, WN_PASSED_THREADS);
    }
    if (!wn_comm_is_worth_serving(runtime, comm)) {
        return pass_on(runtime, mpi_call, element, WN_PASSED_COMMUNICATOR);
    }
    if (!wn_threshold_is_met(runtime, WN_SUM_IALLREDUCE, comm,
                             wn_mpi_call_bytes(mpi_call, element))) {
        return pass_on(runtime, mpi_call, element, WN_PASSED_SMALL);
    }

    wn_shadow_t *shadow = wn_shadow_get(comm);
    if (shadow != NULL && !wn_shadow_is_possible(shadow)) {
        return pass_on(runtime, mpi_call, element, WN_PASSED_COMMUNICATOR);
    }

    pending_t *pending = pending_create(runtime, mpi_call, element, shadow);
    if (pending == NULL) {
        return wn_raise_status(comm, WN_ERR_NO_MEMORY);
    }
    pending->super.task.run = run_sum;
    wn_shadow_start(shadow, comm);
    wn_shadow_submit(shadow, &pending->super.task);
    return MPI_SUCCESS;
}
