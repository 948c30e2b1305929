/* The packets of a process. Most lie in one segment, which the other ranks of the host map, so
 * that a packet can be lent to them instead of being copied. When the segment runs out, or there
 * is none, packets come from the heap. Any thread may call any of these. */
#ifndef WN_NET_UCX_POOL_H
#define WN_NET_UCX_POOL_H

#include "net/channel.h"

#include <pthread.h>
#include <stdalign.h>

enum { WN_SEGMENT_PACKETS = 96, WN_CACHE_LINE = 64 };

/* Other processes see this too. */
typedef struct {
    uint64_t owner;
    uint64_t staging_offset; /* from the segment's start; 0 if it has none */
    struct {
        alignas(WN_CACHE_LINE) atomic_uint count;
    } loans[WN_SEGMENT_PACKETS];
    alignas(WN_CACHE_LINE) uint8_t data[WN_SEGMENT_PACKETS][WN_PACKET_MAX];
} wn_segment_t;

typedef struct wn_pool wn_pool_t;

typedef struct wn_pool_packet {
    wn_packet_t packet;
    wn_pool_t *pool;
    struct wn_pool_packet *next;
} wn_pool_packet_t;

struct wn_pool {
    pthread_mutex_t lock;
    wn_segment_t *segment; /* the caller's; may be NULL */
    wn_pool_packet_t resident[WN_SEGMENT_PACKETS];
    wn_pool_packet_t *released; /* resident, latest first; some may still be on loan */
    wn_pool_packet_t *spare;    /* from the heap */
    unsigned spare_count;
};

void wn_pool_init(wn_pool_t *pool, wn_segment_t *segment);
void wn_pool_cleanup(wn_pool_t *pool);

/* An empty packet, or NULL. */
wn_packet_t *wn_pool_get(wn_pool_t *pool);

/* Where @packet lies in the segment, or -1. */
int wn_pool_index(const wn_pool_t *pool, const wn_packet_t *packet);

/* Keeps the packet at @index from reuse until a borrower has released it. */
void wn_pool_lend(wn_pool_t *pool, unsigned index);

static inline wn_staging_t *wn_segment_staging(wn_segment_t *segment)
{
    return segment != NULL && segment->staging_offset != 0
               ? (wn_staging_t *)((char *)segment + segment->staging_offset)
               : NULL;
}

/* A packet of @size bytes that another process has lent us, or NULL. Either way the loan is taken
 * care of. */
wn_packet_t *wn_packet_borrow(void *data, uint32_t size, atomic_uint *loans);

static inline wn_packet_t *wn_segment_borrow(wn_segment_t *segment, unsigned index, uint32_t size)
{
    return wn_packet_borrow(segment->data[index], size, &segment->loans[index].count);
}

#endif
