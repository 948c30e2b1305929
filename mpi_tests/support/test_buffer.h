/*
 * A buffer that shows any access beyond it:
 *
 *     | no access | filler ... | data | slack | no access |
 *
 * With no slack, even a read past the end faults. Odd slack makes the data unaligned.
 */
#ifndef WN_TEST_BUFFER_H
#define WN_TEST_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    unsigned char *data; /* starts dirty */
    size_t size;
    unsigned char *pages; /* the accessible ones */
    size_t pages_size;
} test_buffer_t;

test_buffer_t test_buffer_create(size_t size, size_t slack);
void test_buffer_destroy(test_buffer_t *buffer);

/* Makes the whole buffer read-only. */
void test_buffer_freeze(test_buffer_t *buffer);

/* Makes read-only each page that holds only zeros, and returns how many there are. */
size_t test_buffer_freeze_zeros(test_buffer_t *buffer);

/* Whether the bytes around the data are as they were. */
bool test_buffer_is_intact(const test_buffer_t *buffer);

#endif
