/* The kernel sources are built once for each instruction set. This header says which set a build
 * is for, and gives its kernels names of their own. codec.h says what each kernel does.
 *
 * A new instruction set needs a branch here, a header in isa/, and a row in codec.c. */
#ifndef WN_CODEC_KERNELS_H
#define WN_CODEC_KERNELS_H

#include "codec/codec.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Winnow needs a little-endian processor"
#endif

#if defined(WN_BUILD_AVX512)
#define WN_ISA_NAME     "avx512"
#define WN_ISA_HEADER   "codec/isa/avx512.h"
#define WN_VECTOR_BYTES 64
#define WN_KERNEL(verb) wn_codec_avx512_##verb
#elif defined(WN_BUILD_AVX2)
#define WN_ISA_NAME     "avx2"
#define WN_ISA_HEADER   "codec/isa/avx2.h"
#define WN_VECTOR_BYTES 32
#define WN_KERNEL(verb) wn_codec_avx2_##verb
#elif defined(WN_BUILD_NEON)
#define WN_ISA_NAME     "neon"
#define WN_ISA_HEADER   "codec/isa/neon.h"
#define WN_VECTOR_BYTES 16
#define WN_KERNEL(verb) wn_codec_neon_##verb
#else
#define WN_ISA_NAME     "portable"
#define WN_ISA_HEADER   "codec/isa/portable.h"
#define WN_VECTOR_BYTES 16
#define WN_KERNEL(verb) wn_codec_portable_##verb
#endif

/* A kernel switches on the element type once, and passes it down as a constant. Inlining then
 * folds away every later test of it. */
#ifdef WN_SANITIZED /* instrumenting every inlined copy would triple the time to build */
#define WN_INLINE static inline
#else
#define WN_INLINE static inline __attribute__((always_inline))
#endif

void WN_KERNEL(scan)(wn_type_t type, const void *source, unsigned lines, wn_scan_t *scan);
wn_packed_t WN_KERNEL(measure)(const wn_scan_t *scan, unsigned lines);
void WN_KERNEL(pack)(wn_type_t type, const void *source, unsigned lines, const wn_scan_t *scan,
                     const wn_packed_t *packed, void *body);
void WN_KERNEL(pack_shared)(wn_type_t type, const void *source, unsigned lines,
                            const wn_scan_t *scan, const wn_packed_t *packed, void *body,
                            bool is_non_temporal);
bool WN_KERNEL(check)(const wn_packed_t *packed, unsigned lines);
void WN_KERNEL(sum)(wn_type_t type, const wn_packed_t *operands, unsigned count, unsigned lines,
                    void *target, const wn_lines_t *to_clear, wn_scan_t *scan);
void WN_KERNEL(sum_dense)(wn_type_t type, const void *const *sources, unsigned count, size_t bytes,
                          void *target, bool spares_zeros);
void WN_KERNEL(unpack)(const wn_packed_t *packed, unsigned lines, void *target,
                       const wn_lines_t *to_clear);
uint32_t WN_KERNEL(drop)(wn_type_t type, const void *source, uint64_t limit, wn_scan_t *scan);
size_t WN_KERNEL(compress)(wn_type_t type, const void *source, size_t size, void *target,
                           size_t room);
bool WN_KERNEL(decompress)(wn_type_t type, const void *source, size_t compressed, void *target,
                           size_t size);

/* A fast path of sum(), for a sum in place whose operands all have scattered values. If those
 * conditions do not hold, it writes nothing and returns false. */
bool WN_KERNEL(sum_scattered)(wn_type_t type, const wn_packed_t *operands, unsigned count,
                              unsigned lines, void *target, const wn_lines_t *to_clear,
                              wn_scan_t *scan);

/* Clears the lines of @target that are in @to_clear but not in @live. */
void WN_KERNEL(clear)(void *target, unsigned lines, const wn_lines_t *to_clear,
                      const wn_lines_t *live);

#endif
