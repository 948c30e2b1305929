/* What all the ranks of the world set up together, once they know that all have Winnow. */
#ifndef WN_PMPI_WORLD_H
#define WN_PMPI_WORLD_H

#include "pmpi/runtime.h"

/* Collective, in MPI_Init. MPI_Finalize undoes it. */
void wn_world_open(const wn_runtime_t *runtime);

/* Whether that has been done, so that all ranks are known to have Winnow and the same settings. */
bool wn_world_is_open(void);

#endif
