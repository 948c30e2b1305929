/* Message authentication codes (MACs), which prove that a frame's sender holds the token. A frame
 * ends in libsodium's
 *
 *     HMAC-SHA-256(token, sender's label | daemon's nonce | client's nonce | the rest of the frame)
 *
 * The nonces tie a MAC to one connection, and the label ties it to one direction. No kind of frame
 * is sent twice on a connection, so no frame can be replayed. */
#ifndef WN_CONTROL_AUTH_H
#define WN_CONTROL_AUTH_H

#include "agg/control/frame.h"
#include "agg/control/token.h"

typedef enum { WN_PARTY_DAEMON, WN_PARTY_CLIENT, WN_PARTY_COUNT } wn_party_t;

typedef struct {
    const wn_token_t *token;
    uint8_t nonces[WN_PARTY_COUNT][WN_NONCE_SIZE];
} wn_auth_t;

/* Loads libsodium on the first call. The functions below may be called only after it has
 * succeeded. */
wn_status_t wn_auth_load(wn_cause_t *cause);

void wn_auth_make_nonce(uint8_t *nonce);

/* These write and check the MAC, which takes the last WN_MAC_SIZE of the frame's @size bytes. */
void wn_auth_sign(const wn_auth_t *auth, wn_party_t sender, uint8_t *frame, size_t size);
bool wn_auth_verify(const wn_auth_t *auth, wn_party_t sender, const uint8_t *frame, size_t size);

#endif
