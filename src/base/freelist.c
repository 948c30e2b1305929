#include "base/freelist.h"

#include "base/util.h"

#include <stdlib.h>

void wn_freelist_init(wn_freelist_t *list, size_t object_size)
{
    *list = (wn_freelist_t){.object_size = wn_round_up(object_size, WN_CACHE_LINE)};
}

void wn_freelist_cleanup(wn_freelist_t *list)
{
    for (size_t i = 0; i < WN_FREELIST_SLOTS; i++) {
        free(atomic_exchange(&list->slots[i], NULL));
    }
}

/* Both searches start at the first slot, so the same few objects stay in use, and in the cache. */
void *wn_freelist_get(wn_freelist_t *list)
{
    for (size_t i = 0; i < WN_FREELIST_SLOTS; i++) {
        void *object = atomic_load_explicit(&list->slots[i], memory_order_relaxed);

        if (object != NULL && (object = atomic_exchange(&list->slots[i], NULL)) != NULL) {
            return object;
        }
    }
    return aligned_alloc(WN_CACHE_LINE, list->object_size);
}

void wn_freelist_put(wn_freelist_t *list, void *object)
{
    for (size_t i = 0; i < WN_FREELIST_SLOTS; i++) {
        void *empty = NULL;

        if (atomic_load_explicit(&list->slots[i], memory_order_relaxed) == NULL &&
            atomic_compare_exchange_strong(&list->slots[i], &empty, object)) {
            return;
        }
    }
    free(object);
}
