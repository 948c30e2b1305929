/* Adding on the GPUs of a host, through CUDA IPC.
 *
 * Memory type is a rank's own affair, so this rests on a vote, which costs other programs nothing:
 * a rank that could use IPC defers its call to the engine, and only if all do is it relayed. */
#ifndef WN_PMPI_DEVICE_IPC_H
#define WN_PMPI_DEVICE_IPC_H

#include "pmpi/device/gpu_context.h"
#include "pmpi/turn.h"

/* Makes the whole of @call, whose dock is the GPU context's, with IPC if all ranks can. */
wn_status_t wn_ipc_sum(wn_comm_t *comm, wn_gpu_context_t *gpu_context, wn_call_t *call,
                       wn_result_t *result);

#endif
