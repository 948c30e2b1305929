#include "unit_tests/agg/support/heap.h"

#include <malloc.h>

sim_heap_t sim_heap;

static bool heap_refuses(void)
{
    bool refuses = sim_heap.fails_in > 0 && --sim_heap.fails_in == 0;

    sim_heap.failures += refuses;
    return refuses;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAP(name, parameters, arguments, replaced, is_spared) \
    void *__real_##name parameters;                            \
    void *__wrap_##name parameters;                            \
    void *__wrap_##name parameters                             \
    {                                                          \
        if (!(is_spared) && heap_refuses()) {                  \
            return NULL;                                       \
        }                                                      \
        sim_heap.allocated -= malloc_usable_size(replaced);    \
        void *result = __real_##name arguments;                \
        sim_heap.allocated += malloc_usable_size(result);      \
        return result;                                         \
    }

WRAP(malloc, (size_t size), (size), NULL, false)
WRAP(calloc, (size_t count, size_t size), (count, size), NULL, sim_heap.spares_calloc)
WRAP(realloc, (void *memory, size_t size), (memory, size), memory, false)
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL, false)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
