/* The frames of a control connection, as pure functions on bytes.
 *
 *     client                      daemon
 *            <-- CHALLENGE            or REFUSAL
 *            --> RESPONSE
 *            <-- WELCOME              or REFUSAL
 *            --> JOIN or QUERY
 *            <-- GRANT or STATS      or DENIAL
 *
 * A frame is "WN", a version byte, a kind byte, its whole size in four bytes, its fields, and,
 * unless it is a CHALLENGE or a REFUSAL, a mac. Numbers are little-endian. */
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

/* Sets of kinds. */
#define WN_FRAME_BIT(kind) (1U << (kind))
#define WN_FRAME_ANY       (WN_FRAME_BIT(WN_FRAME_COUNT) - 1)

/* In its texts, whatever is not printable ASCII travels, and is decoded, as '?'. */
typedef struct {
    wn_frame_kind_t kind;
    const uint8_t *payload; /* a JOIN's request or a GRANT's reply; points into the decoded bytes */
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

/* Writes all but the mac to @bytes, unless that is NULL. Gives the whole size. */
size_t wn_frame_encode(const wn_frame_t *frame, uint8_t *bytes);

/* Checks that a header is of one of @kinds, so that nothing is allocated for any other frame. */
wn_status_t wn_frame_measure(const uint8_t *header, unsigned kinds, size_t *size,
                             wn_cause_t *cause);

/* Takes any bytes at all, and checks all but the mac. */
wn_status_t wn_frame_decode(const uint8_t *bytes, size_t size, wn_frame_t *frame,
                            wn_cause_t *cause);

#endif
