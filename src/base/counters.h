/* What this process has done, over all its communicators and threads. */
#ifndef WN_BASE_COUNTERS_H
#define WN_BASE_COUNTERS_H

#include "base/serial.h"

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
    WN_PASSED_OBSERVED,
    WN_PASSED_DENSE,
    WN_PASSED_GPU_RUNTIME,
    WN_PASSED_THREADS,
    WN_PASSED_NCCL,
    WN_PASSED_COUNT,

    /* The remaining counters describe offloaded calls, or in observe mode those that would be
     * offloaded. */
    WN_CALLS_OFFLOADED = WN_PASSED_COUNT,
    WN_CALLS_WOULD_OFFLOAD,
    WN_CALLS_AGGREGATED,
    WN_CALLS_RECOVERED,
    WN_CALLS_ON_DEVICE,
    WN_CALLS_IPC,
    WN_CALLS_STAGED, /* these are passed on */
    WN_BYTES_REDUCED,
    WN_BYTES_LIVE,
    WN_BYTES_HELPED,
    WN_BYTES_DROPPED,
    WN_BYTES_SAVED,
    WN_BYTES_SENT,
    WN_BYTES_GPUDIRECT,
    WN_BYTES_DENSE_RING,
    WN_NANOSECONDS,

    WN_NANOSECONDS_IN_SUMS, /* whoever has made them; counted only for a report */
    WN_COUNTER_COUNT
} wn_counter_t;

extern atomic_uint_least64_t wn_counters[WN_COUNTER_COUNT];

static inline void wn_count(atomic_uint_least64_t *count, uint64_t amount)
{
    if (wn_is_serial) {
        atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + amount,
                              memory_order_relaxed);
    } else {
        atomic_fetch_add_explicit(count, amount, memory_order_relaxed);
    }
}

static inline void wn_counter_add(wn_counter_t counter, uint64_t amount)
{
    wn_count(&wn_counters[counter], amount);
}

static inline uint64_t wn_counter_read(wn_counter_t counter)
{
    return atomic_load_explicit(&wn_counters[counter], memory_order_relaxed);
}

uint64_t wn_counters_calls_passed(void);

/* For a counter below WN_PASSED_COUNT: its key in reports, and its meaning. */
const char *wn_reason_name(wn_counter_t reason);
const char *wn_reason_text(wn_counter_t reason);

/* One sum, as one rank saw it. */
typedef struct {
    uint64_t bytes;
    uint64_t live_bytes;
    uint64_t sent_bytes;
    int ranks;
    bool is_allreduce; /* for which a ring goes round twice */
} wn_sum_t;

/* Class i has the sums of more than half of 2^i bytes, up to 2^i. */
enum { WN_SIZE_CLASSES = 64 };

typedef struct {
    atomic_uint_least64_t calls;
    atomic_uint_least64_t bytes;
    atomic_uint_least64_t live_bytes;
} wn_size_class_t;

extern wn_size_class_t wn_size_classes[WN_SIZE_CLASSES];

static inline int wn_size_class_of(uint64_t bytes)
{
    return bytes > 1 ? WN_SIZE_CLASSES - __builtin_clzll(bytes - 1) : 0;
}

/* The first counts @sum in its size class. The second also adds it to the byte counters. */
void wn_counters_add_size(const wn_sum_t *sum);
void wn_counters_add_sum(const wn_sum_t *sum);

#endif
