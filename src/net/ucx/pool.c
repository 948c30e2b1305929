#include "net/ucx/pool.h"

#include "base/util.h"

#include <stdlib.h>

/* Heap packets kept for reuse, since malloc would give their pages back and fault them in again. */
enum { SPARE_MAX = 128 };

typedef struct {
    wn_packet_t packet;
    atomic_uint *loans;
} borrowed_t;

static void resident_destroy(wn_packet_t *packet)
{
    wn_pool_packet_t *entry = (wn_pool_packet_t *)packet;
    wn_pool_t *pool = entry->pool;

    pthread_mutex_lock(&pool->lock);
    entry->next = pool->released;
    pool->released = entry;
    pthread_mutex_unlock(&pool->lock);
}

static void heap_destroy(wn_packet_t *packet)
{
    wn_pool_packet_t *entry = (wn_pool_packet_t *)packet;
    wn_pool_t *pool = entry->pool;

    pthread_mutex_lock(&pool->lock);
    bool keep = pool->spare_count < SPARE_MAX;
    if (keep) {
        entry->next = pool->spare;
        pool->spare = entry;
        pool->spare_count++;
    }
    pthread_mutex_unlock(&pool->lock);
    if (!keep) {
        free(entry);
    }
}

static wn_pool_packet_t *heap_create(wn_pool_t *pool)
{
    size_t head = wn_round_up(sizeof(wn_pool_packet_t), WN_CACHE_LINE);
    wn_pool_packet_t *entry = aligned_alloc(WN_CACHE_LINE, head + WN_PACKET_MAX);

    if (entry != NULL) {
        *entry = (wn_pool_packet_t){
            .packet = {.data = (uint8_t *)entry + head, .destroy = heap_destroy}, .pool = pool};
    }
    return entry;
}

void wn_pool_init(wn_pool_t *pool, wn_segment_t *segment)
{
    *pool = (wn_pool_t){.lock = PTHREAD_MUTEX_INITIALIZER, .segment = segment};
    for (int i = WN_SEGMENT_PACKETS - 1; segment != NULL && i >= 0; i--) {
        atomic_init(&segment->loans[i].count, 0);
        pool->resident[i] = (wn_pool_packet_t){
            .packet = {.data = segment->data[i], .destroy = resident_destroy}, .pool = pool};
        resident_destroy(&pool->resident[i].packet);
    }
}

void wn_pool_cleanup(wn_pool_t *pool)
{
    while (pool->spare != NULL) {
        wn_pool_packet_t *entry = pool->spare;

        pool->spare = entry->next;
        free(entry);
    }
    pool->spare_count = 0;
}

/* The latest one back is the likeliest to be in cache, and leaves the rest untouched. */
static wn_pool_packet_t *pool_take(wn_pool_t *pool)
{
    wn_pool_packet_t *entry;

    for (wn_pool_packet_t **link = &pool->released; (entry = *link) != NULL; link = &entry->next) {
        atomic_uint *loans = &pool->segment->loans[entry - pool->resident].count;

        if (atomic_load_explicit(loans, memory_order_acquire) == 0) {
            *link = entry->next;
            return entry;
        }
    }
    if ((entry = pool->spare) != NULL) {
        pool->spare = entry->next;
        pool->spare_count--;
    }
    return entry;
}

wn_packet_t *wn_pool_get(wn_pool_t *pool)
{
    pthread_mutex_lock(&pool->lock);
    wn_pool_packet_t *entry = pool_take(pool);
    pthread_mutex_unlock(&pool->lock);

    if (entry == NULL && (entry = heap_create(pool)) == NULL) {
        return NULL;
    }
    entry->packet.size = 0;
    atomic_init(&entry->packet.references, 1);
    return &entry->packet;
}

int wn_pool_index(const wn_pool_t *pool, const wn_packet_t *packet)
{
    return packet->destroy == resident_destroy
               ? (int)((const wn_pool_packet_t *)packet - pool->resident)
               : -1;
}

void wn_pool_lend(wn_pool_t *pool, unsigned index)
{
    atomic_fetch_add_explicit(&pool->segment->loans[index].count, 1, memory_order_release);
}

static void borrowed_destroy(wn_packet_t *packet)
{
    borrowed_t *borrowed = (borrowed_t *)packet;

    atomic_fetch_sub_explicit(borrowed->loans, 1, memory_order_release);
    free(borrowed);
}

wn_packet_t *wn_packet_borrow(void *data, uint32_t size, atomic_uint *loans)
{
    borrowed_t *borrowed = malloc(sizeof *borrowed);

    if (borrowed == NULL) {
        atomic_fetch_sub_explicit(loans, 1, memory_order_release);
        return NULL;
    }
    *borrowed = (borrowed_t){{data, size, 1, borrowed_destroy, {0}}, loans};
    return &borrowed->packet;
}
