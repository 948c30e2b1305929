#include "agg/squeezer.h"

#include "base/util.h"

#include <string.h>

enum {
    VERDICT_BYTES = 1024 * 1024,
    PACKET_MIN = 4096, /* a smaller one is mostly left over from whole blocks */
    REST_PACKETS = 64,
};

/* The link time saved must be this many times the sender's work, as the receiver works too. */
#define MARGIN 2.0

void wn_squeezer_begin(wn_squeezer_t *squeezer, wn_lossless_t mode)
{
    squeezer->mode = mode;
    squeezer->bytes_saved = 0;
    squeezer->seen_at = 0;
}

void wn_squeezer_observe(wn_squeezer_t *squeezer, bool is_starved)
{
    if (squeezer->mode != WN_LOSSLESS_AUTO) {
        return;
    }

    uint64_t now = wn_now();
    uint64_t passed = squeezer->seen_at != 0 ? now - squeezer->seen_at : 0;
    squeezer->seen_at = now;
    squeezer->elapsed += passed;
    squeezer->starved += squeezer->was_starved ? passed : 0;
    squeezer->was_starved = is_starved;
    if (squeezer->bytes >= VERDICT_BYTES) {
        bool is_link_bound = 3 * squeezer->starved >= squeezer->elapsed;

        squeezer->link_ns = is_link_bound ? (double)squeezer->elapsed / (double)squeezer->bytes : 0;
        squeezer->elapsed = squeezer->starved = squeezer->bytes = 0;
    }
}

static bool squeezer_wants(wn_squeezer_t *squeezer, wn_type_t type, const wn_packet_t *packet)
{
    if (!wn_type_is_float(type) || packet->attachment.data != NULL || packet->size < PACKET_MIN) {
        return false;
    }
    if (squeezer->mode != WN_LOSSLESS_AUTO || squeezer->link_ns == 0) {
        return squeezer->mode == WN_LOSSLESS_ALWAYS;
    }
    if (squeezer->by_type[type].rest > 0) {
        squeezer->by_type[type].rest--;
        return false;
    }
    return true;
}

static void squeezer_learn(wn_squeezer_t *squeezer, wn_type_t type, double cost_ns, double saving)
{
    __typeof__(squeezer->by_type[0]) *known = &squeezer->by_type[type];
    bool is_first = known->cost_ns == 0;

    known->cost_ns = is_first ? cost_ns : WN_MIN(cost_ns, known->cost_ns * 1.01);
    known->saving = is_first ? saving : (3 * known->saving + saving) / 4;
    squeezer->is_paying = known->saving * squeezer->link_ns >= MARGIN * known->cost_ns;
    if (!is_first && !squeezer->is_paying) {
        known->rest = REST_PACKETS;
    }
}

static wn_packet_t *squeezer_try(wn_squeezer_t *squeezer, wn_channel_t *channel, wn_type_t type,
                                 const wn_packet_t *packet)
{
    wn_packet_t *squeezed = channel->ops->allocate(channel);
    uint64_t start = wn_now();

    if (squeezed == NULL) {
        return NULL;
    }

    uint8_t *body = mempcpy(squeezed->data, &packet->size, sizeof packet->size);
    size_t size = squeezer->codec->squeeze(type, packet->data, packet->size, body,
                                           WN_PACKET_MAX - sizeof packet->size);
    squeezed->size = size > 0 ? WN_MIN(sizeof packet->size + size, packet->size) : packet->size;
    squeezer_learn(squeezer, type, (double)(wn_now() - start) / packet->size,
                   1 - (double)squeezed->size / packet->size);
    if (squeezed->size == packet->size) {
        wn_packet_release(squeezed);
        return NULL;
    }
    return squeezed;
}

wn_packet_t *wn_squeezer_squeeze(wn_squeezer_t *squeezer, wn_channel_t *channel, wn_type_t type,
                                 const wn_packet_t *packet, unsigned links)
{
    wn_packet_t *squeezed = links > 0 && squeezer_wants(squeezer, type, packet)
                                ? squeezer_try(squeezer, channel, type, packet)
                                : NULL;
    uint64_t size = squeezed != NULL ? squeezed->size : packet->size;

    squeezer->bytes += squeezer->seen_at != 0 ? links * size : 0;
    squeezer->bytes_saved += links * (packet->size - size);
    return squeezed;
}

wn_status_t wn_squeezer_expand(const wn_squeezer_t *squeezer, wn_channel_t *channel, wn_type_t type,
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
    if (!squeezer->codec->expand(type, packet->data + sizeof size, packet->size - sizeof size,
                                 original->data, size)) {
        wn_packet_release(original);
        return WN_ERR_PROTOCOL;
    }
    original->size = size;
    *original_p = original;
    return WN_OK;
}
