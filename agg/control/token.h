/* The secret that a daemon and its clients share, as read from a file. */
#ifndef WN_CONTROL_TOKEN_H
#define WN_CONTROL_TOKEN_H

#include "base/log.h"

enum { WN_TOKEN_MIN = 16, WN_TOKEN_MAX = 1024 };

typedef struct {
    size_t size;
    uint8_t bytes[WN_TOKEN_MAX];
} wn_token_t;

/* Reads the token at @path, ignoring a byte order mark and white space at either end. Warns, once
 * per process, if the file is world-readable. */
wn_status_t wn_token_read(const char *path, wn_token_t *token, wn_cause_t *cause);

/* Wipes the secret from memory. */
void wn_token_forget(wn_token_t *token);

#endif
