/* Repeatable random numbers that need no state. They are not for secrets. */
#ifndef WN_BASE_RANDOM_H
#define WN_BASE_RANDOM_H

#include <stdint.h>

/* Number @index of the SplitMix64 stream that starts at @key. For one index, no two keys give the
 * same number. */
static inline uint64_t wn_random_at(uint64_t key, uint64_t index)
{
    uint64_t bits = key + (index + 1) * UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

#endif
