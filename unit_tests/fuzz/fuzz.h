/* What the libFuzzer targets share: reading an input packed chunk by packed chunk, and writing
 * seeds. */
#ifndef WN_UNIT_FUZZ_H
#define WN_UNIT_FUZZ_H

#include "base/util.h"

#include <stdint.h>
#include <stdio.h>

#define fuzz_require(condition) ((condition) ? (void)0 : __builtin_trap())

typedef struct {
    const uint8_t *next;
    size_t left;
} fuzz_input_t;

/* Each target defines these two. The first runs at the start if FUZZ_SEEDS names a directory. */
void fuzz_write_seeds(void);
void fuzz_try(fuzz_input_t input);

/* A new seed, for the caller to close. */
FILE *fuzz_seed(void);

/* Numbers are little-endian. Past its end, an input reads as zeros. */
void fuzz_put(FILE *seed, uint64_t number, size_t width);
uint64_t fuzz_number(fuzz_input_t *input, size_t width);
void fuzz_read(fuzz_input_t *input, void *bytes, size_t size);

/* In memory of just that size, so that an overrun shows. The caller frees it. */
void *fuzz_take(fuzz_input_t *input, size_t size);

#endif
