/* The objects that the files of the UCX transport share.
 *
 * All channels share one UCX worker, which the net's lock guards, along with the net's other fields
 * and whatever UCX's callbacks touch. A channel takes that lock once for each poll or burst of
 * sends, and not for each message: sends wait in its own queue until then, and arrivals are taken
 * in bulk. */
#ifndef WN_NET_UCX_STATE_H
#define WN_NET_UCX_STATE_H

#include "base/queue.h"
#include "net/transport.h"
#include "net/ucx/address.h"
#include "net/ucx/library.h"
#include "net/ucx/types.h"

#include <pthread.h>

enum { WN_AM_ID = 0 };

typedef enum {
    WN_ENVELOPE_BARE,      /* a header alone */
    WN_ENVELOPE_PACKET,    /* the packet is the active message's data */
    WN_ENVELOPE_LOAN,      /* the packet lies in the sender's pool */
    WN_ENVELOPE_SPLIT = 4, /* the packet's own bytes end the header; its attachment is the data */
    WN_ENVELOPE_WIREUP,    /* the first message of a connection */
} wn_envelope_kind_t;

/* The start of each active message's header. The channel user's own header follows it. */
typedef struct {
    uint64_t channel_id;
    uint64_t process_id; /* the sender's */
    int32_t source;
    uint8_t kind;
    uint8_t can_borrow; /* in a wireup message: the sender has mapped our pool */
    uint16_t size;      /* of a loan, or of a split packet's own bytes */
    wn_loan_t loan;
} wn_envelope_t;

static_assert(sizeof(wn_envelope_t) == 32, "wire layout");
static_assert(WN_PACKET_MAX <= UINT16_MAX, "wire layout");

/* The endpoint to another process, which all channels share. */
typedef struct wn_ep {
    struct wn_ep *next;
    uint64_t process_id;
    ucp_ep_h handle;
    wn_lender_t lender;
    bool has_rdma;
    char transport[16]; /* the name that UCX gives to the lane of our messages */
    atomic_uint sends;  /* given to UCX, and not yet complete */
} wn_ep_t;

/* Another rank of a channel. */
typedef struct {
    int rank;
    uint64_t channel_id;
    wn_ep_t *ep;
    bool is_wired_up;
    bool can_borrow;
} wn_member_t;

struct wn_net {
    wn_transport_t super;
    pthread_mutex_t lock;
    ucp_context_h context;
    ucp_worker_h worker;
    ucp_mem_h pool_memory; /* NULL unless the pool is registered */
    bool is_for_aggregators;
    bool can_sleep;
    int descriptor;
    bool knows_cuda;
    wn_net_address_t *address;
    uint64_t process_id;

    /* These need no lock. */
    wn_pool_t *pool;
    wn_pool_t own_pool; /* of a net that is not given one */
    wn_freelist_t free_sends;
    wn_freelist_t free_arrivals;

    wn_ep_t *eps;
    struct wn_net_channel **channels;
    size_t channel_capacity;
    uint32_t channel_serial;
    size_t wireups;           /* messages of that kind that have arrived */
    unsigned transfers;       /* sends and receives that UCX has not completed */
    wn_status_t failure;      /* a message was lost, so no call can be trusted to end */
    wn_net_t *next_lingering; /* see close.c */
};

typedef struct wn_net_channel {
    wn_channel_t super;
    wn_net_t *net;
    uint64_t id; /* its place in the net's table, and above that a serial number */
    int rank;
    wn_channel_address_t *address;
    wn_queue_t wireups; /* of wn_arrival_t, as is the next */
    wn_queue_t arrived;

    /* Only the channel's user touches these. */
    wn_member_t *members;
    size_t member_count;
    wn_queue_t unposted; /* sends */
    wn_queue_t taken;    /* arrivals */
    char transports[64];
} wn_net_channel_t;

static inline wn_net_channel_t *wn_net_channel(wn_channel_t *channel)
{
    return (wn_net_channel_t *)channel;
}

/* Where a channel is in the net's table. A remote net has only one, whose id is random. */
static inline size_t wn_net_channel_index(const wn_net_t *net, uint64_t channel_id)
{
    return net->is_for_aggregators ? 0 : (uint32_t)channel_id;
}

/* These three return NULL if there is none. */
wn_net_channel_t *wn_net_find_channel(const wn_net_t *net, uint64_t id);
wn_ep_t *wn_net_find_ep(const wn_net_t *net, uint64_t process_id);
wn_member_t *wn_channel_find_member(const wn_net_channel_t *channel, int rank);

/* Returns the sender's rank as we know it, or -1. An aggregator does not know its own. */
int wn_channel_find_source(const wn_net_channel_t *channel, const wn_envelope_t *envelope);

/* Logs the first failure, which every channel's progress() then returns. */
void wn_net_fail(wn_net_t *net, wn_status_t status, const char *what, const char *why);

#endif
