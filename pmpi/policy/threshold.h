/* The least that is offloaded, for each collective. With WINNOW_MIN_BYTES=auto these are measured
 * sizes, which docs/mpi.md gives; any other value holds for all. */
#ifndef WN_PMPI_POLICY_THRESHOLD_H
#define WN_PMPI_POLICY_THRESHOLD_H

#include "pmpi/runtime.h"

/* Across hosts, set-up may still find a higher one. */
size_t wn_threshold(const wn_runtime_t *runtime, wn_sum_kind_t kind, bool is_on_one_host);

/* Purely local, and the same on all ranks. */
bool wn_threshold_is_met(const wn_runtime_t *runtime, wn_sum_kind_t kind, MPI_Comm comm,
                         size_t bytes);

/* Whether this rank has no reason to leave sums under WN_AUTO_LARGE_BYTES across hosts to the MPI.
 */
bool wn_threshold_may_be_low(const wn_settings_t *settings);

#endif
