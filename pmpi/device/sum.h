/* Offloads a sum whose source or target is on a GPU. */
#ifndef WN_PMPI_DEVICE_SUM_H
#define WN_PMPI_DEVICE_SUM_H

#include "pmpi/turn.h"

/* As wn_client_sum(), but for buffers in any memory. Call it once CUDA is loaded. */
wn_status_t wn_device_sum(const wn_runtime_t *runtime, wn_comm_t *comm, wn_call_t *call,
                          wn_result_t *result);

#endif
