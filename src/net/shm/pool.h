/* The packets of a process. Most lie in its region of a shared segment, so that a packet can be
 * lent to another rank of the host instead of being copied. When those run out, or there is no
 * segment, packets come from the heap. Any thread may call these functions, and sending takes no
 * lock. */
#ifndef WN_NET_SHM_POOL_H
#define WN_NET_SHM_POOL_H

#include "base/freelist.h"
#include "base/util.h"
#include "net/packet.h"
#include "net/shm/segment.h"

enum { WN_POOL_SHARED_PACKETS = 96 };

/* The part of a pool that lies in the segment. */
typedef struct {
    struct {
        alignas(WN_CACHE_LINE) atomic_uint count;
    } loans[WN_POOL_SHARED_PACKETS];
    alignas(
        WN_CACHE_LINE) uint8_t data[WN_POOL_SHARED_PACKETS][WN_PACKET_MAX + WN_PACKET_TRAILER_MAX];
} wn_pool_area_t;

typedef struct {
    wn_packet_t packet;
    atomic_bool is_released; /* by this process; it may still be on loan to another */
} wn_shared_packet_t;

typedef struct {
    wn_shm_segment_t *segment; /* the caller's */
    wn_pool_area_t *area;      /* NULL if nothing can be lent */
    atomic_bool is_staging_claimed;
    wn_shared_packet_t shared[WN_POOL_SHARED_PACKETS];
    wn_freelist_t heap_packets;
    wn_freelist_t large_packets;
    wn_freelist_t borrowed_packets;
} wn_pool_t;

/* How other processes of the host find a pool. */
typedef struct {
    wn_shm_key_t key;
    wn_shm_offset_t area; /* 0 if it has none */
} wn_pool_address_t;

/* Another process's pool, as we map it. */
typedef struct {
    uint8_t *area;            /* NULL if we cannot */
    size_t size;              /* from there to the end of the mapping */
    wn_shm_segment_t segment; /* open only if that pool lies in another segment than ours */
} wn_lender_t;

/* Where a lent packet lies, in bytes from the start of the lender's area. */
typedef struct {
    uint32_t data;
    uint32_t counter; /* of its loans */
} wn_loan_t;

/* @segment may be NULL or not open. A segment without room is no error either. */
void wn_pool_init(wn_pool_t *pool, wn_shm_segment_t *segment);
void wn_pool_cleanup(wn_pool_t *pool);

/* Return an empty packet, or NULL. A large one has room for WN_LARGE_PACKET_MAX bytes. */
wn_packet_t *wn_pool_get(wn_pool_t *pool);
wn_packet_t *wn_pool_get_large(wn_pool_t *pool);

/* Gives a staging area to the first caller, for good. Others get NULL, as all do without room. */
wn_staging_t *wn_pool_claim_staging(wn_pool_t *pool);

wn_pool_address_t wn_pool_address(const wn_pool_t *pool);

/* Keeps @packet from reuse until a borrower has released it. Returns false if it is not shared. */
bool wn_pool_lend(wn_pool_t *pool, const wn_packet_t *packet, wn_loan_t *loan);

/* Makes a packet of the @size bytes that have been lent to us. Releasing it ends the loan. */
wn_status_t wn_pool_borrow(wn_pool_t *pool, const wn_lender_t *lender, wn_loan_t loan,
                           uint32_t size, wn_packet_t **packet_p);

/* A failure is no error: the area is then NULL, and the other process must copy its packets. */
void wn_lender_open(wn_lender_t *lender, const wn_pool_t *own, const wn_pool_address_t *address);
void wn_lender_close(wn_lender_t *lender);

#endif
