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

static wn_status_t gpu_copy(const wn_runtime_t *runtime, wn_location_t location, void *target,
                            const void *source, size_t bytes)
{
    wn_gpu_pool_t *pool = &runtime->context->gpus;
    wn_gpu_context_t *gpu;
    wn_status_t status = wn_gpu_context_acquire(pool, location, NULL, &gpu);

    if (status != WN_OK) {
        return status;
    }
    gpu->device->ops->copy(gpu->device, target, source, bytes);
    return wn_gpu_context_release(pool, gpu);
}

wn_status_t wn_move_block(const wn_runtime_t *runtime, void *buffer, const void *block,
                          size_t bytes)
{
    wn_location_t location = wn_cuda_is_loaded() ? wn_cuda_locate(buffer) : (wn_location_t){0};

    if (block == buffer || bytes == 0) {
        return WN_OK;
    }
    if (location.is_on_device) {
        return gpu_copy(runtime, location, buffer, block, bytes);
    }
    memmove(buffer, block, bytes);
    return WN_OK;
}

static wn_status_t stage_buffer(const wn_host_copy_t *stage, wn_host_copy_buffer_t *staged,
                                bool is_input)
{
    size_t bytes = is_input ? stage->input_bytes : stage->result_bytes;

    if (bytes == 0 || !(staged->location = wn_cuda_locate(staged->address)).is_on_device) {
        return WN_OK;
    }
    if ((staged->copy = malloc(bytes)) == NULL) {
        wn_error("no memory for a host copy of %zu bytes on a GPU", bytes);
        return WN_ERR_NO_MEMORY;
    }
    return is_input
               ? gpu_copy(stage->runtime, staged->location, staged->copy, staged->address, bytes)
               : WN_OK;
}

int wn_host_copy_in(wn_host_copy_t *stage, const wn_runtime_t *runtime, wn_mpi_call_t *mpi_call,
                    const wn_datatype_t *element)
{
    bool is_in_place = wn_mpi_call_is_in_place(mpi_call);
    wn_call_t call = wn_mpi_call_convert(mpi_call, element);
    wn_range_t block = wn_call_block(&call);

    *stage = (wn_host_copy_t){.runtime = runtime,
                              .input_bytes = wn_call_bytes(&call),
                              .result_bytes = block.end - block.start,
                              .source.address = (void *)mpi_call->source,
                              .target.address = mpi_call->target};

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

void wn_host_copy_cleanup(wn_host_copy_t *stage)
{
    free(stage->source.copy);
    free(stage->target.copy);
}

int wn_host_copy_out(wn_host_copy_t *stage, const wn_mpi_call_t *mpi_call, int error)
{
    const wn_host_copy_buffer_t *target = &stage->target;
    wn_status_t status = WN_OK;

    if (error == MPI_SUCCESS && target->copy != NULL && stage->result_bytes > 0) {
        status = gpu_copy(stage->runtime, target->location, target->address, target->copy,
                          stage->result_bytes);
    }
    if (error == MPI_SUCCESS && mpi_call->is_staged) {
        wn_counter_add(WN_CALLS_STAGED, 1);
    }
    wn_host_copy_cleanup(stage);
    return status == WN_OK ? error : wn_raise_status(mpi_call->comm, status);
}
