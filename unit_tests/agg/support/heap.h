/* Counts a program's allocations, and makes one fail. Link it with $(agg_wrap_allocations). */
#ifndef WN_UNIT_AGG_SUPPORT_HEAP_H
#define WN_UNIT_AGG_SUPPORT_HEAP_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t allocated;  /* bytes, with no regard to free() */
    unsigned failures; /* so far */

    /* For the test to set. */
    long fails_in;      /* this allocation from now fails, counting from 1; 0 for none */
    bool spares_calloc; /* which is all that the network and the cluster use */
} sim_heap_t;

extern sim_heap_t sim_heap;

#endif
