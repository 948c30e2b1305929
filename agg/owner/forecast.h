/* What observe mode has found, by collective and size, and the verdict that follows from it. */
#ifndef WN_AGG_OWNER_FORECAST_H
#define WN_AGG_OWNER_FORECAST_H

#include "base/json.h"
#include "base/settings/values.h"

/* One call that the real MPI has made. The times are in nanoseconds. */
typedef struct {
    wn_sum_kind_t kind;
    uint64_t bytes;
    uint64_t live_bytes;
    bool would_offload;
    uint64_t time;
    uint64_t waiting; /* the part of that which was spent waiting for late ranks */
    uint64_t saved;   /* the part that Winnow is expected to save */
} wn_observation_t;

/* Any thread may call these. */
void wn_forecast_add(const wn_observation_t *observation);
void wn_forecast_print(FILE *stream, double run_seconds);
json_t *wn_forecast_to_json(double run_seconds);

#endif
