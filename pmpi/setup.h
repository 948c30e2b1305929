/* Setting a communicator up. The ranks vote after every step that can fail on one of them, so
 * that all go on or all fall back. */
#ifndef WN_PMPI_SETUP_H
#define WN_PMPI_SETUP_H

#include "pmpi/comm.h"

/* Collective. Fills the zeroed @comm, which is NULL on a rank that had no memory for it. On
 * failure, tells the user as WINNOW_FALLBACK asks, and leaves @comm for the caller to destroy.
 * WN_ERR_TIMEOUT means that some rank has given up on the call, which nobody can then pass on. */
wn_status_t wn_setup(const wn_runtime_t *runtime, const wn_occasion_t *first, wn_comm_t *comm);

#endif
