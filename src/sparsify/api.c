/* The exported functions that need no other rank. Both libraries have them. */
#include "base/log.h"
#include "sparsify/sparsify.h"

WN_EXPORT int64_t winnow_sparsify(void *data, void *residual, size_t count, winnow_type_t type,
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

WN_EXPORT const char *winnow_version(void)
{
    return PACKAGE_VERSION;
}
