/* Packets: the counted buffers that carry data over a channel. */
#ifndef WN_NET_PACKET_H
#define WN_NET_PACKET_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WN_HEADER_MAX = 64,
    /* With all headers, this fits one segment of UCX's tcp transport as it is configured by
     * default, and so needs no reassembly. */
    WN_PACKET_MAX = 63 * 1024,
    WN_PACKET_TRAILER_MAX = 256, /* bytes after those, which a transport may use */

    /* A packet that arrives with an attachment from another rank may be this long. */
    WN_LARGE_PACKET_MAX = 512 * 1024,
};

/* An attachment is sent without a copy. It follows the packet's own bytes, of which there are then
 * at most WN_HEADER_MAX. The receiver gets both as one packet, in host memory. */
typedef struct {
    void *data;         /* NULL if the packet has no attachment */
    atomic_uint *loans; /* unless NULL, counted down once nobody reads the data any more */
    uint32_t size;
    bool is_on_device; /* otherwise it lies in the staging area, if it has loans */
} wn_attachment_t;

enum { WN_STAGING_PARTS = 3, WN_STAGING_PART_BYTES = 8 * 1024 * 1024 };

/* Shared memory into which a GPU packs attachments, so that the other ranks of the host read them
 * in place. WN_HEADER_MAX bytes must be free before each, for the packet's own bytes. */
typedef struct {
    alignas(4096) uint8_t parts[WN_STAGING_PARTS][WN_STAGING_PART_BYTES];
    atomic_uint loans[WN_STAGING_PARTS];
} wn_staging_t;

/* The data is aligned to a cache line, and is read-only once the packet has been sent. */
typedef struct wn_packet {
    uint8_t *data;
    uint32_t size;
    atomic_uint references;
    void (*destroy)(struct wn_packet *packet);
    wn_attachment_t attachment;
} wn_packet_t;

static inline wn_packet_t *wn_packet_hold(wn_packet_t *packet)
{
    if (packet != NULL) {
        atomic_fetch_add_explicit(&packet->references, 1, memory_order_relaxed);
    }
    return packet;
}

static inline void wn_packet_release(wn_packet_t *packet)
{
    if (packet != NULL &&
        atomic_fetch_sub_explicit(&packet->references, 1, memory_order_acq_rel) == 1) {
        if (packet->attachment.loans != NULL) {
            atomic_fetch_sub_explicit(packet->attachment.loans, 1, memory_order_release);
        }
        packet->attachment = (wn_attachment_t){0};
        packet->destroy(packet);
    }
}

#endif
