#include "agg/control/frame.h"

#include <assert.h>
#include <string.h>

#define MAGIC "WN"

enum { AT_VERSION = 2, AT_KIND = 3, AT_SIZE = 4 };

static const struct {
    const char *name;
    size_t fields_max;
} frame_kinds[WN_FRAME_COUNT] = {
    [WN_FRAME_CHALLENGE] = {"challenge", WN_NONCE_SIZE},
    [WN_FRAME_REFUSAL] = {"refusal", sizeof(wn_cause_t)},
    [WN_FRAME_RESPONSE] = {"response", WN_NONCE_SIZE},
    [WN_FRAME_WELCOME] = {"welcome", 0},
    [WN_FRAME_JOIN] = {"join", WN_NAME_SIZE + sizeof(uint64_t) + sizeof(uint32_t) + WN_REQUEST_MAX},
    [WN_FRAME_QUERY] = {"query", 0},
    [WN_FRAME_GRANT] = {"grant", sizeof(uint32_t) + WN_REPLY_MAX},
    [WN_FRAME_STATS] = {"stats", sizeof(wn_daemon_stats_t)},
    [WN_FRAME_DENIAL] = {"denial", sizeof(wn_cause_t)},
};

/* A walk over a frame's fields. It decodes them if @in is set, encodes them if @out is set, and
 * otherwise only measures them. One function for each layout thus serves all three. */
typedef struct {
    const uint8_t *in;
    uint8_t *out;
    size_t at;
    size_t end;
    bool is_bad;
} walk_t;

static bool walk_has(walk_t *walk, size_t size)
{
    walk->is_bad |= size > walk->end - walk->at;
    return !walk->is_bad;
}

static void walk_bytes(walk_t *walk, void *field, size_t size)
{
    if (!walk_has(walk, size)) {
        return;
    }
    if (walk->in != NULL) {
        memcpy(field, walk->in + walk->at, size);
    } else if (walk->out != NULL) {
        memcpy(walk->out + walk->at, field, size);
    }
    walk->at += size;
}

/* Returns the number that was read or written. If it exceeds @max, the walk fails and 0 is
 * returned. */
static uint64_t walk_number(walk_t *walk, uint64_t value, size_t width, uint64_t max)
{
    uint8_t bytes[sizeof value];

    for (size_t i = 0; i < width; i++) {
        bytes[i] = value >> 8 * i;
    }
    walk_bytes(walk, bytes, width);
    value = 0;
    for (size_t i = 0; i < width; i++) {
        value |= (uint64_t)bytes[i] << 8 * i;
    }
    walk->is_bad |= value > max;
    return walk->is_bad ? 0 : value;
}

static void walk_u64(walk_t *walk, uint64_t *field)
{
    *field = walk_number(walk, *field, sizeof *field, UINT64_MAX);
}

static void walk_u32(walk_t *walk, unsigned *field, uint32_t max)
{
    *field = walk_number(walk, *field, sizeof max, max);
}

static void make_printable(char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] < ' ' || text[i] > '~') {
            text[i] = '?';
        }
    }
}

static void walk_text(walk_t *walk, char *text, size_t capacity)
{
    size_t length = walk_number(walk, strnlen(text, capacity - 1), 1, capacity - 1);

    make_printable(text, length);
    walk_bytes(walk, text, length);
    make_printable(text, length);
    text[length] = '\0';
}

static void walk_payload(walk_t *walk, wn_frame_t *frame, size_t max)
{
    frame->payload_size = walk_number(walk, frame->payload_size, sizeof(uint32_t), max);
    if (!walk_has(walk, frame->payload_size)) {
        return;
    }
    if (walk->in != NULL) {
        frame->payload = walk->in + walk->at;
    } else if (walk->out != NULL && frame->payload_size > 0) {
        memcpy(walk->out + walk->at, frame->payload, frame->payload_size);
    }
    walk->at += frame->payload_size;
}

static void walk_usage(walk_t *walk, wn_usage_t *usage)
{
    walk_u64(walk, &usage->calls);
    walk_u64(walk, &usage->reduced);
    walk_u64(walk, &usage->received);
    walk_u64(walk, &usage->sent);
    walk_u64(walk, &usage->waited);
}

static void walk_job(walk_t *walk, wn_job_stats_t *job)
{
    walk_u64(walk, &job->lane);
    walk_text(walk, job->name, sizeof job->name);
    walk_text(walk, job->peer, sizeof job->peer);
    walk_u32(walk, &job->activity, WN_LANE_ACTIVITY_COUNT - 1);
    walk_u32(walk, &job->thread, UINT32_MAX);
    walk_u32(walk, &job->ranks, UINT32_MAX);
    walk_u64(walk, &job->memory);
    walk_u64(walk, &job->work);
    walk_u64(walk, &job->age);
    walk_usage(walk, &job->usage);
}

static void walk_stats(walk_t *walk, wn_daemon_stats_t *stats)
{
    walk_text(walk, stats->version, sizeof stats->version);
    walk_u32(walk, &stats->policy, WN_POLICY_COUNT - 1);
    walk_u32(walk, &stats->threads, UINT32_MAX);
    walk_u32(walk, &stats->connections, UINT32_MAX);
    walk_u64(walk, &stats->uptime);
    walk_u64(walk, &stats->memory_limit);
    walk_u64(walk, &stats->memory_reserved);
    walk_u64(walk, &stats->granted);
    walk_usage(walk, &stats->total);
    for (int i = 0; i < WN_REFUSED_COUNT; i++) {
        walk_u64(walk, &stats->refusals[i]);
    }
    walk_u32(walk, &stats->job_count, WN_JOBS_MAX);
    for (unsigned i = 0; i < stats->job_count; i++) {
        walk_job(walk, &stats->jobs[i]);
    }
}

static void walk_fields(walk_t *walk, wn_frame_t *frame)
{
    switch (frame->kind) {
    case WN_FRAME_CHALLENGE:
    case WN_FRAME_RESPONSE:
        walk_bytes(walk, frame->nonce, sizeof frame->nonce);
        break;
    case WN_FRAME_REFUSAL:
    case WN_FRAME_DENIAL:
        walk_text(walk, frame->cause.text, sizeof frame->cause.text);
        break;
    case WN_FRAME_JOIN:
        walk_text(walk, frame->join.name, sizeof frame->join.name);
        walk_u64(walk, &frame->join.work);
        walk_payload(walk, frame, WN_REQUEST_MAX);
        break;
    case WN_FRAME_GRANT:
        walk_payload(walk, frame, WN_REPLY_MAX);
        break;
    case WN_FRAME_STATS:
        walk_stats(walk, &frame->stats);
        break;
    default:
        break;
    }
}

bool wn_frame_has_mac(wn_frame_kind_t kind)
{
    return kind != WN_FRAME_CHALLENGE && kind != WN_FRAME_REFUSAL;
}

static size_t mac_size(wn_frame_kind_t kind)
{
    return wn_frame_has_mac(kind) ? WN_MAC_SIZE : 0;
}

size_t wn_frame_encode(const wn_frame_t *frame, uint8_t *bytes)
{
    walk_t walk = {.out = bytes, .at = WN_FRAME_HEADER_SIZE, .end = SIZE_MAX};
    wn_frame_t copy = *frame;

    walk_fields(&walk, &copy);
    assert(!walk.is_bad);

    size_t size = walk.at + mac_size(frame->kind);
    if (bytes != NULL) {
        bytes[0] = MAGIC[0];
        bytes[1] = MAGIC[1];
        bytes[AT_VERSION] = WN_FRAME_VERSION;
        bytes[AT_KIND] = frame->kind;
        walk.at = AT_SIZE;
        walk_number(&walk, size, sizeof(uint32_t), UINT32_MAX);
    }
    return size;
}

wn_status_t wn_frame_measure(const uint8_t *header, unsigned kinds, size_t *size, wn_cause_t *cause)
{
    walk_t walk = {.in = header, .at = AT_SIZE, .end = WN_FRAME_HEADER_SIZE};
    unsigned kind = header[AT_KIND];

    if (memcmp(header, MAGIC, strlen(MAGIC)) != 0) {
        return wn_fail(cause, WN_ERR_PROTOCOL,
                       "what came is not Winnow's control protocol: check the address and port");
    }
    if (header[AT_VERSION] != WN_FRAME_VERSION) {
        return wn_fail(cause, WN_ERR_PROTOCOL,
                       "a frame has version %u, not %u: install the same Winnow on both hosts",
                       header[AT_VERSION], WN_FRAME_VERSION);
    }
    if (kind >= WN_FRAME_COUNT || (kinds & WN_FRAME_BIT(kind)) == 0) {
        return wn_fail(cause, WN_ERR_PROTOCOL, "a frame of kind %u has no place here", kind);
    }

    size_t least = WN_FRAME_HEADER_SIZE + mac_size(kind);
    size_t most = least + frame_kinds[kind].fields_max;
    *size = walk_number(&walk, 0, sizeof(uint32_t), UINT32_MAX);
    if (*size < least || *size > most) {
        return wn_fail(cause, WN_ERR_PROTOCOL, "a %s frame has %zu bytes, not %zu to %zu",
                       frame_kinds[kind].name, *size, least, most);
    }
    return WN_OK;
}

wn_status_t wn_frame_decode(const uint8_t *bytes, size_t size, wn_frame_t *frame, wn_cause_t *cause)
{
    size_t stated;

    if (size < WN_FRAME_HEADER_SIZE) {
        return wn_fail(cause, WN_ERR_PROTOCOL, "a frame of %zu bytes has no header", size);
    }
    if (wn_frame_measure(bytes, WN_FRAME_ANY, &stated, cause) != WN_OK) {
        return WN_ERR_PROTOCOL;
    }
    if (stated != size) {
        return wn_fail(cause, WN_ERR_PROTOCOL, "a frame of %zu bytes claims %zu", size, stated);
    }
    memset(frame, 0, sizeof *frame);
    frame->kind = bytes[AT_KIND];

    walk_t walk = {.in = bytes, .at = WN_FRAME_HEADER_SIZE, .end = size - mac_size(frame->kind)};
    walk_fields(&walk, frame);
    if (walk.is_bad || walk.at != walk.end) {
        return wn_fail(cause, WN_ERR_PROTOCOL, "the fields of a %s frame are malformed",
                       frame_kinds[frame->kind].name);
    }
    return WN_OK;
}
