/* What the probe found, and the file that it goes into. The topology owns its arrays. */
#ifndef WN_PROBE_TOPOLOGY_H
#define WN_PROBE_TOPOLOGY_H

#include "base/log.h"
#include "tools/probe/infer.h"

enum { WN_PROBE_NAME_MAX = 256, WN_PROBE_TIMINGS_MAX = 16 };

typedef struct {
    char name[WN_PROBE_NAME_MAX];
    int ranks;
    double latency_us;       /* to the nearest host */
    double cross_latency_us; /* to the nearest that is not behind the same switch */
    double local_mbit, local_latency_us, copy_mbit;
} wn_probe_host_t;

typedef struct {
    size_t bytes;
    double density, mpi_us, winnow_us;
} wn_probe_timing_t;

typedef struct {
    wn_probe_shape_t shape;
    wn_probe_host_t *hosts;
    wn_probe_timing_t timings[WN_PROBE_TIMINGS_MAX];
    size_t timing_count;
} wn_probe_topology_t;

/* Whether a write to @path should succeed. It leaves nothing behind. */
bool wn_probe_topology_can_write(const char *path, wn_cause_t *cause);

/* Replaces the file at @path atomically, or leaves it as it was. */
bool wn_probe_topology_write(const wn_probe_topology_t *topology, const char *path,
                             wn_cause_t *cause);

void wn_probe_topology_free(wn_probe_topology_t *topology);

#endif
