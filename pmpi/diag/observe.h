/* WINNOW_MODE=observe: what Winnow would have done with a sum that the real MPI makes. It takes no
 * communication, since a rank's traffic follows from the packed sizes of its input and the sum. */
#ifndef WN_PMPI_DIAG_OBSERVE_H
#define WN_PMPI_DIAG_OBSERVE_H

#include "agg/mem/call.h"
#include "pmpi/runtime.h"

typedef struct {
    bool is_small;
    uint64_t live_bytes;
    uint64_t packed_bytes;
} wn_observation_t;

/* Before the real call, which may overwrite the input. */
void wn_observe_input(const wn_runtime_t *runtime, const wn_call_t *call, bool is_small,
                      wn_observation_t *input);

/* After it. Counts the call. */
void wn_observe_result(const wn_runtime_t *runtime, const wn_call_t *call, MPI_Comm comm,
                       const wn_observation_t *input);

#endif
