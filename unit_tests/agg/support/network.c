#include "unit_tests/agg/support/network.h"

#include "base/queue.h"
#include "base/util.h"
#include "unit_tests/agg/support/support.h"

#include <string.h>

enum { PACKET_ALIGNMENT = 64 };

typedef struct {
    wn_node_t node; /* first, so that a node is its transfer */
    wn_message_t message;
    int destination;
    uint64_t number; /* among those of its sender to its destination, from 1 */
    uint64_t due;    /* on the clock of the port that holds it */
} transfer_t;

typedef struct {
    uint64_t granted;
    uint64_t refused;
} quota_t;

typedef struct {
    wn_channel_t channel; /* first, so that a channel is its port */
    sim_network_t *network;
    int rank;
    uint64_t clock;     /* calls to progress() */
    uint64_t breaks_at; /* on that clock */
    quota_t quota[SIM_REQUEST_COUNT];
    uint32_t sequence; /* of the latest call */
    uint64_t *sent_to; /* messages, by rank */
    wn_queue_t leaving;
    wn_queue_t coming;
    wn_queue_t arrived;
    sim_traffic_t traffic;
} port_t;

typedef struct {
    wn_packet_t packet;
    port_t *owner; /* NULL while on the wire */
} owned_packet_t;

struct sim_network {
    int ranks;
    port_t *ports;
    uint64_t random;
    uint64_t events;
    uint64_t refusals;
    unsigned usual_delay;
    unsigned rare_delay;
    bool hurry;
    sim_tamper_t *tamper;
    void *tamper_context;
};

static void packet_destroy(wn_packet_t *packet)
{
    owned_packet_t *owned = (owned_packet_t *)packet;

    if (owned->owner != NULL) {
        owned->owner->traffic.packets--;
    }
    free(packet->data);
    free(owned);
}

static wn_packet_t *packet_create(size_t room)
{
    owned_packet_t *owned = sim_zeros(1, sizeof *owned);
    void *data;

    owned->packet.data = sim_need(posix_memalign(&data, PACKET_ALIGNMENT, room) == 0 ? data : NULL);
    owned->packet.destroy = packet_destroy;
    atomic_init(&owned->packet.references, 1);
    return &owned->packet;
}

static wn_packet_t *port_adopt(port_t *port, wn_packet_t *packet)
{
    if (packet != NULL) {
        ((owned_packet_t *)packet)->owner = port;
        port->traffic.packets++;
        port->traffic.peak_packets = WN_MAX(port->traffic.peak_packets, port->traffic.packets);
    }
    return packet;
}

/* Now and then a message is far later than those around it. */
static uint64_t port_due(port_t *port)
{
    sim_network_t *network = port->network;
    unsigned bound = sim_one_in(&network->random, 16) ? network->rare_delay : network->usual_delay;

    return port->clock + sim_below(&network->random, bound);
}

static bool port_refuses(port_t *port, sim_request_t request)
{
    quota_t *quota = &port->quota[request];

    if (quota->granted > 0) {
        quota->granted--;
        return false;
    }
    if (quota->refused == 0) {
        return false;
    }
    quota->refused--;
    port->network->refusals++;
    return true;
}

static bool port_is_broken(const port_t *port)
{
    port->network->refusals += port->clock >= port->breaks_at;
    return port->clock >= port->breaks_at;
}

static wn_packet_t *port_allocate(wn_channel_t *channel)
{
    port_t *port = (port_t *)channel;

    return port_refuses(port, SIM_ALLOCATE) ? NULL : port_adopt(port, packet_create(WN_PACKET_MAX));
}

static void port_count_flow(port_t *port, const wn_message_t *message)
{
    wn_header_t header;

    if (!wn_wire_read_header(message, &header)) {
        return;
    }
    if (header.sequence != port->sequence) {
        port->sequence = header.sequence;
        memset(port->traffic.flow_bytes, 0, sizeof port->traffic.flow_bytes);
    }
    if (message->packet != NULL) {
        port->traffic.flow_bytes[header.kind] += message->packet->size;
    }
}

static wn_status_t port_send(wn_channel_t *channel, int rank, const void *header,
                             size_t header_size, wn_packet_t *packet)
{
    port_t *port = (port_t *)channel;
    size_t size = packet != NULL ? packet->size + packet->attachment.size : 0;

    if (rank < 0 || rank >= port->network->ranks || rank == port->rank ||
        header_size > WN_HEADER_MAX ||
        size > (packet != NULL && packet->attachment.data != NULL ? WN_LARGE_PACKET_MAX
                                                                  : WN_PACKET_MAX)) {
        return WN_ERR_INVALID;
    }
    if (port_is_broken(port) || port_refuses(port, SIM_SEND)) {
        return WN_ERR_NETWORK;
    }

    transfer_t *transfer = sim_zeros(1, sizeof *transfer);
    transfer->message.source = port->rank;
    transfer->message.header_size = header_size;
    transfer->message.packet = wn_packet_hold(packet);
    memcpy(transfer->message.header, header, header_size);
    transfer->destination = rank;
    transfer->number = ++port->sent_to[rank];
    transfer->due = port_due(port);
    wn_queue_push(&port->leaving, &transfer->node);

    port_count_flow(port, &transfer->message);
    port->traffic.peers += transfer->number == 1;
    port->traffic.messages++;
    port->traffic.bytes += header_size + size;
    port->network->events++;
    return WN_OK;
}

static void transfer_leave(port_t *port, transfer_t *transfer)
{
    sim_network_t *network = port->network;
    port_t *destination = &network->ports[transfer->destination];
    wn_packet_t *original = transfer->message.packet;

    if (original != NULL) {
        const wn_attachment_t *attachment = &original->attachment;
        wn_packet_t *copy = packet_create(original->size + attachment->size);

        copy->size = original->size + attachment->size;
        memcpy(copy->data, original->data, original->size);
        if (attachment->data != NULL) {
            memcpy(copy->data + original->size, attachment->data, attachment->size);
        }
        transfer->message.packet = copy;
        wn_packet_release(original);
    }
    if (network->tamper != NULL) {
        network->tamper(network->tamper_context, &transfer->message);
    }
    transfer->due = port_due(destination);
    wn_queue_push(&destination->coming, &transfer->node);
}

static void transfer_arrive(port_t *port, transfer_t *transfer)
{
    port_adopt(port, transfer->message.packet);
    wn_queue_push(&port->arrived, &transfer->node);
}

static void port_move_due(port_t *port, wn_queue_t *queue, void (*move)(port_t *, transfer_t *))
{
    wn_queue_t all = wn_queue_take(queue);

    for (transfer_t *transfer; (transfer = (transfer_t *)wn_queue_pop(&all)) != NULL;) {
        if (transfer->due < port->clock || port->network->hurry) {
            move(port, transfer);
            port->network->events++;
        } else {
            wn_queue_push(queue, &transfer->node);
        }
    }
}

/* This network moves messages only when it is polled. */
static void port_push(WN_UNUSED wn_channel_t *channel)
{
}

static wn_status_t port_progress(wn_channel_t *channel)
{
    port_t *port = (port_t *)channel;

    if (port->network->hurry && port->breaks_at != SIM_NEVER) {
        port->breaks_at = 0;
    }
    port->clock++;
    if (port_is_broken(port)) {
        return WN_ERR_NETWORK;
    }
    port_move_due(port, &port->leaving, transfer_leave);
    port_move_due(port, &port->coming, transfer_arrive);
    return WN_OK;
}

static bool port_receive(wn_channel_t *channel, wn_message_t *message)
{
    transfer_t *transfer = (transfer_t *)wn_queue_pop(&((port_t *)channel)->arrived);

    if (transfer == NULL) {
        return false;
    }
    *message = transfer->message;
    free(transfer);
    return true;
}

static bool port_is_flushed(wn_channel_t *channel, int rank)
{
    const port_t *port = (port_t *)channel;

    for (const wn_node_t *node = port->leaving.head; node != NULL; node = node->next) {
        const transfer_t *transfer = (const transfer_t *)node;

        if (transfer->destination == rank && transfer->number < port->sent_to[rank]) {
            return false;
        }
    }
    return true;
}

static const void *port_address(wn_channel_t *channel, size_t *size)
{
    port_t *port = (port_t *)channel;

    *size = sizeof port->rank;
    return &port->rank;
}

/* The port lasts as long as its network. */
static void port_destroy(WN_UNUSED wn_channel_t *channel)
{
}

sim_network_t *sim_network_create(int ranks, uint64_t seed)
{
    static const wn_channel_ops_t ops = {.allocate = port_allocate,
                                         .send = port_send,
                                         .push = port_push,
                                         .progress = port_progress,
                                         .receive = port_receive,
                                         .is_flushed = port_is_flushed,
                                         .address = port_address,
                                         .destroy = port_destroy};
    sim_network_t *network = sim_zeros(1, sizeof *network);

    network->ranks = ranks;
    network->random = seed;
    network->usual_delay = 1U << sim_below(&network->random, 6);
    network->rare_delay = 200;
    network->ports = sim_zeros(ranks, sizeof *network->ports);
    for (int rank = 0; rank < ranks; rank++) {
        network->ports[rank] = (port_t){.channel = {.ops = &ops},
                                        .network = network,
                                        .rank = rank,
                                        .breaks_at = SIM_NEVER,
                                        .sent_to = sim_zeros(ranks, sizeof(uint64_t))};
    }
    return network;
}

static void transfers_drop(wn_queue_t *queue)
{
    for (transfer_t *transfer; (transfer = (transfer_t *)wn_queue_pop(queue)) != NULL;) {
        wn_packet_release(transfer->message.packet);
        free(transfer);
    }
}

void sim_network_drop_all(sim_network_t *network)
{
    for (port_t *port = network->ports; port < network->ports + network->ranks; port++) {
        transfers_drop(&port->leaving);
        transfers_drop(&port->coming);
        transfers_drop(&port->arrived);
    }
}

unsigned sim_network_destroy(sim_network_t *network)
{
    unsigned leaked = 0;

    sim_network_drop_all(network);
    for (port_t *port = network->ports; port < network->ports + network->ranks; port++) {
        leaked += port->traffic.packets;
        free(port->sent_to);
    }
    free(network->ports);
    free(network);
    return leaked;
}

wn_channel_t *sim_network_channel(sim_network_t *network, int rank)
{
    return &network->ports[rank].channel;
}

const sim_traffic_t *sim_network_traffic(const sim_network_t *network, int rank)
{
    return &network->ports[rank].traffic;
}

uint64_t sim_network_events(const sim_network_t *network)
{
    return network->events;
}

void sim_network_set_delays(sim_network_t *network, unsigned usual, unsigned rare)
{
    network->usual_delay = usual;
    network->rare_delay = rare;
}

void sim_network_hurry(sim_network_t *network, bool hurry)
{
    network->hurry = hurry;
}

void sim_network_tamper(sim_network_t *network, sim_tamper_t *tamper, void *context)
{
    network->tamper = tamper;
    network->tamper_context = context;
}

void sim_network_break(sim_network_t *network, int rank, uint64_t delay)
{
    port_t *port = &network->ports[rank];

    port->breaks_at = delay == SIM_NEVER ? SIM_NEVER : port->clock + delay;
}

void sim_network_refuse(sim_network_t *network, int rank, sim_request_t request, uint64_t granted,
                        uint64_t refused)
{
    network->ports[rank].quota[request] = (quota_t){granted, refused};
}

uint64_t sim_network_refusals(const sim_network_t *network)
{
    return network->refusals;
}
