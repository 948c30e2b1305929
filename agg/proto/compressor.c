#include "agg/proto/compressor.h"

#include "base/util.h"

#include <string.h>

enum {
    JUDGE_AFTER_BYTES = 1024 * 1024,
    PACKET_MIN = 4096, /* a smaller one is mostly left over from whole blocks */
    SKIPPED_PACKETS = 128,
    DECODE_EVERY = 64, /* packets, to time that, while coding pays */
    TRIED_PACKETS =
        3, /* in a row, because the first finds the caches cold and takes twice as long */
};

/* Coding overlaps with the link, and so is free for as long as it is faster. Encoding and decoding
 * may take this share of the link's time. Decoding must be counted, or a peer that is slow at it
 * would look like a slow link, and keep the coding on. */
#define COST_SHARE_MAX 0.5
#define SAVING_MIN     0.03

/* Above 4 Gbit/s, a wait for credit is as likely to mean a busy peer as a full link. */
#define LINK_NS_MIN 2.0

void wn_compressor_begin(wn_compressor_t *compressor, wn_lossless_t mode)
{
    compressor->mode = mode;
    compressor->bytes_saved = 0;
    compressor->seen_at = 0;
}

void wn_compressor_observe(wn_compressor_t *compressor, bool is_starved)
{
    if (compressor->mode != WN_LOSSLESS_AUTO) {
        return;
    }

    uint64_t now = wn_now();
    uint64_t passed = compressor->seen_at != 0 ? now - compressor->seen_at : 0;
    compressor->seen_at = now;
    compressor->elapsed += passed;
    compressor->starved += compressor->was_starved ? passed : 0;
    compressor->was_starved = is_starved;
    if (compressor->bytes >= JUDGE_AFTER_BYTES) {
        /* Coding fills some of the idle time, so it takes more to start than to go on. */
        unsigned thirds = wn_compressor_is_active(compressor) ? 1 : 2;
        bool is_link_bound = 3 * compressor->starved >= thirds * compressor->elapsed &&
                             (double)compressor->elapsed >= LINK_NS_MIN * (double)compressor->bytes;

        compressor->link_ns =
            is_link_bound ? (double)compressor->elapsed / (double)compressor->bytes : 0;
        compressor->elapsed = compressor->starved = compressor->bytes = 0;
    }
}

static bool compressor_wants(wn_compressor_t *compressor, wn_type_t type, const wn_packet_t *packet)
{
    if (!wn_type_is_float(type) || packet->attachment.data != NULL || packet->size < PACKET_MIN) {
        return false;
    }
    if (compressor->mode != WN_LOSSLESS_AUTO || compressor->link_ns == 0) {
        return compressor->mode == WN_LOSSLESS_ALWAYS;
    }
    if (compressor->by_type[type].skip > 0) {
        compressor->by_type[type].skip--;
        return false;
    }
    return true;
}

/* Noise only adds time, so a cost is the least of late. */
static void cost_update(double *cost_ns, uint64_t start, size_t bytes)
{
    double latest = (double)(wn_now() - start) / (double)bytes;

    *cost_ns = *cost_ns == 0 ? latest : WN_MIN(latest, *cost_ns * 1.01);
}

static void compressor_time_decoding(wn_compressor_t *compressor, wn_channel_t *channel,
                                     wn_type_t type, const wn_packet_t *compressed)
{
    __typeof__(compressor->by_type[0]) *known = &compressor->by_type[type];
    bool is_due = known->packets++ % DECODE_EVERY == 0 || !compressor->is_paying;
    uint64_t start = wn_now();
    wn_packet_t *original;

    if (is_due && compressor->mode == WN_LOSSLESS_AUTO &&
        wn_packet_decompress(compressor->codec, channel, type, compressed, &original) == WN_OK) {
        known->decode_ns = compressor->is_paying ? 0 : known->decode_ns;
        cost_update(&known->decode_ns, start, original->size);
        wn_packet_release(original);
    }
}

static void compressor_learn(wn_compressor_t *compressor, wn_type_t type, double saving)
{
    __typeof__(compressor->by_type[0]) *known = &compressor->by_type[type];

    known->saving = known->saving == 0 ? saving : (3 * known->saving + saving) / 4;

    double link_ns = compressor->link_ns * (1 - known->saving); /* for each byte before coding */
    compressor->is_paying = known->saving >= SAVING_MIN && link_ns >= LINK_NS_MIN &&
                            known->encode_ns + known->decode_ns <= COST_SHARE_MAX * link_ns;
    known->failures = compressor->is_paying ? 0 : known->failures + 1;
    if (known->failures == TRIED_PACKETS) {
        known->failures = 0;
        known->skip = SKIPPED_PACKETS;
    }
}

static wn_packet_t *compressor_try(wn_compressor_t *compressor, wn_channel_t *channel,
                                   wn_type_t type, const wn_packet_t *packet)
{
    wn_packet_t *compressed = channel->ops->allocate(channel);
    uint64_t start = wn_now();

    if (compressed == NULL) {
        return NULL;
    }

    uint8_t *body = mempcpy(compressed->data, &packet->size, sizeof packet->size);
    size_t size = compressor->codec->compress(type, packet->data, packet->size, body,
                                              WN_PACKET_MAX - sizeof packet->size);
    compressed->size = size > 0 ? WN_MIN(sizeof packet->size + size, packet->size) : packet->size;
    cost_update(&compressor->by_type[type].encode_ns, start, packet->size);
    if (compressed->size < packet->size) {
        compressor_time_decoding(compressor, channel, type, compressed);
    }
    compressor_learn(compressor, type, 1 - (double)compressed->size / packet->size);
    if (compressed->size == packet->size) {
        wn_packet_release(compressed);
        return NULL;
    }
    return compressed;
}

wn_packet_t *wn_compressor_compress(wn_compressor_t *compressor, wn_channel_t *channel,
                                    wn_type_t type, const wn_packet_t *packet, unsigned links)
{
    wn_packet_t *compressed = links > 0 && compressor_wants(compressor, type, packet)
                                  ? compressor_try(compressor, channel, type, packet)
                                  : NULL;
    uint64_t size = compressed != NULL ? compressed->size : packet->size;

    compressor->bytes += compressor->seen_at != 0 ? links * (size + packet->attachment.size) : 0;
    compressor->bytes_saved += links * (packet->size - size);
    return compressed;
}

wn_status_t wn_packet_decompress(const wn_codec_t *codec, wn_channel_t *channel, wn_type_t type,
                                 const wn_packet_t *packet, wn_packet_t **original_p)
{
    uint32_t size = UINT32_MAX;

    if (packet->size >= sizeof size) {
        memcpy(&size, packet->data, sizeof size);
    }
    if (size > WN_PACKET_MAX) {
        return WN_ERR_PROTOCOL;
    }

    wn_packet_t *original = channel->ops->allocate(channel);
    if (original == NULL) {
        return WN_ERR_NO_MEMORY;
    }
    if (!codec->decompress(type, packet->data + sizeof size, packet->size - sizeof size,
                           original->data, size)) {
        wn_packet_release(original);
        return WN_ERR_PROTOCOL;
    }
    original->size = size;
    *original_p = original;
    return WN_OK;
}
