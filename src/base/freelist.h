/* A bounded cache of heap objects of one size, so that a steady stream of messages calls neither
 * malloc() nor free(). It takes no lock, and any thread may use it. */
#ifndef WN_BASE_FREELIST_H
#define WN_BASE_FREELIST_H

#include <stdatomic.h>
#include <stddef.h>

enum { WN_FREELIST_SLOTS = 128 };

typedef struct {
    size_t object_size;
    void *_Atomic slots[WN_FREELIST_SLOTS];
} wn_freelist_t;

void wn_freelist_init(wn_freelist_t *list, size_t object_size);

/* Frees the cached objects. Those still in use must not be put back afterwards. */
void wn_freelist_cleanup(wn_freelist_t *list);

/* Returns an uninitialised object that is aligned to a cache line, or NULL. */
void *wn_freelist_get(wn_freelist_t *list);

/* Caches @object, or frees it if the cache is full. */
void wn_freelist_put(wn_freelist_t *list, void *object);

#endif
