/* Where the ranks of a communicator are. These functions send no message. */
#ifndef WN_PMPI_GROUP_H
#define WN_PMPI_GROUP_H

#include <mpi.h>
#include <stdbool.h>

/* Whether every rank of @handle, an intracommunicator, is in @group. */
bool wn_comm_is_within(MPI_Comm handle, MPI_Group group);

/* Whether @handle has processes of another world, as after MPI_Comm_spawn. Those may lack Winnow,
 * or have other settings. */
bool wn_comm_reaches_beyond_world(MPI_Comm handle);

#endif
