/* An outlet gathers the pieces for one fanout into a packet, so that messages are sized by their
 * packed bytes and empty spans ride along. While it lacks credit it goes on filling. */
#ifndef WN_AGG_OUTLET_H
#define WN_AGG_OUTLET_H

#include "agg/links.h"

/* A size for which only an empty packet has room. */
enum { WN_OUTLET_ALONE = WN_PACKET_MAX - sizeof(wn_record_t) - WN_LINE_BYTES };

typedef struct {
    const wn_fanout_t *fanout;
    wn_packet_t *packet; /* or NULL */
    size_t first_span;   /* in the packet */
    size_t last_size;    /* of its latest piece */
} wn_outlet_t;

/* Makes room for a piece of up to @size bytes. WN_IN_PROGRESS means no credit yet. */
wn_status_t wn_outlet_reserve(wn_outlet_t *outlet, wn_links_t *links, size_t size);

/* Adds @piece to the room just made, and gives the place for its data. */
void *wn_outlet_append(wn_outlet_t *outlet, size_t span, const wn_piece_t *piece);

/* Fills room of WN_OUTLET_ALONE with @piece, whose data stays where it is. */
void wn_outlet_attach(wn_outlet_t *outlet, size_t span, const wn_piece_t *piece,
                      wn_attachment_t attachment);

/* It may hold a packet even so, if room was made for a piece that then had to wait. */
static inline bool wn_outlet_is_empty(const wn_outlet_t *outlet)
{
    return outlet->packet == NULL || outlet->packet->size == 0;
}

/* Whether another piece like the last would not fit. */
static inline bool wn_outlet_is_full(const wn_outlet_t *outlet)
{
    return !wn_wire_has_room(outlet->packet, outlet->last_size);
}

/* Sends the packet. WN_IN_PROGRESS means no credit yet. */
wn_status_t wn_outlet_flush(wn_outlet_t *outlet, wn_links_t *links);

void wn_outlet_discard(wn_outlet_t *outlet);

#endif
