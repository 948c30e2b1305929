/*
 * A buffer that shows any access beyond it:
 *
 *     | no access | filler ... | data | slack | no access |
 *
 * With no slack, even a read past the end faults. Odd slack makes the data unaligned.
 */
#ifndef WN_TEST_FENCE_H
#define WN_TEST_FENCE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    unsigned char *data; /* starts dirty */
    size_t size;
    unsigned char *pages; /* the accessible ones */
    size_t pages_size;
} fence_t;

fence_t fence_create(size_t size, size_t slack);
void fence_destroy(fence_t *fence);

/* Makes the whole buffer read-only. */
void fence_freeze(fence_t *fence);

/* Makes read-only each page that holds only zeros, and returns how many there are. */
size_t fence_freeze_zeros(fence_t *fence);

/* Whether the bytes around the data are as they were. */
bool fence_is_intact(const fence_t *fence);

#endif
