/* Channels over UCX. A process has one net: one context, one worker, and one endpoint for each
 * other process, whichever communicators they share. Any thread may call any of these. */
#ifndef WN_NET_NET_H
#define WN_NET_NET_H

#include "base/log.h"
#include "net/channel.h"

typedef struct wn_net wn_net_t;

/* How to reach one rank's end of a channel. */
typedef struct {
    int rank;
    uint64_t channel_id;
    const void *address;
    bool is_on_host;
} wn_contact_t;

wn_status_t wn_net_open(bool wants_annex, wn_net_t **net_p, wn_cause_t *cause);

/* Call when its channels are destroyed, and no other process needs anything from this one. */
void wn_net_close(wn_net_t *net);

/* Bytes, owned by the net, for other processes to connect with. */
const void *wn_net_address(const wn_net_t *net, size_t *size);

/* The annex, for one caller and for good; NULL if there is none. It outlasts the net. */
wn_annex_t *wn_net_claim_annex(wn_net_t *net);

wn_status_t wn_net_progress(wn_net_t *net);

/* Our end, as @rank, of a new channel. Messages to it are kept from now on. */
wn_status_t wn_channel_create(wn_net_t *net, int rank, wn_channel_t **channel_p, uint64_t *id);

/* Messages still on their way to it will be dropped. */
void wn_channel_destroy(wn_channel_t *channel);

/* Connects, and sends a greeting. The other rank must do the same for us. */
wn_status_t wn_channel_connect(wn_channel_t *channel, const wn_contact_t *contact,
                               wn_cause_t *cause);

/* A rank whose greeting has not come yet, or -1. */
int wn_channel_find_silent(wn_channel_t *channel);

/* How many of the connected ranks read our packets where they lie. */
unsigned wn_channel_count_borrowers(wn_channel_t *channel);

/* Whether packets may have attachments. With @needs_rdma, only if every link is RDMA's too. */
bool wn_channel_takes_device_memory(wn_channel_t *channel, bool needs_rdma);

#endif
