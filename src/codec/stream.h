/* Non-temporal stores, which bypass the caches. An ordinary store to a line that another core has
 * read must first regain ownership of the line, which is slow if the two cores share no cache. */
#ifndef WN_CODEC_STREAM_H
#define WN_CODEC_STREAM_H

#include "codec/line.h"

enum { WN_STREAM_ALIGNMENT = 16 };

#ifdef __SSE2__
#include <emmintrin.h>
#include <string.h>

WN_INLINE void wn_line_stream(void *target, wn_line_t line)
{
    __m128i parts[WN_LINE_BYTES / sizeof(__m128i)];

    memcpy(parts, &line, sizeof parts);
    WN_UNROLLED
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        _mm_stream_si128((__m128i *)target + i, parts[i]);
    }
}

/* Orders the non-temporal stores. Without it a later store, even a release, could be seen first. */
WN_INLINE void wn_stream_finish(void)
{
    _mm_sfence();
}
#else
WN_INLINE void wn_line_stream(void *target, wn_line_t line)
{
    wn_line_store(target, line);
}

WN_INLINE void wn_stream_finish(void)
{
}
#endif

#endif
