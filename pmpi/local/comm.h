/* The local team of a communicator that lies on one host. It hangs on an attribute, and is made by
 * the communicator's first sum, with one small allgather. */
#ifndef WN_PMPI_LOCAL_COMM_H
#define WN_PMPI_LOCAL_COMM_H

#include "agg/local/team.h"
#include "pmpi/runtime.h"

/* Returns the team, or NULL on all ranks alike. For any other communicator it sends no message.
 * @first names the call in messages, and WINNOW_TIMEOUT applies to it if it @may_time_out. */
wn_local_team_t *wn_local_comm_get(const wn_runtime_t *runtime, MPI_Comm handle,
                                   const wn_call_t *first, bool may_time_out);

#endif
