/* The element types that Winnow adds. Signed and unsigned integers wrap alike, so they share a
 * type, and a complex number is two reals. The values are part of the wire format. */
#ifndef WN_CODEC_TYPE_H
#define WN_CODEC_TYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    WN_TYPE_INT8,
    WN_TYPE_INT16,
    WN_TYPE_INT32,
    WN_TYPE_INT64,
    WN_TYPE_FLOAT32,
    WN_TYPE_FLOAT64,
    WN_TYPE_FLOAT16,
    WN_TYPE_BFLOAT16,
    WN_TYPE_COUNT
} wn_type_t;

static inline bool wn_type_is_half(wn_type_t type)
{
    return type == WN_TYPE_FLOAT16 || type == WN_TYPE_BFLOAT16;
}

static inline bool wn_type_is_float(wn_type_t type)
{
    return type == WN_TYPE_FLOAT32 || type == WN_TYPE_FLOAT64 || wn_type_is_half(type);
}

/* Returns the bits of the largest finite float of @type that is at most @magnitude, or 0 if @type
 * is an integer. */
uint64_t wn_type_floor(wn_type_t type, double magnitude);

static inline size_t wn_type_size(wn_type_t type)
{
    static const uint8_t sizes[WN_TYPE_COUNT] = {
        [WN_TYPE_INT8] = 1,    [WN_TYPE_INT16] = 2,   [WN_TYPE_INT32] = 4,   [WN_TYPE_INT64] = 8,
        [WN_TYPE_FLOAT32] = 4, [WN_TYPE_FLOAT64] = 8, [WN_TYPE_FLOAT16] = 2, [WN_TYPE_BFLOAT16] = 2,
    };

    return sizes[type];
}

const char *wn_type_name(wn_type_t type);

#endif
