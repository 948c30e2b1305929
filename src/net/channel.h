/* What the engine needs of a network: a channel, which carries messages among the ranks of one
 * communicator. A message is a small header and perhaps a packet, both opaque here. Messages
 * arrive once and whole, in any order. There is no flow control, and nothing blocks.
 *
 * One thread at a time uses a channel; different channels may be used at once. */
#ifndef WN_NET_CHANNEL_H
#define WN_NET_CHANNEL_H

#include "base/status.h"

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
};

/* Bytes elsewhere that follow a packet's own, of which there are then at most WN_HEADER_MAX. They
 * arrive as one packet, in host memory. */
typedef struct {
    void *data;         /* NULL if there are none */
    atomic_uint *loans; /* counted down when they are no longer read */
    uint32_t size;
    bool is_on_device; /* only for a channel that takes device memory; else it is in the staging
                          area */
} wn_attachment_t;

enum { WN_STAGING_PARTS = 3, WN_STAGING_PART_BYTES = 8 * 1024 * 1024 };

/* Memory for attachments that the other ranks of the host read where they lie. The net puts the
 * packet's own bytes in the WN_HEADER_MAX that must be free before each. */
typedef struct {
    alignas(4096) uint8_t parts[WN_STAGING_PARTS][WN_STAGING_PART_BYTES];
    atomic_uint loans[WN_STAGING_PARTS];
} wn_staging_t;

/* A counted reference to some bytes, aligned to a cache line. Once sent, they are read-only. */
typedef struct wn_packet {
    uint8_t *data;
    uint32_t size;
    atomic_uint references;
    void (*destroy)(struct wn_packet *packet);
    wn_attachment_t attachment;
} wn_packet_t;

typedef struct {
    int source;
    uint32_t header_size;
    uint8_t header[WN_HEADER_MAX];
    wn_packet_t *packet; /* NULL, or a reference that the receiver must release */
} wn_message_t;

typedef struct wn_channel wn_channel_t;

typedef struct {
    /* An empty packet with room for WN_PACKET_MAX bytes, or NULL. */
    wn_packet_t *(*allocate)(wn_channel_t *channel);

    /* Copies the header, and takes its own reference to @packet, which may be NULL. */
    wn_status_t (*send)(wn_channel_t *channel, int rank, const void *header, size_t header_size,
                        wn_packet_t *packet);

    /* Moves the network along. Arrivals then wait for receive(). */
    wn_status_t (*progress)(wn_channel_t *channel);

    bool (*receive)(wn_channel_t *channel, wn_message_t *message);

    /* Whether every message to @rank, except perhaps the last, will arrive without more calls to
     * progress(). The exception is tcp's: UCX calls a send complete when part of it is still in
     * its own buffer, but accepts no other until that is empty. */
    bool (*is_flushed)(wn_channel_t *channel, int rank);
} wn_channel_ops_t;

struct wn_channel {
    const wn_channel_ops_t *ops;
};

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
        if (packet->attachment.data != NULL) {
            atomic_fetch_sub_explicit(packet->attachment.loans, 1, memory_order_release);
            packet->attachment = (wn_attachment_t){0};
        }
        packet->destroy(packet);
    }
}

#endif
