/* Keeps some blocks of a gradient, and holds the rest back in the caller's residual. This is
 * winnow_sparsify: it has no state, and knows no MPI. */
#ifndef WN_SPARSIFY_SPARSIFY_H
#define WN_SPARSIFY_SPARSIFY_H

#include "base/log.h"
#include "sparsify/gradient.h"

/* Gives the number of blocks kept. Or it sets only @cause, and gives WINNOW_BAD_ARGUMENT or
 * WINNOW_NO_MEMORY. @bitmap may be NULL. */
int64_t wn_sparsify(const wn_gradient_t *gradient, const winnow_sparsify_options_t *options,
                    uint8_t *bitmap, wn_cause_t *cause);

#endif
