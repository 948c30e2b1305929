#include "net/shm/pool.h"

/* A packet from one of the pool's free lists. A heap packet's data follows it. */
typedef struct {
    alignas(WN_CACHE_LINE) wn_packet_t packet;
    wn_freelist_t *list;
    atomic_uint *loans; /* NULL unless it is borrowed */
} listed_t;

static void shared_destroy(wn_packet_t *packet)
{
    atomic_store_explicit(&((wn_shared_packet_t *)packet)->is_released, true, memory_order_release);
}

static void listed_destroy(wn_packet_t *packet)
{
    listed_t *listed = (listed_t *)packet;

    if (listed->loans != NULL) {
        atomic_fetch_sub_explicit(listed->loans, 1, memory_order_release);
    }
    wn_freelist_put(listed->list, listed);
}

void wn_pool_init(wn_pool_t *pool, wn_shm_segment_t *segment)
{
    wn_shm_offset_t area = segment != NULL && segment->base != NULL
                               ? wn_shm_segment_allocate(segment, sizeof *pool->area)
                               : 0;

    *pool = (wn_pool_t){.segment = segment,
                        .area = area != 0 ? wn_shm_segment_at(segment, area) : NULL};
    wn_freelist_init(&pool->heap_packets, sizeof(listed_t) + WN_PACKET_MAX + WN_PACKET_TRAILER_MAX);
    wn_freelist_init(&pool->large_packets, sizeof(listed_t) + WN_LARGE_PACKET_MAX);
    wn_freelist_init(&pool->borrowed_packets, sizeof(listed_t));
    for (int i = 0; pool->area != NULL && i < WN_POOL_SHARED_PACKETS; i++) {
        pool->shared[i] =
            (wn_shared_packet_t){{.data = pool->area->data[i], .destroy = shared_destroy}, true};
    }
}

void wn_pool_cleanup(wn_pool_t *pool)
{
    wn_freelist_cleanup(&pool->heap_packets);
    wn_freelist_cleanup(&pool->large_packets);
    wn_freelist_cleanup(&pool->borrowed_packets);
}

/* The loans are read after the packet is ours, because until then another thread may lend it. */
static bool shared_claim(wn_pool_t *pool, int index)
{
    wn_shared_packet_t *shared = &pool->shared[index];

    if (!atomic_load_explicit(&shared->is_released, memory_order_relaxed) ||
        !atomic_exchange_explicit(&shared->is_released, false, memory_order_acquire)) {
        return false;
    }
    if (atomic_load_explicit(&pool->area->loans[index].count, memory_order_acquire) != 0) {
        shared_destroy(&shared->packet);
        return false;
    }
    shared->packet.size = 0;
    atomic_init(&shared->packet.references, 1);
    return true;
}

static wn_packet_t *heap_packet_get(wn_freelist_t *list)
{
    listed_t *listed = wn_freelist_get(list);

    if (listed == NULL) {
        return NULL;
    }
    *listed = (listed_t){{(uint8_t *)(listed + 1), 0, 1, listed_destroy, {0}}, list, NULL};
    return &listed->packet;
}

/* Taking the lowest free packet keeps the same few in the cache, and leaves the rest untouched. */
wn_packet_t *wn_pool_get(wn_pool_t *pool)
{
    for (int i = 0; pool->area != NULL && i < WN_POOL_SHARED_PACKETS; i++) {
        if (shared_claim(pool, i)) {
            return &pool->shared[i].packet;
        }
    }
    return heap_packet_get(&pool->heap_packets);
}

wn_packet_t *wn_pool_get_large(wn_pool_t *pool)
{
    return heap_packet_get(&pool->large_packets);
}

wn_staging_t *wn_pool_claim_staging(wn_pool_t *pool)
{
    if (pool->area == NULL || atomic_exchange(&pool->is_staging_claimed, true)) {
        return NULL;
    }

    wn_shm_offset_t start =
        wn_shm_segment_allocate(pool->segment, alignof(wn_staging_t) + sizeof(wn_staging_t));
    return start != 0 ? wn_shm_segment_at(pool->segment, wn_round_up(start, alignof(wn_staging_t)))
                      : NULL;
}

wn_pool_address_t wn_pool_address(const wn_pool_t *pool)
{
    return pool->area != NULL ? (wn_pool_address_t){pool->segment->key,
                                                    (uint8_t *)pool->area - pool->segment->base}
                              : (wn_pool_address_t){0};
}

bool wn_pool_lend(wn_pool_t *pool, const wn_packet_t *packet, wn_loan_t *loan)
{
    const wn_attachment_t *attachment = &packet->attachment;
    atomic_uint *loans = attachment->loans;
    uint8_t *data = packet->data;

    if (attachment->loans != NULL && !attachment->is_on_device) {
        data = memcpy((uint8_t *)attachment->data - packet->size, packet->data, packet->size);
    } else if (attachment->data == NULL && packet->destroy == shared_destroy) {
        loans = &pool->area->loans[(const wn_shared_packet_t *)packet - pool->shared].count;
    } else {
        return false;
    }
    atomic_fetch_add_explicit(loans, 1, memory_order_release);
    *loan = (wn_loan_t){data - (uint8_t *)pool->area, (uint8_t *)loans - (uint8_t *)pool->area};
    return true;
}

wn_status_t wn_pool_borrow(wn_pool_t *pool, const wn_lender_t *lender, wn_loan_t loan,
                           uint32_t size, wn_packet_t **packet_p)
{
    if (size > WN_PACKET_MAX || (size_t)loan.data + size > lender->size ||
        loan.counter + sizeof(atomic_uint) > lender->size) {
        return WN_ERR_PROTOCOL;
    }

    atomic_uint *loans = (atomic_uint *)(lender->area + loan.counter);
    listed_t *listed = wn_freelist_get(&pool->borrowed_packets);
    if (listed == NULL) {
        atomic_fetch_sub_explicit(loans, 1, memory_order_release);
        return WN_ERR_NO_MEMORY;
    }
    *listed = (listed_t){
        {lender->area + loan.data, size, 1, listed_destroy, {0}}, &pool->borrowed_packets, loans};
    *packet_p = &listed->packet;
    return WN_OK;
}

void wn_lender_open(wn_lender_t *lender, const wn_pool_t *own, const wn_pool_address_t *address)
{
    const wn_shm_segment_t *segment = own->segment;
    wn_cause_t cause;

    *lender = (wn_lender_t){0};
    if (address->area == 0) {
        return;
    }
    if (segment == NULL || segment->base == NULL || segment->key.inode != address->key.inode) {
        segment = &lender->segment;
        if (wn_shm_segment_attach(&lender->segment, WN_SHM_NO_REGION, &address->key, &cause) !=
            WN_OK) {
            wn_debug("cannot map a peer's packets: %s", cause.text);
            return;
        }
    }
    lender->area = wn_shm_segment_at(segment, address->area);
    lender->size = segment->size - address->area;
}

void wn_lender_close(wn_lender_t *lender)
{
    wn_shm_segment_close(&lender->segment);
}
