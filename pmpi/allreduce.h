/* Decides whether a call is Winnow's, and runs it if so. The decision rests only on what all
 * ranks of a correct program share. */
#ifndef WN_PMPI_ALLREDUCE_H
#define WN_PMPI_ALLREDUCE_H

#include <mpi.h>
#include <stdint.h>

enum { WN_PASS_ON = -1 };

/* An MPI error code; or WN_PASS_ON, with nothing touched, if the call is for the real MPI. */
int wn_allreduce(const void *source, void *target, int64_t count, MPI_Datatype datatype, MPI_Op op,
                 MPI_Comm handle);

#endif
