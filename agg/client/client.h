/* What one rank of a team knows of its aggregators, which may come and go, and when it thinks that
 * they should be asked anew. It only proposes that, in its ballot. The attach phase does it. */
#ifndef WN_AGG_CLIENT_CLIENT_H
#define WN_AGG_CLIENT_CLIENT_H

#include "agg/client/connector.h"
#include "agg/topo/owner_map.h"

/* What a process knows of the aggregators that have been silent, so that its teams do not each
 * wait for them. Any thread may use it. */
typedef struct {
    atomic_uint_least64_t retry_at[WN_AGGREGATORS_MAX];
    atomic_uint_least64_t backoff[WN_AGGREGATORS_MAX];
} wn_absences_t;

/* Returns a bit for each aggregator that is not to be asked yet. */
uint32_t wn_absences_list(const wn_absences_t *absences, uint64_t now);

/* Notes which of those that were @asked have @answered. One may be silent for @timeout. */
void wn_absences_note(wn_absences_t *absences, uint32_t asked, uint32_t answered, uint64_t timeout,
                      uint64_t now);

typedef struct {
    wn_connector_t *connector; /* NULL if the team has no use for aggregators */
    uint64_t timeout;          /* nanoseconds for which one may be silent */

    /* These are the same on all ranks that do not set needs_attach. */
    size_t attached;
    uint32_t granted;        /* a bit for each of those, by its place among all that are named */
    wn_agg_share_t share;    /* for the next sum */
    uint32_t last_announced; /* the sequence number of the latest round that they heard of */

    /* We have not attached yet, or a coll has failed here and may have succeeded elsewhere. */
    bool needs_attach;

    uint64_t retry_at; /* when to ask again for those that are missing */
    uint64_t backoff;  /* the pause that led to that time */
    bool has_warned;   /* that attaching failed on this rank */
} wn_client_t;

/* Whether to propose attaching before the round after @sequence. Clocks differ, so only rank 0
 * passes @keeps_time, and proposes a retry. */
bool wn_client_wants_attach(const wn_client_t *client, const wn_absences_t *absences,
                            uint32_t sequence, bool keeps_time, uint64_t now);

/* Gives up the lanes. No round may be using them. @is_lost says that an aggregator has failed. */
void wn_client_detach(wn_client_t *client, bool is_lost);

/* Sets the time of the next retry. */
void wn_client_back_off(wn_client_t *client, bool is_after_loss, uint64_t now);

#endif
