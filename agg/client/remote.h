/* One end of the data connections between a communicator's ranks and its aggregators: a remote net,
 * its one channel, and the card by which the other side finds them. */
#ifndef WN_AGG_CLIENT_REMOTE_H
#define WN_AGG_CLIENT_REMOTE_H

#include "agg/client/lane_request.h"
#include "net/ucx/net.h"

typedef struct {
    wn_net_t *net; /* NULL while it is closed */
    wn_channel_t *channel;
    size_t card_size;
    uint8_t card[WN_CARD_MAX]; /* zero past its size */
} wn_remote_t;

wn_status_t wn_remote_open(wn_remote_t *remote, wn_net_options_t options, wn_cause_t *cause);
void wn_remote_close(wn_remote_t *remote);

/* Checks the other side's card, and from now on knows it as @rank. */
wn_status_t wn_remote_connect(wn_remote_t *remote, int rank, const void *card, size_t size,
                              wn_cause_t *cause);

#endif
