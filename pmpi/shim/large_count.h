/* Our exports can make a program believe that its MPI has the large-count functions. Where it has
 * not, these stand in for them, with the plain ones. */
#ifndef WN_PMPI_SHIM_LARGE_COUNT_H
#define WN_PMPI_SHIM_LARGE_COUNT_H

#include "pmpi/calls.h"

/* Fills those of @calls that are NULL. @calls must last. */
void wn_large_count_supply(wn_mpi_calls_t *calls);

#endif
