/* A send batch gathers the packed chunks for one fanout into a packet. Messages are thus sized by
 * their packed bytes, and an empty chunk costs only its 8-byte record. While a batch lacks credit,
 * it goes on filling. */
#ifndef WN_AGG_PROTO_SEND_BATCH_H
#define WN_AGG_PROTO_SEND_BATCH_H

#include "agg/proto/send_queue.h"

/* A size for which only an empty packet has room. */
enum { WN_SEND_BATCH_ALONE = WN_PACKET_MAX - sizeof(wn_record_t) - WN_LINE_BYTES };

typedef struct {
    const wn_fanout_t *fanout;
    wn_packet_t *packet; /* or NULL */
    size_t first_chunk;  /* in the packet */
    size_t last_size;    /* of its latest packed chunk */
} wn_send_batch_t;

/* Makes room for a packed chunk of up to @size bytes. WN_IN_PROGRESS means no credit yet. */
wn_status_t wn_send_batch_reserve(wn_send_batch_t *batch, wn_send_queue_t *queue, size_t size);

/* Adds @packed to the room just made, and gives the place for its data. */
void *wn_send_batch_append(wn_send_batch_t *batch, size_t chunk, const wn_packed_t *packed);

/* Puts @packed in a packet of its own, without copying its data. The room reserved for it must be
 * WN_SEND_BATCH_ALONE. */
void wn_send_batch_attach(wn_send_batch_t *batch, size_t chunk, const wn_packed_t *packed,
                          wn_attachment_t attachment);

/* An empty batch may hold a packet, if room was reserved for a chunk that then had to wait. */
static inline bool wn_send_batch_is_empty(const wn_send_batch_t *batch)
{
    return batch->packet == NULL || batch->packet->size == 0;
}

/* Whether another packed chunk like the last would not fit. */
static inline bool wn_send_batch_is_full(const wn_send_batch_t *batch)
{
    return !wn_wire_has_room(batch->packet, batch->last_size);
}

/* Sends the packet. WN_IN_PROGRESS means no credit yet. */
wn_status_t wn_send_batch_flush(wn_send_batch_t *batch, wn_send_queue_t *queue);

void wn_send_batch_discard(wn_send_batch_t *batch);

#endif
