/* Encodes and decodes the frames of the control protocol. It does no I/O. The exchange is:
 *
 *     client                      daemon
 *            <-- CHALLENGE            or REFUSAL
 *            --> RESPONSE
 *            <-- WELCOME              or REFUSAL
 *            --> JOIN or QUERY
 *            <-- GRANT or STATS       or DENIAL
 *
 * A frame is "WN", a version byte, a kind byte, its whole size in four bytes, its fields, and,
 * unless it is a CHALLENGE or a REFUSAL, a MAC. Numbers are little-endian. */
#ifndef WN_CONTROL_FRAME_H
#define WN_CONTROL_FRAME_H

#include "agg/control/stats.h"
#include "base/log.h"

#include <stdbool.h>

enum { WN_FRAME_VERSION = 1, WN_FRAME_HEADER_SIZE = 8, WN_NONCE_SIZE = 32, WN_MAC_SIZE = 32 };

/* The largest payloads of a JOIN and of a GRANT. */
enum { WN_REQUEST_MAX = 4 * 1024 * 1024, WN_REPLY_MAX = 16 * 1024 };

typedef enum {
    WN_FRAME_CHALLENGE,
    WN_FRAME_REFUSAL,
    WN_FRAME_RESPONSE,
    WN_FRAME_WELCOME,
    WN_FRAME_JOIN,
    WN_FRAME_QUERY,
    WN_FRAME_GRANT,
    WN_FRAME_STATS,
    WN_FRAME_DENIAL,
    WN_FRAME_COUNT
} wn_frame_kind_t;

/* A set of frame kinds is a mask of these bits. */
#define WN_FRAME_BIT(kind) (1U << (kind))
#define WN_FRAME_ANY       (WN_FRAME_BIT(WN_FRAME_COUNT) - 1)

/* A decoded frame. In its text fields, any byte that is not printable ASCII is replaced by '?',
 * both when encoding and when decoding. */
typedef struct {
    wn_frame_kind_t kind;
    const uint8_t *payload; /* a JOIN's request or a GRANT's reply; not copied when decoding */
    size_t payload_size;
    union {
        uint8_t nonce[WN_NONCE_SIZE]; /* CHALLENGE, RESPONSE */
        wn_cause_t cause;             /* REFUSAL, DENIAL */
        wn_daemon_stats_t stats;
        struct {
            char name[WN_NAME_SIZE];
            uint64_t work;
        } join;
    };
} wn_frame_t;

bool wn_frame_has_mac(wn_frame_kind_t kind);

/* Writes the frame, except for its MAC, to @bytes. Returns its size including the MAC. With NULL
 * for @bytes it only computes that size. */
size_t wn_frame_encode(const wn_frame_t *frame, uint8_t *bytes);

/* Reads a frame's size from its header. Fails unless the kind is one of @kinds and the size is
 * possible for that kind, so that the caller allocates nothing for an unexpected frame. */
wn_status_t wn_frame_measure(const uint8_t *header, unsigned kinds, size_t *size,
                             wn_cause_t *cause);

/* Decodes untrusted bytes, and checks everything except the MAC. */
wn_status_t wn_frame_decode(const uint8_t *bytes, size_t size, wn_frame_t *frame,
                            wn_cause_t *cause);

#endif
