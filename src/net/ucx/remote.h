/* Remote nets join a team's ranks to its aggregators. Their peers may die, and their failure leaves
 * the rest of the process as it was. Teams of the same ranks share one remote net in each process,
 * and so one connection, in which each team has a channel. Any thread may call these functions. */
#ifndef WN_NET_UCX_REMOTE_H
#define WN_NET_UCX_REMOTE_H

#include "net/ucx/net.h"

/* One user's hold on a remote net. It starts as all zeros. */
typedef struct {
    wn_net_t *net;
    wn_channel_t *channel;
} wn_remote_t;

/* Takes a hold on the net that was shared under @key. Returns false if there is none that works. */
bool wn_remote_find(wn_remote_t *remote, uint64_t key);

/* Opens a net, unless one was found, and then a channel whose address takes at most @address_max
 * bytes. Close @remote after a failure too. */
wn_status_t wn_remote_open(wn_remote_t *remote, wn_net_options_t options, size_t address_max,
                           wn_cause_t *cause);

/* Lets later users find the net under @key, which is not 0. */
void wn_remote_share(const wn_remote_t *remote, uint64_t key);

/* Makes every channel of the net give an error from now on, and ends its transfers. */
void wn_remote_fail(const wn_remote_t *remote);

/* Closes the channel, and the net too if this was its last user. Peers may still need either. */
void wn_remote_close(wn_remote_t *remote);

/* Counts the sends and receives that UCX has not completed, for each user of the net. */
unsigned wn_remote_count_transfers(const wn_remote_t *remote);

/* Counts the wireup messages that have reached the channel, from known senders or not. */
size_t wn_remote_count_wireups(const wn_remote_t *remote);

/* Whether polling another channel has brought this one a message or an error. */
bool wn_remote_has_news(const wn_remote_t *remote);

/* For a net that can sleep. If arming it returns true, the descriptor becomes readable when the
 * network has work for any of its channels. */
bool wn_remote_arm(const wn_remote_t *remote);
int wn_remote_descriptor(const wn_remote_t *remote);

#endif
