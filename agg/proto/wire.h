/* The wire format. All numbers are little-endian, as are all hosts that Winnow builds on.
 *
 * A message is a header and, for data, a packet. A packet is a run of records, each one packed
 * chunk: a wn_record_t, then its data. Raw data starts at the packet's next whole line. */
#ifndef WN_AGG_PROTO_WIRE_H
#define WN_AGG_PROTO_WIRE_H

#include "agg/proto/ballot.h"
#include "agg/topo/schedule.h"
#include "codec/codec.h"
#include "net/channel.h"

#include <assert.h>

enum {
    /* A job and an aggregator must have the same. Raise it with any change to the messages between
     * them. */
    WN_WIRE_VERSION = 3,

    /* The ranks of a team must have the same. Raise it with any change to what they exchange. */
    WN_TEAM_VERSION = 7,
};

/* Every round has a sequence number, which wraps. Its high bits number the coll, and its low bits
 * the round within the coll. Ranks that leave a coll at different rounds, after a failure, thus
 * meet again at the next coll. */
enum { WN_SEQUENCE_ROUND_MASK = (1 << 14) - 1 };

static inline uint32_t wn_sequence_next_coll(uint32_t sequence)
{
    return (sequence | WN_SEQUENCE_ROUND_MASK) + 1;
}

static inline bool wn_sequence_is_same_coll(uint32_t a, uint32_t b)
{
    return (a ^ b) <= WN_SEQUENCE_ROUND_MASK;
}

/* Positive if @a is the later one. */
static inline int32_t wn_sequence_compare(uint32_t a, uint32_t b)
{
    return (int32_t)(a - b);
}

/* What every message of a round repeats. */
typedef struct {
    uint32_t sequence;
    wn_type_t type;
    uint64_t shape; /* see agg/mem/recipients.h */
    bool is_interleaved;
} wn_round_id_t;

typedef enum {
    /* The kinds below WN_FLOW_COUNT are data on that flow. */
    WN_KIND_CREDIT = WN_FLOW_COUNT, /* only the credits that every header carries */
    WN_KIND_AGREEMENT_CHILD,        /* the summary of a child's subtree */
    WN_KIND_AGREEMENT_OUTSIDE,      /* a summary that covers the ranks outside ours */
    WN_KIND_FIN,                    /* the sender needs nothing more for this coll */
    WN_KIND_ABORT,                  /* the coll has failed: see below */
    WN_KIND_ANNOUNCEMENT,           /* to an aggregator: all ranks are in this round, and need it */
    WN_KIND_PING,                   /* the receiver answers with its credits */
    WN_KIND_INTERRUPT,              /* the round has lost an aggregator, and the coll goes on */
    WN_KIND_VETO, /* the sender leaves a chunk and the rest to the tree pipeline */
    WN_KIND_COUNT
} wn_kind_t;

/* The arguments of one rank that all must share. */
typedef struct __attribute__((packed)) {
    uint64_t shape;
    int32_t rank;
    uint8_t type;
    uint8_t reserved;
} wn_signature_t;

/* The merged ballots of some ranks, and the least and the greatest of their signatures. In an
 * abort, the objector is the rank that first gave up, and the value is its wn_status_t. */
typedef struct {
    wn_ballot_t ballot;
    wn_signature_t least;
    wn_signature_t greatest;
} wn_summary_t;

enum { WN_AGGREGATORS_MAX = 16 };

typedef struct {
    uint32_t first_chunk; /* those before it went by direct exchange */
    uint8_t share;        /* a wn_agg_share_t */
    uint8_t aggregators;
    uint8_t index;    /* the receiver's, among them */
    uint8_t reserved; /* zero */
} wn_announcement_t;

/* The most packets that may be in flight on one flow to an aggregator, or on a short link. */
enum { WN_CREDITS_MAX = 8 };

typedef struct {
    uint8_t kind;
    uint8_t type;
    uint8_t is_interleaved;           /* never to or from an aggregator */
    uint8_t is_compressed;            /* its packet: see compressor.h */
    uint32_t sequence;                /* of the round */
    uint64_t shape;                   /* of the round; for an aggregator, that is its count */
    uint16_t consumed[WN_FLOW_COUNT]; /* packets ever taken from the receiver, modulo 2^16 */
    uint16_t credits;                 /* how many the sender allows itself up, and down */
    union {
        wn_summary_t summary; /* sent only with the agreement, or an abort */
        wn_announcement_t announcement;
        uint32_t vetoed_chunk;
    };
} wn_header_t;

/* In place of a packing, in a direct exchange: the rest of the packet is this chunk and the next
 * few, all raw and of the record's size. */
enum { WN_RECORD_RUN = UINT8_MAX };

typedef struct {
    uint32_t chunk;
    uint16_t size;
    uint8_t packing;
    uint8_t pages;
} wn_record_t;

static_assert(sizeof(wn_header_t) == 64 && sizeof(wn_header_t) <= WN_HEADER_MAX, "wire layout");
static_assert(sizeof(wn_record_t) == 8, "wire layout");
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the wire is little-endian");

static_assert(2 * (WN_WIRE_CHUNK_MAX + WN_LINE_BYTES) <= WN_PACKET_MAX, "two chunks a packet");
static_assert((int)WN_WIRE_CHUNK_MAX <= (int)WN_CHUNK_BYTES, "the codec takes a chunk whole");

/* Whether a message is for the round's pipeline. */
static inline bool wn_wire_is_data(const wn_header_t *header)
{
    return header->kind < WN_FLOW_COUNT || header->kind == WN_KIND_VETO;
}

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
