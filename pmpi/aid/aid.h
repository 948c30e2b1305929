/* Sums with the aid of aggregators, which may come and go.
 *
 * After a call that has used them, the ranks confirm to each other that it is complete. If one has
 * lost an aggregator instead, they all finish the call without any (recover.h), and later ask them
 * all again (attach.h). */
#ifndef WN_PMPI_AGG_AGG_H
#define WN_PMPI_AGG_AGG_H

#include "pmpi/turn.h"

/* Takes over @plan, which is that of the communicator's schedule. NULL if there is no memory. */
struct wn_client_state *wn_client_create(const wn_settings_t *settings, wn_plan_t *plan);
void wn_client_destroy(struct wn_client_state *agg);

/* As wn_turn(), with aggregators if the communicator has any. */
wn_status_t wn_client_sum(wn_comm_t *comm, const wn_call_t *call, wn_result_t *result);

#endif
