/* Works out who gets what of a reduce or a reduce-scatter. */
#ifndef WN_PMPI_POLICY_LAYOUT_H
#define WN_PMPI_POLICY_LAYOUT_H

#include "pmpi/policy/mpi_call.h"

/* Fills in @recipients and the call's count, and points the call at them. The communicator must be
 * an intracommunicator. WN_ERR_INVALID is for arguments that the real MPI should complain of. Clean
 * up whatever the result. */
wn_status_t wn_layout_init(wn_mpi_call_t *mpi_call, const wn_datatype_t *element,
                           wn_recipients_t *recipients);
void wn_layout_cleanup(wn_recipients_t *recipients);

#endif
