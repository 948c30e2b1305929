#include "agg/client/client.h"

/* Asking an aggregator that is cut off stalls the job for a whole timeout. So the pauses between
 * retries start at this many timeouts, and double. */
#define BACKOFF_TIMEOUTS 4
#define BACKOFF_MAX      (900 * WN_SECOND)

/* An aggregator tells an early round from a late one by the difference of their sequence numbers.
 * So a lane that has heard of no round for this long is replaced. */
#define SEQUENCE_GAP_MAX (UINT32_C(1) << 30)

static uint64_t next_backoff(uint64_t backoff, uint64_t timeout)
{
    return WN_MAX(WN_MIN(2 * backoff, BACKOFF_MAX), BACKOFF_TIMEOUTS * timeout);
}

uint32_t wn_absences_list(const wn_absences_t *absences, uint64_t now)
{
    uint32_t absent = 0;

    for (unsigned i = 0; i < WN_AGGREGATORS_MAX; i++) {
        absent |= (uint32_t)(now < absences->retry_at[i]) << i;
    }
    return absent;
}

/* The pause ends a little before a team's own, which starts later and on another rank's clock. */
void wn_absences_note(wn_absences_t *absences, uint32_t asked, uint32_t answered, uint64_t timeout,
                      uint64_t now)
{
    for (unsigned i = 0; i < WN_AGGREGATORS_MAX; i++) {
        if (asked >> i & 1) {
            uint64_t backoff = answered >> i & 1 ? 0 : next_backoff(absences->backoff[i], timeout);

            absences->backoff[i] = backoff;
            absences->retry_at[i] = now + backoff - backoff / 8;
        }
    }
}

bool wn_client_wants_attach(const wn_client_t *client, const wn_absences_t *absences,
                            uint32_t sequence, bool keeps_time, uint64_t now)
{
    bool is_stale = client->attached > 0 && sequence - client->last_announced > SEQUENCE_GAP_MAX;
    bool is_retry_due = client->attached < client->connector->named && now >= client->retry_at;
    bool has_absent = client->attached > 0 && (client->granted & wn_absences_list(absences, now));

    return client->needs_attach || has_absent || is_stale || (keeps_time && is_retry_due);
}

/* A coll that has failed may have left transfers behind, which must end as after a loss. */
void wn_client_detach(wn_client_t *client, bool is_lost)
{
    if (client->connector != NULL) {
        client->connector->ops->close(client->connector, is_lost || client->needs_attach);
    }
    client->attached = 0;
}

/* The first loss in a long while is followed by a retry at once, to regain those that are left. */
void wn_client_back_off(wn_client_t *client, bool is_after_loss, uint64_t now)
{
    if (is_after_loss && (client->retry_at == 0 || now > client->retry_at + 2 * BACKOFF_MAX)) {
        client->backoff = 0;
    } else {
        client->backoff = next_backoff(client->backoff, client->timeout);
    }
    client->retry_at = now + client->backoff;
}
