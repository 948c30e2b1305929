/* Measures the hosts and the network between them. Ranks with the same host name are on one host,
 * and the lowest of them is its leader. */
#ifndef WN_PROBE_MEASURE_H
#define WN_PROBE_MEASURE_H

#include "tools/probe/topology.h"

/* Collective over the job. Fills in the shape and the hosts on the leaders, rank 0 among them. */
void wn_probe_measure(wn_probe_topology_t *topology);

#endif
