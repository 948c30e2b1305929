/* Times Winnow and the real MPI on sums of floats over the whole job, by size and density. The
 * results are the "race" list of the topology file. */
#ifndef WN_PROBE_TIMING_H
#define WN_PROBE_TIMING_H

#include "tools/probe/topology.h"

/* Collective. Times ever larger sums for as long as they are likely to fit in @seconds. The first
 * sum, a dense one, is always timed. */
void wn_probe_time_allreduce(wn_probe_topology_t *topology, double seconds);

/* Sets the environment so that Winnow offloads every size and follows the default plan. Call it
 * before MPI_Init. */
void wn_probe_timing_prepare(void);

#endif
