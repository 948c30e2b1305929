/* Asking the aggregators for lanes. */
#ifndef WN_PMPI_AGG_ATTACH_H
#define WN_PMPI_AGG_ATTACH_H

#include "pmpi/aid/state.h"
#include "pmpi/comm.h"

/* Collective. Sets comm->aid->attached alike on all ranks; rank 0 says why any aggregator is
 * missing. */
void wn_client_attach(wn_comm_t *comm);

/* Purely local. The engine must have no further use for the aggregators. */
void wn_client_detach(wn_client_state_t *agg);

#endif
