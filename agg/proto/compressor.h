/* The compressor codes the exponents in outgoing packets, for as long as the link, and not the
 * processor, limits this sender. Each sender decides for itself, because a message says whether it
 * is compressed, and the bits of the sum are the same either way.
 *
 * A compressed packet is its original size, as a uint32_t, and then the codec's output. */
#ifndef WN_AGG_PROTO_COMPRESSOR_H
#define WN_AGG_PROTO_COMPRESSOR_H

#include "codec/codec.h"
#include "net/channel.h"

typedef enum { WN_LOSSLESS_NEVER, WN_LOSSLESS_AUTO, WN_LOSSLESS_ALWAYS } wn_lossless_t;

typedef struct {
    const wn_codec_t *codec;
    wn_lossless_t mode;
    uint64_t bytes_saved; /* on all links, in this call */

    /* The measurements since the link was last judged. */
    uint64_t seen_at; /* 0 between calls */
    bool was_starved; /* at that time */
    uint64_t elapsed;
    uint64_t starved; /* the part of it spent with nothing to do but wait for credit */
    uint64_t bytes;

    double link_ns; /* for each byte, while the link is the bottleneck; or else 0 */
    bool is_paying; /* for the latest packet that was tried */
    struct {
        double encode_ns; /* for each byte, as is the next */
        double decode_ns;
        unsigned packets;
        double saving;     /* a share of the bytes */
        unsigned failures; /* tries in a row that have not paid */
        unsigned skip;     /* packets to skip before the next try */
    } by_type[WN_TYPE_COUNT];
} wn_compressor_t;

void wn_compressor_begin(wn_compressor_t *compressor, wn_lossless_t mode);

/* Call it after each progress of a round in which all ranks have arrived. @is_starved says that
 * there was nothing to do but wait for credit. */
void wn_compressor_observe(wn_compressor_t *compressor, bool is_starved);

/* Whether the link is the bottleneck, and slow enough for packets to be compressed. */
static inline bool wn_compressor_is_active(const wn_compressor_t *compressor)
{
    return compressor->link_ns > 0 && compressor->is_paying;
}

/* Returns a compressed copy of @packet, which is to go over @links network links, or NULL if
 * compressing would not pay. */
wn_packet_t *wn_compressor_compress(wn_compressor_t *compressor, wn_channel_t *channel,
                                    wn_type_t type, const wn_packet_t *packet, unsigned links);

/* Gives a new reference to the original of a compressed @packet. */
wn_status_t wn_packet_decompress(const wn_codec_t *codec, wn_channel_t *channel, wn_type_t type,
                                 const wn_packet_t *packet, wn_packet_t **original_p);

#endif
