#include "net/ucx/pool.h"

/* A packet from one of the pool's free lists. A heap packet's data follows it. */
typedef struct {
    alignas(WN_CACHE_LINE) wn_packet_t packet;
    wn_freelist_t *list;
    atomic_uint *loans; /* NULL unless it is borrowed */
} listed_t;

static void resident_destroy(wn_packet_t *packet)
{
    atomic_store_explicit(&((wn_resident_t *)packet)->is_released, true, memory_order_release);
}

static void listed_destroy(wn_packet_t *packet)
{
    listed_t *listed = (listed_t *)packet;

    if (listed->loans != NULL) {
        atomic_fetch_sub_explicit(listed->loans, 1, memory_order_release);
    }
    wn_freelist_put(listed->list, listed);
}

void wn_pool_init(wn_pool_t *pool, wn_segment_t *segment)
{
    *pool = (wn_pool_t){.segment = segment};
    wn_freelist_init(&pool->heap_packets, sizeof(listed_t) + WN_PACKET_MAX);
    wn_freelist_init(&pool->borrowed_packets, sizeof(listed_t));
    for (int i = 0; segment != NULL && i < WN_SEGMENT_PACKETS; i++) {
        atomic_init(&segment->loans[i].count, 0);
        pool->resident[i] =
            (wn_resident_t){{.data = segment->data[i], .destroy = resident_destroy}, true};
    }
}

void wn_pool_cleanup(wn_pool_t *pool)
{
    wn_freelist_cleanup(&pool->heap_packets);
    wn_freelist_cleanup(&pool->borrowed_packets);
}

/* The loans are read after the packet is ours, because until then another thread may lend it. */
static bool resident_claim(wn_pool_t *pool, int index)
{
    wn_resident_t *resident = &pool->resident[index];

    if (!atomic_load_explicit(&resident->is_released, memory_order_relaxed) ||
        !atomic_exchange_explicit(&resident->is_released, false, memory_order_acquire)) {
        return false;
    }
    if (atomic_load_explicit(&pool->segment->loans[index].count, memory_order_acquire) != 0) {
        resident_destroy(&resident->packet);
        return false;
    }
    resident->packet.size = 0;
    atomic_init(&resident->packet.references, 1);
    return true;
}

/* Taking the lowest free packet keeps the same few in the cache, and leaves the rest untouched. */
wn_packet_t *wn_pool_get(wn_pool_t *pool)
{
    for (int i = 0; pool->segment != NULL && i < WN_SEGMENT_PACKETS; i++) {
        if (resident_claim(pool, i)) {
            return &pool->resident[i].packet;
        }
    }

    listed_t *listed = wn_freelist_get(&pool->heap_packets);
    if (listed == NULL) {
        return NULL;
    }
    *listed =
        (listed_t){{(uint8_t *)(listed + 1), 0, 1, listed_destroy, {0}}, &pool->heap_packets, NULL};
    return &listed->packet;
}

int wn_pool_index(const wn_pool_t *pool, const wn_packet_t *packet)
{
    return packet->destroy == resident_destroy
               ? (int)((const wn_resident_t *)packet - pool->resident)
               : -1;
}

void wn_pool_lend(wn_pool_t *pool, unsigned index)
{
    atomic_fetch_add_explicit(&pool->segment->loans[index].count, 1, memory_order_release);
}

wn_packet_t *wn_pool_borrow(wn_pool_t *pool, void *data, uint32_t size, atomic_uint *loans)
{
    listed_t *listed = wn_freelist_get(&pool->borrowed_packets);

    if (listed == NULL) {
        atomic_fetch_sub_explicit(loans, 1, memory_order_release);
        return NULL;
    }
    *listed = (listed_t){{data, size, 1, listed_destroy, {0}}, &pool->borrowed_packets, loans};
    return &listed->packet;
}
