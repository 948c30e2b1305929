/* An in-memory network for any number of ranks in one thread. It does the worst that a channel
 * may: a message leaves its sender only while the sender calls progress(), messages overtake each
 * other, and is_flushed() says yes while the last one is still stuck. A seed fixes every delay.
 *
 * A packet is read when it leaves, and arrives as a copy of its exact size, so that a sanitizer
 * sees any overrun. Nothing here needs Check. It aborts when the host runs out of memory. */
#ifndef WN_UNIT_AGG_SUPPORT_NETWORK_H
#define WN_UNIT_AGG_SUPPORT_NETWORK_H

#include "agg/proto/wire.h"

#define SIM_NEVER UINT64_MAX

typedef struct sim_network sim_network_t;

/* Of one rank, since the network was made. */
typedef struct {
    uint64_t bytes;    /* sent, with headers */
    uint64_t messages; /* sent */
    unsigned peers;    /* ranks that it has sent to */
    unsigned packets;  /* allocated or received, and not yet released */
    unsigned peak_packets;
    uint64_t flow_bytes[WN_FLOW_COUNT]; /* in the packets of its latest call alone */
} sim_traffic_t;

typedef enum { SIM_ALLOCATE, SIM_SEND, SIM_REQUEST_COUNT } sim_request_t;

/* May change a message as it leaves its sender, but not lengthen it. */
typedef void sim_tamper_t(void *context, wn_message_t *message);

sim_network_t *sim_network_create(int ranks, uint64_t seed);

/* Drops every message that is under way. */
void sim_network_drop_all(sim_network_t *network);

/* Drops what is under way, and gives the number of packets that were never released. */
unsigned sim_network_destroy(sim_network_t *network);

wn_channel_t *sim_network_channel(sim_network_t *network, int rank);
const sim_traffic_t *sim_network_traffic(const sim_network_t *network, int rank);

/* Rises whenever a message is sent, leaves or arrives. */
uint64_t sim_network_events(const sim_network_t *network);

/* A message waits for fewer than @usual calls to progress() at each end; or now and then, @rare. */
void sim_network_set_delays(sim_network_t *network, unsigned usual, unsigned rare);

/* While set, progress() moves every message that it may, with no delay. */
void sim_network_hurry(sim_network_t *network, bool hurry);

void sim_network_tamper(sim_network_t *network, sim_tamper_t *tamper, void *context);

/* After @delay more calls to progress(), or at once in a hurry, @rank's channel only fails.
 * SIM_NEVER calls that off. */
void sim_network_break(sim_network_t *network, int rank, uint64_t delay);

/* Grants @rank @granted more requests of a kind, and then refuses it @refused. */
void sim_network_refuse(sim_network_t *network, int rank, sim_request_t request, uint64_t granted,
                        uint64_t refused);

/* How many requests have failed, for that reason or on a broken channel. */
uint64_t sim_network_refusals(const sim_network_t *network);

#endif
