/* Memory and random numbers for code that also runs outside Check. */
#ifndef WN_UNIT_AGG_SUPPORT_SUPPORT_H
#define WN_UNIT_AGG_SUPPORT_SUPPORT_H

#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Gives back @memory, or aborts if there is none. */
static inline void *sim_need(void *memory)
{
    if (memory == NULL) {
        fputs("the simulation is out of memory\n", stderr);
        abort();
    }
    return memory;
}

/* For a step of setting up that has no reason to fail. */
static inline void sim_must(wn_status_t status)
{
    if (status != WN_OK) {
        fprintf(stderr, "cannot set up the simulation: %s\n", wn_status_string(status));
        abort();
    }
}

static inline void *sim_zeros(size_t count, size_t size)
{
    return sim_need(calloc(count > 0 ? count : 1, size));
}

/* A number in [0, bound), for a bound of up to 2^32, from a linear congruential generator. */
static inline uint32_t sim_below(uint64_t *state, uint64_t bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 32) * bound >> 32);
}

static inline bool sim_one_in(uint64_t *state, uint64_t odds)
{
    return sim_below(state, odds) == 0;
}

static inline uint64_t sim_bits(uint64_t *state)
{
    uint64_t high = sim_below(state, UINT64_C(1) << 32);

    return high << 32 | sim_below(state, UINT64_C(1) << 32);
}

#endif
