/* A channel carries messages among the ranks of one team. A message is a small header and perhaps
 * a packet, both opaque here. Messages arrive once and whole, in any order. There is no flow
 * control, and nothing blocks.
 *
 * One thread at a time uses a channel. Different channels may be used at once. */
#ifndef WN_NET_CHANNEL_H
#define WN_NET_CHANNEL_H

#include "base/log.h"
#include "net/packet.h"

typedef struct {
    int source;
    uint32_t header_size;
    uint8_t header[WN_HEADER_MAX];
    wn_packet_t *packet; /* NULL, or a reference that the receiver must release */
} wn_message_t;

/* How to reach another rank's end of a channel. */
typedef struct {
    int rank;
    const void *address; /* as that end's address() gave it, perhaps with padding after it */
    size_t size;
    bool is_local; /* it is on our host */
} wn_contact_t;

/* What is known of a channel's connections so far. */
typedef struct {
    int unconnected_rank;  /* one whose wireup message has not arrived yet, or -1 */
    unsigned shared_ranks; /* those that read our packets in place, through shared memory */
    unsigned streams;      /* the most to any peer */
    bool takes_gpu_memory; /* attachments may lie on a GPU */
    bool is_rdma;          /* every connection is */
    const char *devices;   /* their names, for the log */
} wn_channel_attr_t;

enum { WN_STREAMS_MAX = 4 };

typedef struct wn_channel wn_channel_t;

typedef struct {
    /* Returns an empty packet with room for WN_PACKET_MAX bytes, or NULL. */
    wn_packet_t *(*allocate)(wn_channel_t *channel);

    /* Queues a message, which leaves in push() or progress(). Copies the header, and takes its own
     * reference to @packet, which may be NULL. */
    wn_status_t (*send)(wn_channel_t *channel, int rank, const void *header, size_t header_size,
                        wn_packet_t *packet);

    /* Starts the queued sends. The next progress() returns any error. */
    void (*push)(wn_channel_t *channel);

    /* Starts the queued sends and polls the network. Arrivals then wait for receive(). After an
     * error any message may be lost, and every later call gives the error again. */
    wn_status_t (*progress)(wn_channel_t *channel);

    bool (*receive)(wn_channel_t *channel, wn_message_t *message);

    /* Whether every message to @rank, except perhaps the last, will arrive without more calls to
     * progress(). The exception is for tcp: UCX calls a send complete while part of it is still in
     * its own buffer, but accepts no other send until that is empty. */
    bool (*is_flushed)(wn_channel_t *channel, int rank);

    /* Returns the bytes that other ranks connect with. They belong to the channel. */
    const void *(*address)(wn_channel_t *channel, size_t *size);

    /* Connects to a rank, and sends it a wireup message. That rank must do the same for us. */
    wn_status_t (*connect)(wn_channel_t *channel, const wn_contact_t *contact, wn_cause_t *cause);

    wn_channel_attr_t (*query)(wn_channel_t *channel);

    /* Has packets take turns on @count connections to each peer, if the transport can. It holds for
     * every channel to those processes. Returns whether they now do. */
    bool (*set_streams)(wn_channel_t *channel, unsigned count);

    /* Messages that are still on their way to the channel will be dropped. */
    void (*destroy)(wn_channel_t *channel);
} wn_channel_ops_t;

struct wn_channel {
    const wn_channel_ops_t *ops;
};

#endif
