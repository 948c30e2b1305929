/* The functions of winnow.h. That header needs an MPI, so their prototypes are repeated here. */
#include "base/log.h"
#include "pmpi/shim/load.h"
#include "sparsify/sparsify.h"

WN_EXPORT int winnow_allreduce(const void *source, void *target, size_t count, winnow_type_t type,
                               const winnow_blocks_t *blocks, wn_handle_t comm);
WN_EXPORT int64_t winnow_sparsify(void *data, void *residual, size_t count, winnow_type_t type,
                                  const winnow_sparsify_options_t *options, uint8_t *bitmap);
WN_EXPORT uint64_t winnow_counter(winnow_counter_t counter);
WN_EXPORT const char *winnow_version(void);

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

int64_t winnow_sparsify(void *data, void *residual, size_t count, winnow_type_t type,
                        const winnow_sparsify_options_t *options, uint8_t *bitmap)
{
    const wn_gradient_t gradient = {data, residual, count, type};
    wn_cause_t cause;
    int64_t kept = wn_sparsify(&gradient, options, bitmap, &cause);

    if (kept < 0) {
        wn_error("winnow_sparsify: %s", cause.text);
    }
    return kept;
}

uint64_t winnow_counter(winnow_counter_t counter)
{
    const wn_calls_t *calls = wn_shim_loaded;

    return calls != NULL && calls->api_counter != NULL ? calls->api_counter(counter) : 0;
}

const char *winnow_version(void)
{
    return PACKAGE_VERSION;
}
