/* Says in words why a sum has failed, where the cause lies with other ranks. */
#ifndef WN_AGG_OWNER_FAILURE_H
#define WN_AGG_OWNER_FAILURE_H

#include "agg/proto/wire.h"
#include "base/log.h"

/* @what is the call, such as "a sum". @a and @b are those of two ranks that disagree. */
wn_cause_t wn_describe_mismatch(const char *what, const wn_signature_t *a, const wn_signature_t *b);

wn_cause_t wn_describe_peer_failure(int culprit, wn_status_t status);

#endif
