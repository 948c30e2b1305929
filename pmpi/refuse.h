/* Errors that ranks share. Each rank says what it knows before it raises, because the first fatal
 * error ends the job. Both return the MPI error code. */
#ifndef WN_PMPI_REFUSE_H
#define WN_PMPI_REFUSE_H

#include "agg/proto/wire.h"

#include <mpi.h>

int wn_refuse_mismatch(MPI_Comm handle, const wn_signature_t *a, const wn_signature_t *b);

/* @culprit is the rank that first gave up, with @status. */
int wn_refuse_for_peer(MPI_Comm handle, int culprit, wn_status_t status);

#endif
