/* The kernels' entry points, which module.c finds by name. */
#include "cuda/add.cuh"
#include "cuda/pack.cuh"

#define WN_KERNEL extern "C" __global__ __launch_bounds__(WN_JOB_THREADS) void

WN_KERNEL wn_pack(const __grid_constant__ wn_pack_job_t job)
{
    wn_pack_chunk(job);
}

#define WN_ADD_KERNEL(name, type)                                     \
    WN_KERNEL wn_add_##name(const __grid_constant__ wn_add_job_t job) \
    {                                                                 \
        wn_add_chunk<type>(job);                                      \
    }

WN_ADD_KERNEL(int8, WN_TYPE_INT8)
WN_ADD_KERNEL(int16, WN_TYPE_INT16)
WN_ADD_KERNEL(int32, WN_TYPE_INT32)
WN_ADD_KERNEL(int64, WN_TYPE_INT64)
WN_ADD_KERNEL(float32, WN_TYPE_FLOAT32)
WN_ADD_KERNEL(float64, WN_TYPE_FLOAT64)
WN_ADD_KERNEL(float16, WN_TYPE_FLOAT16)
WN_ADD_KERNEL(bfloat16, WN_TYPE_BFLOAT16)
