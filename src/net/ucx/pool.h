/* The packets of a process. Most lie in one segment, which the other ranks of the host map, so
 * that a packet can be lent to them instead of being copied. When the segment runs out, or there
 * is none, packets come from the heap. Any thread may call these functions, and none takes a lock.
 */
#ifndef WN_NET_UCX_POOL_H
#define WN_NET_UCX_POOL_H

#include "base/freelist.h"
#include "base/util.h"
#include "net/packet.h"

enum { WN_SEGMENT_PACKETS = 96 };

/* Other processes see this too. */
typedef struct {
    uint64_t owner;
    uint64_t staging_offset; /* from the segment's start; 0 if it has no staging area */
    struct {
        alignas(WN_CACHE_LINE) atomic_uint count;
    } loans[WN_SEGMENT_PACKETS];
    alignas(WN_CACHE_LINE) uint8_t data[WN_SEGMENT_PACKETS][WN_PACKET_MAX];
} wn_segment_t;

/* A packet in our segment. */
typedef struct {
    wn_packet_t packet;
    atomic_bool is_released; /* by this process; it may still be on loan to another */
} wn_resident_t;

typedef struct {
    wn_segment_t *segment; /* the caller's; may be NULL */
    wn_resident_t resident[WN_SEGMENT_PACKETS];
    wn_freelist_t heap_packets;
    wn_freelist_t borrowed_packets;
} wn_pool_t;

void wn_pool_init(wn_pool_t *pool, wn_segment_t *segment);
void wn_pool_cleanup(wn_pool_t *pool);

/* Returns an empty packet, or NULL. */
wn_packet_t *wn_pool_get(wn_pool_t *pool);

/* Returns where @packet lies in the segment, or -1. */
int wn_pool_index(const wn_pool_t *pool, const wn_packet_t *packet);

/* Keeps the packet at @index from reuse until a borrower has released it. */
void wn_pool_lend(wn_pool_t *pool, unsigned index);

/* Makes a packet of the @size bytes that another process has lent us. Releasing the packet counts
 * @loans down, and so does a failure, which returns NULL. */
wn_packet_t *wn_pool_borrow(wn_pool_t *pool, void *data, uint32_t size, atomic_uint *loans);

static inline wn_staging_t *wn_segment_staging(wn_segment_t *segment)
{
    return segment != NULL && segment->staging_offset != 0
               ? (wn_staging_t *)((char *)segment + segment->staging_offset)
               : NULL;
}

#endif
