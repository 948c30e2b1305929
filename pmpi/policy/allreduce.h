/* Decides whether a call is Winnow's or the real MPI's, and has it carried out. The decision rests
 * only on what all ranks of a correct program share. */
#ifndef WN_PMPI_POLICY_ALLREDUCE_H
#define WN_PMPI_POLICY_ALLREDUCE_H

#include "include/winnow_types.h"
#include "pmpi/policy/datatype.h"

/* An allreduce as the program made it, in any language. */
typedef struct wn_mpi_call {
    const void *source; /* may be C's MPI_IN_PLACE */
    void *target;
    int64_t count;
    MPI_Datatype datatype;
    MPI_Op op;
    MPI_Comm comm;

    /* Makes the call on the real MPI, as the program would have. */
    int (*forward)(const struct wn_mpi_call *request);

    const winnow_blocks_t *blocks; /* or NULL */
    bool is_offloaded_when_small;
    bool is_staged; /* the buffers above have been replaced by copies */
} wn_mpi_call_t;

/* Each gives an MPI error code. The second is for a sum whose element is already known. */
int wn_allreduce(wn_mpi_call_t *request);
int wn_allreduce_sum(wn_mpi_call_t *request, const wn_datatype_t *element);

#endif
