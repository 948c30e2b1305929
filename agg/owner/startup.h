/* What every owner of the core does once for its process: it reads the settings, opens the context
 * and the outputs, and in the end completes those. One thread at a time may call these. */
#ifndef WN_AGG_OWNER_STARTUP_H
#define WN_AGG_OWNER_STARTUP_H

#include "agg/core/context.h"

/* With WINNOW_MIN_BYTES=auto, a sum is large from these sizes up. WINNOW_THRESHOLD and aggregators
 * apply only to large sums, and under MPI so do WINNOW_TIMEOUT and WINNOW_FALLBACK=error. */
#define WN_AUTO_LARGE_BYTES_ONE_HOST (2 * WN_MIB)
#define WN_AUTO_LARGE_BYTES          (512 * WN_KIB)

static inline size_t wn_large_bytes(const wn_settings_t *settings, bool is_one_host)
{
    if (settings->min_bytes != WN_SIZE_AUTO) {
        return settings->min_bytes;
    }
    return is_one_host ? WN_AUTO_LARGE_BYTES_ONE_HOST : WN_AUTO_LARGE_BYTES;
}

/* Returns false if a setting is refused, and has then logged why. */
bool wn_owner_read_settings(wn_settings_t *settings, int rank);

/* Initialises @context from @params, whose settings and codec it fills in. If the settings
 * @are_valid, it also opens the report and the trace, and returns whether all is well. */
bool wn_owner_open(wn_context_t *context, wn_context_params_t params, wn_settings_t *settings,
                   bool are_valid, int rank, int ranks);

/* Completes the report and the trace. If nobody calls this, it happens at exit. */
void wn_owner_close_outputs(void);

#endif
