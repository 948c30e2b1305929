/* The running sum of one quad, with the codec's arithmetic: integers wrap, floats round to nearest
 * and keep denormals, halves are added as fp32 and rounded once, and a NaN is the canonical one. */
#ifndef WN_CUDA_TOTAL_CUH
#define WN_CUDA_TOTAL_CUH

#include "cuda/block.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

/* The running sums of two adjacent words. The caller must zero-initialise it. */
template <wn_type_t type> struct wn_pair_t {
    uint2 sum;

    __device__ void add(uint2 term)
    {
        sum = {add_word(sum.x, term.x), add_word(sum.y, term.y)};
    }

    __device__ uint2 finish() const
    {
        return sum;
    }

    static __device__ uint32_t add_word(uint32_t a, uint32_t b)
    {
        return type == WN_TYPE_INT8 ? __vadd4(a, b) : type == WN_TYPE_INT16 ? __vadd2(a, b) : a + b;
    }
};

template <> struct wn_pair_t<WN_TYPE_INT64> {
    uint64_t sum;

    __device__ void add(uint2 term)
    {
        sum += (uint64_t)term.y << 32 | term.x;
    }

    __device__ uint2 finish() const
    {
        return {(uint32_t)sum, (uint32_t)(sum >> 32)};
    }
};

template <> struct wn_pair_t<WN_TYPE_FLOAT32> {
    float2 sum;

    __device__ void add(uint2 term)
    {
        sum.x = __fadd_rn(sum.x, __uint_as_float(term.x));
        sum.y = __fadd_rn(sum.y, __uint_as_float(term.y));
    }

    __device__ uint2 finish() const
    {
        return {isnan(sum.x) ? 0x7fc00000 : __float_as_uint(sum.x),
                isnan(sum.y) ? 0x7fc00000 : __float_as_uint(sum.y)};
    }
};

template <> struct wn_pair_t<WN_TYPE_FLOAT64> {
    double sum;

    __device__ void add(uint2 term)
    {
        sum = __dadd_rn(sum, __hiloint2double(term.y, term.x));
    }

    __device__ uint2 finish() const
    {
        return isnan(sum) ? uint2{0, 0x7ff80000}
                          : uint2{(uint32_t)__double2loint(sum), (uint32_t)__double2hiint(sum)};
    }
};

template <bool is_bfloat16> struct wn_halves_t {
    float4 sum;

    __device__ void add(uint2 term)
    {
        sum = {__fadd_rn(sum.x, widen(term.x)), __fadd_rn(sum.y, widen(term.x >> 16)),
               __fadd_rn(sum.z, widen(term.y)), __fadd_rn(sum.w, widen(term.y >> 16))};
    }

    __device__ uint2 finish() const
    {
        return {narrow(sum.x) | narrow(sum.y) << 16, narrow(sum.z) | narrow(sum.w) << 16};
    }

    static __device__ float widen(uint32_t bits)
    {
        return is_bfloat16 ? __uint_as_float(bits << 16) : __half2float(__ushort_as_half(bits));
    }

    static __device__ uint32_t narrow(float value)
    {
        if (isnan(value)) {
            return is_bfloat16 ? 0x7fc0 : 0x7e00;
        }
        return is_bfloat16 ? __bfloat16_as_ushort(__float2bfloat16_rn(value))
                           : __half_as_ushort(__float2half_rn(value));
    }
};

template <> struct wn_pair_t<WN_TYPE_FLOAT16> : wn_halves_t<false> {
};

template <> struct wn_pair_t<WN_TYPE_BFLOAT16> : wn_halves_t<true> {
};

template <wn_type_t type> struct wn_total_t {
    wn_pair_t<type> low;
    wn_pair_t<type> high;

    __device__ void add(uint4 term)
    {
        low.add({term.x, term.y});
        high.add({term.z, term.w});
    }

    __device__ uint4 finish() const
    {
        uint2 first = low.finish();
        uint2 second = high.finish();

        return {first.x, first.y, second.x, second.y};
    }
};

#endif
