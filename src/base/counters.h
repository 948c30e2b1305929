/* What this process has done, over all its communicators and threads. */
#ifndef WN_BASE_COUNTERS_H
#define WN_BASE_COUNTERS_H

#include <stdatomic.h>
#include <stdint.h>

typedef enum {
    /* Calls passed on to the real MPI, by reason. */
    WN_PASSED_DISABLED,
    WN_PASSED_OP,
    WN_PASSED_DATATYPE,
    WN_PASSED_COMMUNICATOR,
    WN_PASSED_ARGUMENTS,
    WN_PASSED_SMALL,
    WN_PASSED_FALLBACK,
    WN_PASSED_COUNT,

    /* The rest are of offloaded calls. */
    WN_CALLS_OFFLOADED = WN_PASSED_COUNT,
    WN_BYTES_REDUCED,
    WN_BYTES_LIVE,
    WN_BYTES_HELPED,
    WN_BYTES_SENT,
    WN_BYTES_DENSE_RING,
    WN_NANOSECONDS,
    WN_COUNTER_COUNT
} wn_counter_t;

extern atomic_uint_least64_t wn_counters[WN_COUNTER_COUNT];

static inline void wn_counter_add(wn_counter_t counter, uint64_t amount)
{
    atomic_fetch_add_explicit(&wn_counters[counter], amount, memory_order_relaxed);
}

static inline uint64_t wn_counter_read(wn_counter_t counter)
{
    return atomic_load_explicit(&wn_counters[counter], memory_order_relaxed);
}

uint64_t wn_counters_calls_passed(void);

#endif
