/* The implementation of winnow_sparsify(). It keeps some blocks of a gradient, and holds the rest
 * back in the caller's residual. It has no state, and does not use MPI. */
#ifndef WN_SPARSIFY_SPARSIFY_H
#define WN_SPARSIFY_SPARSIFY_H

#include "base/log.h"
#include "sparsify/gradient.h"

/* Returns the number of blocks kept. On failure it returns WINNOW_BAD_ARGUMENT or WINNOW_NO_MEMORY,
 * and changes nothing but @cause. @bitmap may be NULL. */
int64_t wn_sparsify(const wn_gradient_t *gradient, const winnow_sparsify_options_t *options,
                    uint8_t *bitmap, wn_cause_t *cause);

#endif
