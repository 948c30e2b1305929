/* The objects that a multiplexer and its driver share. mux.h explains them.
 *
 * A multiplexer's lock guards its fields and the driver. A channel takes that lock once for each
 * poll or burst of sends, and not for each message: sends wait in its own queue until then, and
 * arrivals are taken in bulk. */
#ifndef WN_NET_MUX_STATE_H
#define WN_NET_MUX_STATE_H

#include "base/queue.h"
#include "net/mux/address.h"
#include "net/transport.h"

#include <pthread.h>

typedef struct wn_mux wn_mux_t;

typedef enum {
    WN_ENVELOPE_BARE,      /* a header alone */
    WN_ENVELOPE_PACKET,    /* the packet is the message's data */
    WN_ENVELOPE_LOAN,      /* the packet lies in the sender's pool */
    WN_ENVELOPE_SPLIT = 4, /* the packet's own bytes end the header; its attachment is the data */
    WN_ENVELOPE_WIREUP,    /* the first message of a connection */
} wn_envelope_kind_t;

/* The start of each message's header. The channel user's own header follows it. */
typedef struct {
    uint64_t channel_id;
    uint64_t process_id; /* the sender's */
    int32_t source;
    uint8_t kind;
    union {
        uint8_t can_borrow;   /* in a wireup message: the sender has mapped our pool */
        uint8_t earlier_size; /* in any other: of a bare header that comes along, before its own */
    };
    uint16_t size; /* of a loan, or of a split packet's own bytes */
    wn_loan_t loan;
} wn_envelope_t;

static_assert(sizeof(wn_envelope_t) == 32, "wire layout");
static_assert(WN_PACKET_MAX <= UINT16_MAX, "wire layout");

/* The endpoint to another process, which all channels share. A driver extends it. */
typedef struct wn_ep {
    struct wn_ep *next;
    uint64_t process_id;
    wn_lender_t lender;
    atomic_uint sends; /* given to the driver, and not yet complete */

    unsigned streams; /* that packets take in turn, unless 0; a bare header takes the first */
    unsigned turn;
    atomic_uint unflushed; /* a bit for each other stream whose last message was a packet */

    /* The driver fills these in. */
    bool has_rdma;
    bool may_share_memory;
    char device[40]; /* for the log */
} wn_ep_t;

/* What the driver reads until a send is complete. */
typedef struct {
    wn_node_t node;
    wn_mux_t *mux;
    wn_ep_t *ep;
    wn_packet_t *packet; /* NULL if there is no data */
    const void *data;    /* the packet's attachment, or else its own bytes */
    size_t size;
    unsigned stream;
    bool is_wireup;
    bool has_room; /* it is one bare header, and can take the next message along */
    size_t header_size;
    uint8_t header[sizeof(wn_envelope_t) + 3 * (size_t)WN_HEADER_MAX + 1]; /* and a byte to spare */
} wn_send_t;

typedef struct {
    wn_node_t node;
    wn_mux_t *mux;
    void *destination; /* of the message's data */
    wn_envelope_t envelope;
    wn_message_t message;
} wn_arrival_t;

/* These are called with the lock held. */
typedef struct {
    size_t ep_size; /* the driver's address follows that, in each endpoint */

    /* Fills in @ep, which has only the other process's address so far. */
    wn_status_t (*connect)(wn_mux_t *mux, wn_ep_t *ep, wn_cause_t *cause);

    /* Returns NULL, and calls wn_send_complete() now or later; or else says why it cannot send. */
    const char *(*post)(wn_send_t *send);

    void (*poll)(wn_mux_t *mux);

    /* Gives @ep at least @count streams, or returns false. It may be NULL. */
    bool (*add_streams)(wn_mux_t *mux, wn_ep_t *ep, unsigned count);
} wn_mux_driver_t;

/* Another rank of a channel. */
typedef struct {
    int rank;
    uint64_t channel_id;
    wn_ep_t *ep;
    bool is_wired_up;
    bool can_borrow;
} wn_member_t;

struct wn_mux {
    wn_transport_t super;
    const wn_mux_driver_t *driver;
    bool is_for_aggregators; /* its peers may be strangers */
    bool ignores_wireups;
    bool takes_gpu_memory;
    wn_mux_address_t *address;

    /* These need no lock. */
    wn_pool_t *pool;
    wn_freelist_t free_sends;
    wn_freelist_t free_arrivals;

    pthread_mutex_t lock;
    wn_ep_t *eps;
    struct wn_mux_channel **channels;
    size_t channel_capacity;
    uint32_t channel_serial;
    unsigned transfers;  /* sends and receives that the driver has not completed */
    wn_status_t failure; /* a message was lost, so no call can be trusted to end */
};

typedef struct wn_mux_channel {
    wn_channel_t super;
    wn_mux_t *mux;
    size_t index; /* in the multiplexer's table */
    uint64_t id;  /* the index, and above it a serial number; towards aggregators, a random one */
    int rank;
    wn_channel_address_t *address;
    wn_queue_t wireups; /* of wn_arrival_t, as is the next */
    wn_queue_t arrived;
    size_t wireup_count; /* all that have arrived */

    /* Only the channel's user touches these. */
    wn_member_t *members;
    size_t member_count;
    wn_queue_t unposted; /* sends */
    wn_queue_t taken;    /* arrivals */
    char devices[96];
} wn_mux_channel_t;

static inline wn_mux_channel_t *wn_mux_channel(wn_channel_t *channel)
{
    return (wn_mux_channel_t *)channel;
}

/* These three return NULL if there is none. */
wn_mux_channel_t *wn_mux_find_channel(const wn_mux_t *mux, uint64_t id);
wn_ep_t *wn_mux_find_ep(const wn_mux_t *mux, uint64_t process_id);
wn_member_t *wn_channel_find_member(const wn_mux_channel_t *channel, int rank);

/* Returns the sender's rank as we know it, or -1. An aggregator does not know its own. */
int wn_channel_find_source(const wn_mux_channel_t *channel, const wn_envelope_t *envelope);

/* Logs the first failure, which every channel's progress() then returns. */
void wn_mux_fail(wn_mux_t *mux, wn_status_t status, const char *what, const char *why);

#endif
