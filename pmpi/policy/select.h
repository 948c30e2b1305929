/* Selects the calls that are Winnow's, and gives the rest to the real MPI. The choice rests only on
 * what all ranks of a correct program share. */
#ifndef WN_PMPI_POLICY_SELECT_H
#define WN_PMPI_POLICY_SELECT_H

#include "pmpi/policy/mpi_call.h"

/* Both return an MPI error code. The second is for winnow_allreduce(), whose element is known. */
int wn_select(wn_mpi_call_t *mpi_call);
int wn_select_allreduce(wn_mpi_call_t *mpi_call, const wn_datatype_t *element);

#endif
