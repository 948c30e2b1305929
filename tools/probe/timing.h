/* Races Winnow against the real MPI on the whole job's sums of floats, by size and density. */
#ifndef WN_PROBE_TIMING_H
#define WN_PROBE_TIMING_H

#include "tools/probe/topology.h"

/* Collective. Goes from small sums to large ones, while they are likely to fit in @seconds. The
 * first, a dense one, is always run. */
void wn_probe_time_allreduce(wn_probe_topology_t *topology, double seconds);

/* Has Winnow offload every size, and follow the default plan. Call it before MPI_Init. */
void wn_probe_timing_prepare(void);

#endif
