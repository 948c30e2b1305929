/* Small helpers that belong to no layer. */
#ifndef WN_BASE_UTIL_H
#define WN_BASE_UTIL_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define WN_KIB ((size_t)1 << 10)
#define WN_MIB ((size_t)1 << 20)

#define WN_CACHE_LINE 64

#define WN_MICROSECOND UINT64_C(1000)
#define WN_MILLISECOND UINT64_C(1000000)
#define WN_SECOND      UINT64_C(1000000000)

#define WN_MIN(a, b)       ((a) < (b) ? (a) : (b))
#define WN_MAX(a, b)       ((a) > (b) ? (a) : (b))
#define WN_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define WN_LIKELY(condition)   __builtin_expect(!!(condition), 1)
#define WN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define WN_EXPORT              __attribute__((visibility("default")))
#define WN_UNUSED              __attribute__((unused))
#define WN_PRINTF(text, first) __attribute__((format(printf, text, first)))

static inline size_t wn_div_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit;
}

static inline size_t wn_round_up(size_t value, size_t unit)
{
    return wn_div_up(value, unit) * unit;
}

/* A part of nothing is 0. */
static inline double wn_ratio(uint64_t part, uint64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : 0;
}

/* How many of the first bytes of @text are UTF-8's byte order mark. */
static inline size_t wn_bom_size(const void *text, size_t size)
{
    static const uint8_t mark[] = {0xef, 0xbb, 0xbf};

    return size >= sizeof mark && memcmp(text, mark, sizeof mark) == 0 ? sizeof mark : 0;
}

static inline double wn_seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / WN_SECOND;
}

/* It saturates at some thirty years, so that the result can be added to a time. */
static inline uint64_t wn_nanoseconds(double seconds)
{
    return (uint64_t)(WN_MIN(seconds, 1e9) * WN_SECOND);
}

static inline struct timespec wn_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / WN_SECOND), (long)(nanoseconds % WN_SECOND)};
}

/* Nanoseconds on the monotonic clock. */
static inline uint64_t wn_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * WN_SECOND + (uint64_t)now.tv_nsec;
}

#endif
