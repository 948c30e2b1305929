/* Decides whether a call is Winnow's or the real MPI's, and has it carried out. The decision rests
 * only on what all ranks of a correct program share. */
#ifndef WN_PMPI_POLICY_ALLREDUCE_H
#define WN_PMPI_POLICY_ALLREDUCE_H

#include "pmpi/policy/datatype.h"
#include "pmpi/policy/mpi_call.h"

/* Both return an MPI error code. The second is for a sum whose element is already known. */
int wn_allreduce(wn_mpi_call_t *mpi_call);
int wn_allreduce_sum(wn_mpi_call_t *mpi_call, const wn_datatype_t *element);

#endif
