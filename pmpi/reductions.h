/* The engine's entry points for C's reductions. Each describes its call for the policy. */
#ifndef WN_PMPI_REDUCTIONS_H
#define WN_PMPI_REDUCTIONS_H

#include "pmpi/calls.h"

/* Puts them in @own. They forward to those of @next_calls, which must last. */
void wn_reductions_attach(wn_mpi_calls_t *own, const wn_mpi_calls_t *next_calls);

#endif
