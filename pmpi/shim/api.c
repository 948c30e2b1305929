/* The functions of winnow.h. That header needs an MPI, so their prototypes are repeated here. */
#include "base/log.h"
#include "pmpi/shim/load.h"

WN_EXPORT int winnow_allreduce(const void *source, void *target, size_t count, winnow_type_t type,
                               const winnow_blocks_t *blocks, wn_handle_t comm);
WN_EXPORT uint64_t winnow_counter(winnow_counter_t counter);

int winnow_allreduce(const void *source, void *target, size_t count, winnow_type_t type,
                     const winnow_blocks_t *blocks, wn_handle_t comm)
{
    const wn_calls_t *calls = wn_shim_calls();

    if (calls->api_allreduce == NULL) {
        wn_error("winnow_allreduce needs a Winnow that was built for this program's MPI");
        return WINNOW_UNAVAILABLE;
    }
    return calls->api_allreduce(source, target, count, type, blocks, comm);
}

uint64_t winnow_counter(winnow_counter_t counter)
{
    const wn_calls_t *calls = wn_shim_loaded;

    return calls != NULL && calls->api_counter != NULL ? calls->api_counter(counter) : 0;
}
