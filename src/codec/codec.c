/* Chooses among the kernel sets. This file is built with no instruction set's flags, so it runs
 * anywhere. */
#include "codec/codec.h"

#include "base/util.h"

#include <string.h>

/* kernels.c defines one of these for each instruction set that it is built for. */
extern const wn_codec_t wn_codec_avx512_kernels;
extern const wn_codec_t wn_codec_avx2_kernels;
extern const wn_codec_t wn_codec_neon_kernels;
extern const wn_codec_t wn_codec_portable_kernels;

_Static_assert(WN_CHUNK_PAGES == 8, "a word for each page");
const wn_lines_t wn_lines_all = {{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                  UINT64_MAX, UINT64_MAX, UINT64_MAX}};
const wn_lines_t wn_lines_none;

#ifdef HAVE_AVX2
#include <cpuid.h>

/* Some compilers' __builtin_cpu_supports() does not know F16C. */
static bool has_f16c(void)
{
    unsigned unused;
    unsigned features = 0;

    return __get_cpuid(1, &unused, &unused, &features, &unused) && (features & bit_F16C);
}

/* PREFETCHW needs no test: an AVX2 processor that lacks it executes it as a no-op. */
static bool runs_avx2(void)
{
    /* A preloaded library can be called before the compiler's own constructor has run. */
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt") && has_f16c();
}
#endif

#ifdef HAVE_AVX512
static bool runs_avx512(void)
{
    return runs_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#endif

static bool runs_always(void)
{
    return true;
}

static const struct {
    const wn_codec_t *codec;
    bool (*runs)(void);
} built[] = {
#ifdef HAVE_AVX512
    {&wn_codec_avx512_kernels, runs_avx512},
#endif
#ifdef HAVE_AVX2
    {&wn_codec_avx2_kernels, runs_avx2},
#endif
#ifdef HAVE_NEON
    {&wn_codec_neon_kernels, runs_always},
#endif
    {&wn_codec_portable_kernels, runs_always},
};

const wn_codec_t *wn_codec_at(unsigned index)
{
    for (size_t i = 0; i < WN_COUNT_OF(built); i++) {
        if (built[i].runs() && index-- == 0) {
            return built[i].codec;
        }
    }
    return NULL;
}

const wn_codec_t *wn_codec_named(const char *name)
{
    for (size_t i = 0; i < WN_COUNT_OF(built); i++) {
        if (strcmp(built[i].codec->name, name) == 0 && built[i].runs()) {
            return built[i].codec;
        }
    }
    return NULL;
}
