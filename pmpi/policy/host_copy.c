#include "pmpi/policy/host_copy.h"

#include "base/counters.h"
#include "cuda/load.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static bool knows_cuda;

/* Open MPI 4 answers with how it was built, even if its parameter has switched CUDA off. */
static void ask_mpi(void)
{
    int (*query)(void) = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    const bool *is_on = dlsym(RTLD_DEFAULT, "opal_cuda_support");

    knows_cuda = query != NULL && query() != 0 && (is_on == NULL || *is_on);
}

bool wn_mpi_knows_cuda(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, ask_mpi);
    return knows_cuda;
}

static wn_status_t stage_copy(const wn_host_copy_t *stage, wn_location_t location, void *target,
                              const void *source)
{
    wn_gpu_pool_t *pool = &stage->runtime->context->gpus;
    wn_gpu_context_t *gpu;
    wn_status_t status = wn_gpu_context_acquire(pool, location, &gpu);

    if (status != WN_OK) {
        return status;
    }
    gpu->device->ops->copy(gpu->device, target, source, stage->bytes);
    return wn_gpu_context_release(pool, gpu);
}

static wn_status_t stage_buffer(const wn_host_copy_t *stage, wn_host_copy_buffer_t *staged,
                                bool is_input)
{
    staged->location = wn_cuda_locate(staged->address);
    if (!staged->location.is_on_device) {
        return WN_OK;
    }
    if ((staged->copy = malloc(stage->bytes)) == NULL) {
        wn_error("no memory for a host copy of %zu bytes on a GPU", stage->bytes);
        return WN_ERR_NO_MEMORY;
    }
    return is_input ? stage_copy(stage, staged->location, staged->copy, staged->address) : WN_OK;
}

int wn_host_copy_in(wn_host_copy_t *stage, const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                    size_t bytes)
{
    bool is_in_place = mpi_call->source == MPI_IN_PLACE || mpi_call->source == mpi_call->target;

    *stage = (wn_host_copy_t){
        runtime, bytes, {.address = (void *)mpi_call->source}, {.address = mpi_call->target}};
    if (bytes == 0) {
        return MPI_SUCCESS;
    }

    wn_status_t status = stage_buffer(stage, &stage->target, is_in_place);
    if (status == WN_OK && !is_in_place) {
        status = stage_buffer(stage, &stage->source, true);
    }
    if (status != WN_OK) {
        return wn_raise_status(mpi_call->comm, status);
    }
    if (stage->target.copy != NULL) {
        mpi_call->source =
            mpi_call->source == mpi_call->target ? stage->target.copy : mpi_call->source;
        mpi_call->target = stage->target.copy;
    }
    if (stage->source.copy != NULL) {
        mpi_call->source = stage->source.copy;
    }
    mpi_call->is_staged = stage->source.copy != NULL || stage->target.copy != NULL;
    return MPI_SUCCESS;
}

int wn_host_copy_out(wn_host_copy_t *stage, const wn_mpi_call_t *mpi_call, int error)
{
    const wn_host_copy_buffer_t *target = &stage->target;
    wn_status_t status = WN_OK;

    if (error == MPI_SUCCESS && target->copy != NULL) {
        status = stage_copy(stage, target->location, target->address, target->copy);
    }
    if (error == MPI_SUCCESS && mpi_call->is_staged) {
        wn_counter_add(WN_CALLS_STAGED, 1);
    }
    free(stage->source.copy);
    free(stage->target.copy);
    return status == WN_OK ? error : wn_raise_status(mpi_call->comm, status);
}
