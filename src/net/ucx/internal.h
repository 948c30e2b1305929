/* What the files of the UCX net share. Everything here is guarded by the net's lock, which UCX's
 * callbacks run under too. The lock is never held while waiting. */
#ifndef WN_NET_UCX_INTERNAL_H
#define WN_NET_UCX_INTERNAL_H

#include "base/queue.h"
#include "net/ucx/library.h"
#include "net/ucx/net.h"
#include "net/ucx/pool.h"

#include <assert.h>

enum { WN_AM_ID = 0 };

typedef enum {
    WN_ENVELOPE_BARE,    /* a header alone */
    WN_ENVELOPE_PACKET,  /* the packet is the active message's data */
    WN_ENVELOPE_LOAN,    /* the packet is in the sender's segment */
    WN_ENVELOPE_STAGING, /* or in a part of its staging area */
    WN_ENVELOPE_SPLIT,   /* its first bytes end the header, and its attachment is the data */
    WN_ENVELOPE_WIREUP,  /* its index says whether the sender has mapped our segment */
} wn_envelope_kind_t;

/* Opens each active message's header. The engine's own header follows it. */
typedef struct {
    uint64_t channel_id;
    uint64_t process_id; /* the sender's */
    int32_t source;
    uint8_t kind;
    uint8_t index;   /* of a loan */
    uint16_t size;   /* of a loan, or of a split packet's first bytes */
    uint64_t offset; /* within a part of the staging area */
} wn_envelope_t;

static_assert(sizeof(wn_envelope_t) == 32, "wire layout");
static_assert(WN_SEGMENT_PACKETS <= UINT8_MAX && WN_PACKET_MAX <= UINT16_MAX, "wire layout");

/* Opens a process's address. UCX's worker address follows, then the segment's key. */
typedef struct {
    uint64_t process_id;
    uint64_t segment; /* its address in that process, or 0 */
    uint32_t worker_size;
    uint32_t key_size;
} wn_address_t;

/* Another process. */
typedef struct wn_ep {
    struct wn_ep *next;
    uint64_t id;
    ucp_ep_h endpoint;
    ucp_rkey_h key;
    wn_segment_t *segment; /* its own, as we map it; or NULL */
    bool borrows;          /* it has mapped ours */
    bool has_rdma;
    unsigned sends; /* not yet complete */
} wn_ep_t;

/* Another rank of a channel. */
typedef struct {
    int rank;
    uint64_t channel_id;
    wn_ep_t *peer;
    bool is_wired_up;
} wn_member_t;

typedef struct {
    wn_channel_t super;
    wn_net_t *net;
    uint64_t id; /* its place in the net's table, and above that a serial number */
    int rank;
    wn_member_t *members;
    size_t member_count;
    wn_queue_t wireups;
    wn_queue_t arrived; /* of wn_arrival_t */
    wn_queue_t taken;   /* from the inbox, for the channel's user alone; needs no lock */
} wn_net_channel_t;

typedef struct {
    wn_node_t node;
    wn_net_t *net;
    wn_envelope_t envelope;
    wn_message_t message;
} wn_arrival_t;

struct wn_net {
    pthread_mutex_t lock;
    ucp_context_h context;
    ucp_worker_h worker;
    ucp_mem_h segment_memory;
    bool is_remote;
    bool can_sleep;
    int descriptor;
    bool knows_cuda;
    atomic_bool is_staging_claimed;
    wn_pool_t pool;
    wn_address_t *address;
    uint64_t process_id;

    wn_ep_t *peers;
    wn_net_channel_t **channels;
    size_t channel_capacity;
    uint32_t channel_serial;
    unsigned transfers;  /* sends and receives not yet complete */
    wn_status_t failure; /* a message was lost, so no call can be trusted to end */
};

static inline wn_net_channel_t *wn_net_channel(wn_channel_t *channel)
{
    return (wn_net_channel_t *)channel;
}

static inline size_t wn_net_place(const wn_net_t *net, uint64_t channel_id)
{
    return net->is_remote ? 0 : (uint32_t)channel_id;
}

static inline wn_net_channel_t *wn_net_find_channel(const wn_net_t *net, uint64_t id)
{
    size_t place = wn_net_place(net, id);
    wn_net_channel_t *channel = place < net->channel_capacity ? net->channels[place] : NULL;

    return channel != NULL && channel->id == id ? channel : NULL;
}

/* net.c */
void wn_net_fail(wn_net_t *net, wn_status_t status, const char *what, const char *why);

/* connect.c */
wn_ep_t *wn_net_find_peer(const wn_net_t *net, uint64_t id);
wn_member_t *wn_channel_find_member(const wn_net_channel_t *channel, int rank);

/* The sender's rank as we know it, or -1. An aggregator does not know its own. */
int wn_channel_find_source(const wn_net_channel_t *channel, const wn_envelope_t *envelope);

/* send.c; the first wants the lock held */
ucs_status_t wn_channel_post(wn_net_channel_t *channel, const wn_member_t *member,
                             wn_envelope_t envelope, const void *header, size_t header_size,
                             wn_packet_t *packet);
wn_status_t wn_channel_send(wn_channel_t *channel, int rank, const void *header, size_t header_size,
                            wn_packet_t *packet);
bool wn_channel_is_flushed(wn_channel_t *channel, int rank);

/* receive.c */
ucs_status_t wn_net_on_message(void *net, const void *header, size_t header_size, void *data,
                               size_t size, const ucp_am_recv_param_t *param);
wn_status_t wn_channel_progress(wn_channel_t *channel);
bool wn_channel_receive(wn_channel_t *channel, wn_message_t *message);
void wn_arrivals_discard(wn_queue_t *arrivals);

#endif
