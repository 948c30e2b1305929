/* Channels over UCX. A net is one context, one worker, and one endpoint for each other process,
 * whichever channels they share. Any thread may call any of these.
 *
 * A rank has one net for all other ranks. Between ranks and aggregators, each side of a
 * communicator has a remote net, whose failure leaves the rest of the process as it was. */
#ifndef WN_NET_UCX_NET_H
#define WN_NET_UCX_NET_H

#include "base/log.h"
#include "base/settings.h"
#include "net/channel.h"

typedef struct wn_net wn_net_t;

/* How to reach one rank's end of a channel. */
typedef struct {
    int rank;
    uint64_t channel_id;
    const void *address;
    bool is_on_host;
} wn_contact_t;

typedef struct {
    const wn_settings_t *settings;
    const char *device; /* the interface to use if no setting chooses; NULL for all */
    bool has_staging;
    bool is_remote; /* it has one channel, shares no memory, and notices the death of a peer */
    bool can_sleep; /* such a net serves others, and waits for no wireup messages */
} wn_net_options_t;

/* Loads UCX, and gives its version; or NULL. */
const char *wn_net_version(wn_cause_t *cause);

wn_status_t wn_net_open(const wn_net_options_t *options, wn_net_t **net_p, wn_cause_t *cause);

/* Call when its channels are destroyed and, unless it is remote, no other process needs anything
 * from this one. */
void wn_net_close(wn_net_t *net);

/* For a net that can sleep. If arming it gives true, the descriptor is readable when there is work.
 */
bool wn_net_arm(wn_net_t *net);
int wn_net_descriptor(const wn_net_t *net);

/* The sends and receives that are under way. */
unsigned wn_net_count_transfers(wn_net_t *net);

/* Whether @size bytes from another process are laid out as an address is. */
bool wn_net_is_address(const void *address, size_t size);

/* Bytes, owned by the net, for other processes to connect with. */
const void *wn_net_address(const wn_net_t *net, size_t *size);

/* Writes " TRANSPORT/DEVICE" for each that the net may use. */
void wn_net_list_transports(const wn_net_t *net, char *list, size_t size);

/* The staging area, for one caller and for good; NULL if there is none. It outlasts the net. */
wn_staging_t *wn_net_claim_staging(wn_net_t *net);

wn_status_t wn_net_progress(wn_net_t *net);

/* Our end, as @rank, of a new channel. Messages to it are kept from now on. On a remote net
 * the id cannot be guessed, and so proves a sender's right to the channel. */
wn_status_t wn_channel_create(wn_net_t *net, int rank, wn_channel_t **channel_p, uint64_t *id);

/* Messages still on their way to it will be dropped. */
void wn_channel_destroy(wn_channel_t *channel);

/* Connects, and sends a wireup message. The other rank must do the same for us. */
wn_status_t wn_channel_connect(wn_channel_t *channel, const wn_contact_t *contact,
                               wn_cause_t *cause);

/* A rank whose wireup message has not come yet, or -1. */
int wn_channel_find_silent(wn_channel_t *channel);

/* Those that have come since that was last asked, whether or not we know their senders. */
size_t wn_channel_count_wireups(wn_channel_t *channel);

/* How many of the connected ranks read our packets where they lie. */
unsigned wn_channel_count_borrowers(wn_channel_t *channel);

/* Whether packets may have attachments. With @needs_rdma, only if every link is RDMA's too. */
bool wn_channel_takes_device_memory(wn_channel_t *channel, bool needs_rdma);

#endif
