#include "pmpi/transport/message.h"

#include "net/mux/receive.h"
#include "net/mux/send.h"
#include "pmpi/transport/requests.h"

enum {
    LISTENERS = 16,
    MESSAGE_TAG = 0,
    ATTACHMENT_TAGS = 32767, /* every MPI has tags up to this */
};

typedef struct {
    int32_t tag;
    int32_t size;
} notice_t;

static_assert(sizeof(notice_t) + sizeof((wn_send_t *)0)->header < WN_PACKET_TRAILER_MAX,
              "the header fits after a packet, and its size in a byte");

static void on_sent(WN_UNUSED wn_mpi_net_t *net, void *send, WN_UNUSED const MPI_Status *status,
                    const char *error)
{
    wn_send_complete(send, error);
}

/* For a send that the multiplexer does not know of. */
static void on_own_sent(wn_mpi_net_t *net, void *packet, WN_UNUSED const MPI_Status *status,
                        const char *error)
{
    if (error != NULL) {
        wn_mux_fail(&net->super, WN_ERR_NETWORK, "a send failed", error);
    }
    net->super.transfers--;
    wn_packet_release(packet);
}

/* Sends the @size bytes that start @bytes, followed by the header. */
static void post_message(const wn_send_t *send, uint8_t *bytes, size_t size,
                         wn_mpi_completion_t completion)
{
    wn_mpi_net_t *net = (wn_mpi_net_t *)send->mux;

    memmove(bytes + size, send->header, send->header_size);
    bytes[size + send->header_size] = send->header_size;
    PMPI_Isend(bytes, (int)(size + send->header_size + 1), MPI_BYTE,
               ((const wn_mpi_ep_t *)send->ep)->rank, MESSAGE_TAG, net->comm,
               wn_requests_add(net, completion));
}

static void post_attachment(wn_send_t *send, wn_packet_t *spare)
{
    wn_mpi_net_t *net = (wn_mpi_net_t *)send->mux;
    notice_t notice = {(int32_t)(1 + net->attachments++ % ATTACHMENT_TAGS), (int32_t)send->size};

    net->super.transfers++;
    post_message(send, memcpy(spare->data, &notice, sizeof notice), sizeof notice,
                 (wn_mpi_completion_t){on_own_sent, spare});
    PMPI_Isend(send->data, notice.size, MPI_BYTE, ((const wn_mpi_ep_t *)send->ep)->rank, notice.tag,
               net->comm, wn_requests_add(net, (wn_mpi_completion_t){on_sent, send}));
}

const char *wn_mpi_net_post(wn_send_t *send)
{
    wn_mpi_net_t *net = (wn_mpi_net_t *)send->mux;
    wn_packet_t *packet = send->packet;
    bool has_attachment = packet != NULL && packet->attachment.data != NULL;
    wn_packet_t *spare = NULL;

    if (net->comm == MPI_COMM_NULL) {
        wn_send_complete(send, NULL);
        return NULL;
    }

    /* The room after a packet is ours only if no other send has the packet. */
    bool needs_spare = has_attachment || (packet != NULL && packet->references > 1);
    if (!wn_requests_reserve(net, 2) ||
        (needs_spare && (spare = wn_pool_get(net->super.pool)) == NULL)) {
        return "out of memory";
    }
    if (has_attachment) {
        post_attachment(send, spare);
        return NULL;
    }
    if (spare != NULL) {
        memcpy(spare->data, send->data, send->size);
        wn_packet_release(packet);
        packet = send->packet = spare;
    }
    post_message(send, packet != NULL ? packet->data : send->header, send->size,
                 (wn_mpi_completion_t){on_sent, send});
    return NULL;
}

void wn_mpi_net_flush(wn_mpi_net_t *net, const wn_mpi_ep_t *ep)
{
    if (wn_requests_reserve(net, 1)) {
        net->super.transfers++;
        PMPI_Issend(NULL, 0, MPI_BYTE, ep->rank, MESSAGE_TAG, net->comm,
                    wn_requests_add(net, (wn_mpi_completion_t){on_own_sent, NULL}));
    }
}

static void on_fetched(WN_UNUSED wn_mpi_net_t *net, void *arrival,
                       WN_UNUSED const MPI_Status *status, const char *error)
{
    wn_arrival_complete(arrival, error);
}

static void fetch_attachment(wn_mpi_net_t *net, int source, const uint8_t *message,
                             size_t header_size)
{
    notice_t notice;

    memcpy(&notice, message, sizeof notice);

    wn_arrival_t *arrival =
        wn_arrival_begin(&net->super, message + sizeof notice, header_size, notice.size, NULL);
    if (arrival != NULL && !wn_requests_reserve(net, 1)) {
        wn_arrival_complete(arrival, "out of memory");
    } else if (arrival != NULL) {
        PMPI_Irecv(arrival->destination, notice.size, MPI_BYTE, source, notice.tag, net->comm,
                   wn_requests_add(net, (wn_mpi_completion_t){on_fetched, arrival}));
    }
}

static void take_message(wn_mpi_net_t *net, int source, wn_packet_t *packet, size_t message_size)
{
    size_t header_size = packet->data[message_size - 1];
    size_t size = message_size - 1 - header_size;
    wn_envelope_t envelope;

    memcpy(&envelope, packet->data + size, sizeof envelope);
    if (envelope.kind == WN_ENVELOPE_SPLIT) {
        fetch_attachment(net, source, packet->data, header_size);
        return;
    }

    wn_arrival_t *arrival =
        wn_arrival_begin(&net->super, packet->data + size, header_size, size,
                         envelope.kind == WN_ENVELOPE_PACKET ? wn_packet_hold(packet) : NULL);
    if (arrival != NULL) {
        wn_arrival_complete(arrival, NULL);
    }
}

/* A flush is empty, and so is a receive that has been cancelled. */
static void on_received(wn_mpi_net_t *net, void *packet, const MPI_Status *status,
                        const char *error)
{
    int size = 0;

    net->listeners--;
    if (error != NULL) {
        wn_mux_fail(&net->super, WN_ERR_NETWORK, "a message was lost", error);
    } else if (net->comm != MPI_COMM_NULL) {
        PMPI_Get_count(status, MPI_BYTE, &size);
    }
    if (size > 0) {
        take_message(net, status->MPI_SOURCE, packet, size);
    }
    wn_packet_release(packet);
}

/* Messages wait in the MPI while memory is short, so that is an error only if no receive is left.
 */
static void net_listen(wn_mpi_net_t *net)
{
    for (wn_packet_t *packet; net->listeners < LISTENERS && wn_requests_reserve(net, 1) &&
                              (packet = wn_pool_get(net->super.pool)) != NULL;
         net->listeners++) {
        PMPI_Irecv(packet->data, WN_PACKET_MAX + WN_PACKET_TRAILER_MAX, MPI_BYTE, MPI_ANY_SOURCE,
                   MESSAGE_TAG, net->comm,
                   wn_requests_add(net, (wn_mpi_completion_t){on_received, packet}));
    }
    if (net->listeners == 0) {
        wn_mux_fail(&net->super, WN_ERR_NO_MEMORY, "cannot receive", "out of memory");
    }
}

void wn_mpi_net_poll(wn_mux_t *mux)
{
    wn_mpi_net_t *net = (wn_mpi_net_t *)mux;

    net_listen(net);
    wn_requests_test(net);
}
