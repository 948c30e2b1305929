/* Puts the calling thread in the default floating-point mode for a while: round to nearest, keep
 * denormals, trap nothing. Writing the control register is slow, so it is left alone when it is
 * already right.
 *
 * Compilers do not know that arithmetic depends on the mode. Keep the arithmetic in a function that
 * is not inlined, and call that between wn_float_mode_enter() and wn_float_mode_leave(). */
#ifndef WN_CODEC_FLOAT_MODE_H
#define WN_CODEC_FLOAT_MODE_H

#include "base/util.h"

#include <stdbool.h>

#if defined(__x86_64__)

#include <xmmintrin.h>

typedef unsigned wn_float_mode_t;

static inline bool wn_float_mode_is_default(wn_float_mode_t mode)
{
    return (mode & ~(unsigned)_MM_EXCEPT_MASK) == _MM_MASK_MASK;
}

static inline void wn_float_mode_enter(wn_float_mode_t *saved)
{
    *saved = _mm_getcsr();
    if (WN_UNLIKELY(!wn_float_mode_is_default(*saved))) {
        _mm_setcsr(_MM_MASK_MASK);
    }
}

static inline void wn_float_mode_leave(const wn_float_mode_t *saved)
{
    if (WN_UNLIKELY(!wn_float_mode_is_default(*saved))) {
        _mm_setcsr(*saved);
    }
}

#elif defined(__aarch64__)

typedef uint64_t wn_float_mode_t;

static inline void wn_float_mode_enter(wn_float_mode_t *saved)
{
    __asm__ volatile("mrs %0, fpcr" : "=r"(*saved));
    if (WN_UNLIKELY(*saved != 0)) {
        __asm__ volatile("msr fpcr, xzr" : : : "memory");
    }
}

static inline void wn_float_mode_leave(const wn_float_mode_t *saved)
{
    if (WN_UNLIKELY(*saved != 0)) {
        __asm__ volatile("msr fpcr, %0" : : "r"(*saved) : "memory");
    }
}

#else

#include <fenv.h>

/* Standard C cannot see a flush-to-zero mode, so here the mode is always set. */
typedef fenv_t wn_float_mode_t;

static inline void wn_float_mode_enter(wn_float_mode_t *saved)
{
    fegetenv(saved);
    fesetenv(FE_DFL_ENV);
}

static inline void wn_float_mode_leave(const wn_float_mode_t *saved)
{
    fesetenv(saved);
}

#endif

#endif
