/* What every unit test program shares: its main(), and seeded random numbers. */
#ifndef WN_UNIT_H
#define WN_UNIT_H

#include <check.h>
#include <stdint.h>

/* Each program defines this. */
Suite *unit_suite(void);

/* Adds a case to @suite, with a timeout that allows for sanitizers and emulators. */
TCase *unit_case(Suite *suite, const char *name);

/* The next number of the sequence that began with the seed in @state. */
uint64_t unit_random(uint64_t *state);

/* A number in [0, bound). */
static inline uint64_t unit_below(uint64_t *state, uint64_t bound)
{
    return unit_random(state) % bound;
}

#endif
