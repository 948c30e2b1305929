/* The check at MPI_Init that every rank has Winnow, with the same settings. Ranks that differ
 * would take different paths through a call, and wait for each other for ever. */
#ifndef WN_PMPI_INIT_CHECK_H
#define WN_PMPI_INIT_CHECK_H

#include "pmpi/runtime.h"

/* Collective over the world. Where settings differ, says so and turns Winnow off on all ranks; or
 * with WINNOW_FALLBACK=error, raises an error. Aborts the job if a rank never answers, since the
 * exchange can then be neither finished nor withdrawn. Where all agree, it opens the world
 * (world.h). Gives an MPI error code. */
int wn_init_check(const wn_runtime_t *runtime);

#endif
