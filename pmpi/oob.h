/* A team's out-of-band collectives, as non-blocking collectives of the real MPI. They run on the
 * program's own communicator, which is safe because we are inside one of its collectives.
 *
 * MPI cannot withdraw a collective, and the next one that a late rank starts would meet one of the
 * program's. So the first operation starts with a barrier, where a rank that times out can leave in
 * good order. A timeout after that aborts the job. */
#ifndef WN_PMPI_OOB_H
#define WN_PMPI_OOB_H

#include "agg/core/oob.h"

#include <mpi.h>

typedef struct {
    wn_oob_t super;
    MPI_Comm comm;
    MPI_Request request;
    int error;    /* of the latest MPI call */
    bool has_met; /* all ranks have come to the barrier */

    /* The first vote, which starts after the barrier. */
    int64_t *values;
    size_t count;
} wn_mpi_oob_t;

wn_mpi_oob_t wn_mpi_oob(MPI_Comm comm);

#endif
