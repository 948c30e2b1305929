/* The wire format. All numbers are little-endian, as are all hosts that Winnow builds on.
 *
 * A message is a header and, for data, a packet. A packet is a run of records, each one packed
 * chunk: a wn_record_t, then its data. Raw data starts at the packet's next whole line. */
#ifndef WN_AGG_PROTO_WIRE_H
#define WN_AGG_PROTO_WIRE_H

#include "codec/codec.h"
#include "net/channel.h"

#include <assert.h>

/* Ranks compare this at set-up. Raise it with any change to what they send or expect. */
enum { WN_WIRE_VERSION = 3 };

/* Each flow of a link has its own credits, so that none can stall another. */
typedef enum {
    WN_FLOW_UP,     /* a member's sum, to its group's parent */
    WN_FLOW_ACROSS, /* a member's sum, to the other members of a group with no parent */
    WN_FLOW_DOWN,   /* the whole sum */
    WN_FLOW_COUNT
} wn_flow_t;

typedef enum {
    /* The kinds below WN_FLOW_COUNT are data on that flow. */
    WN_KIND_CREDIT = WN_FLOW_COUNT, /* only the credits that every header carries */
    WN_KIND_AGREEMENT_CHILD,        /* the summary of a child's subtree */
    WN_KIND_AGREEMENT_REST,         /* a summary that covers the ranks outside ours */
    WN_KIND_FIN,                    /* the sender needs nothing more for this call */
    WN_KIND_ABORT,                  /* the summary's rank has given up, with its flags for status */
    WN_KIND_ANNOUNCEMENT,           /* to an aggregator: the call is on, and needs it */
    WN_KIND_PING,                   /* the receiver answers with its credits */
    WN_KIND_COUNT
} wn_kind_t;

/* One rank's arguments to a call. */
typedef struct {
    uint64_t count;
    uint32_t type;
    int32_t rank;
} wn_signature_t;

/* The least and the greatest claim of some ranks, and the flags that any of them raised. */
typedef struct {
    wn_signature_t least;
    wn_signature_t greatest;
    uint64_t flags;
} wn_summary_t;

enum { WN_AGGREGATORS_MAX = 16 };

typedef struct {
    uint32_t first_chunk; /* those before it went by direct exchange */
    uint8_t agg;          /* a wn_agg_share_t */
    uint8_t aggregators;
    uint8_t seat;     /* the receiver's, among them */
    uint8_t reserved; /* zero */
} wn_announcement_t;

/* The most packets that may be under way on one flow of a link. */
enum { WN_CREDITS_MAX = 8 };

typedef struct {
    uint8_t kind;
    uint8_t type;
    uint8_t reserved;                 /* zero */
    uint8_t is_compressed;            /* its packet: see compressor.h */
    uint32_t sequence;                /* of the call on its communicator */
    uint64_t count;                   /* of elements in the call */
    uint16_t consumed[WN_FLOW_COUNT]; /* packets ever taken from the receiver, modulo 2^16 */
    uint16_t credits;                 /* how many the sender allows itself up, and down */
    union {
        wn_summary_t summary; /* sent only with the agreement, or an abort */
        wn_announcement_t announcement;
    };
} wn_header_t;

/* In place of a packing: the sender leaves this chunk and the rest to the tree pipeline. */
enum { WN_RECORD_VETO = UINT8_MAX };

typedef struct {
    uint32_t chunk;
    uint16_t size;
    uint8_t packing;
    uint8_t pages;
} wn_record_t;

static_assert(sizeof(wn_header_t) == 64 && sizeof(wn_header_t) <= WN_HEADER_MAX, "wire layout");
static_assert(sizeof(wn_record_t) == 8, "wire layout");
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the wire is little-endian");

/* The longest chunk of which two raw ones share a packet. */
enum { WN_WIRE_CHUNK_MAX = 31 * 1024 };

/* Below this, sharing a buffer among more roots costs more messages than it saves time. */
enum { WN_WIRE_CHUNK_MIN = 4096 };

static_assert(2 * (WN_WIRE_CHUNK_MAX + WN_LINE_BYTES) <= WN_PACKET_MAX, "two chunks a packet");
static_assert((int)WN_WIRE_CHUNK_MAX <= (int)WN_CHUNK_BYTES, "the codec takes a chunk whole");

/* How many of @header's bytes are sent. */
size_t wn_wire_header_size(const wn_header_t *header);

/* False if @message has no well-formed header, or the wrong body for its kind. */
bool wn_wire_read_header(const wn_message_t *message, wn_header_t *header);

/* Whether a packed chunk of @size bytes, in any packing, can be appended. */
static inline bool wn_wire_has_room(const wn_packet_t *packet, size_t size)
{
    return packet->attachment.data == NULL &&
           packet->size + sizeof(wn_record_t) + WN_LINE_BYTES + size <= WN_PACKET_MAX;
}

/* Appends a record for @packed, and gives the place where the caller writes its data. */
void *wn_wire_append(wn_packet_t *packet, size_t chunk, const wn_packed_t *packed);

/* Makes @packed, whose data is @attachment, the only record of an empty packet. */
void wn_wire_attach(wn_packet_t *packet, size_t chunk, const wn_packed_t *packed,
                    wn_attachment_t attachment);

/* Reads the record at @offset, and moves that on to the next. False if it overruns the packet.
 * The packed chunk's data is yet to be checked by the codec. */
bool wn_wire_read_record(const wn_packet_t *packet, size_t *offset, size_t *chunk,
                         wn_packed_t *packed);

#endif
