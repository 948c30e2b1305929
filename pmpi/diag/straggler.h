/* Finds out which ranks have not entered a collective of the real MPI, which cannot report that
 * itself. A rank that has waited long asks those just before it, and whoever waits on the same
 * communicator answers.
 *
 * The messages are empty, and travel on a private copy of the world, where they can match none of
 * the program's receives. Without that copy, nobody is asked and nobody named. */
#ifndef WN_PMPI_DIAG_STRAGGLER_H
#define WN_PMPI_DIAG_STRAGGLER_H

#include "agg/owner/stall.h"

#include <mpi.h>

/* Collective over the world, in MPI_Init and as MPI_Finalize starts. */
void wn_straggler_open(void);
void wn_straggler_close(void);

void wn_straggler_ask(MPI_Comm handle);
void wn_straggler_answer(MPI_Comm handle);

/* Lists those who were asked and have not answered, in rising order, and gives their number. */
size_t wn_straggler_list_silent(MPI_Comm handle, int ranks[WN_STALL_RANKS]);

/* The rank in the world of a @rank of @handle, or MPI_UNDEFINED. */
int wn_world_rank(MPI_Comm handle, int rank);

#endif
