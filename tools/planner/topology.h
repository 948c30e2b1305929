/* What the planner knows of a cluster: a topology file, and the hints of a sketch on top of it.
 * Both parsers take text and do no I/O. Rates are in bytes per microsecond. */
#ifndef WN_PLANNER_TOPOLOGY_H
#define WN_PLANNER_TOPOLOGY_H

#include "agg/topo/plan_file.h"

enum { WN_TOPOLOGY_HOSTS_MAX = 4096, WN_TOPOLOGY_DEPTH_MAX = 6 };

typedef struct {
    char name[WN_HOST_NAME_MAX + 1];
    size_t ranks;
    double link_rate, latency;
    double local_rate, local_latency;
    double copy_rate;
    int behind; /* its innermost switch */
    bool may_add;
} wn_host_t;

/* Switch 0 is the core: it holds every host, and has no uplink. */
typedef struct {
    int parent;
    int hosts;
    double uplink_rate, latency;
} wn_switch_t;

typedef struct {
    size_t bytes;
    double density, mpi_time, winnow_time;
} wn_timing_t;

typedef struct {
    wn_host_t *hosts; /* in the file's order */
    wn_switch_t *switches;
    wn_timing_t *timings;
    int host_count;
    int switch_count;
    size_t timing_count;
    double density; /* expected of each rank's input */
} wn_topology_t;

/* Parses the @text of the file at @path. Call wn_topology_cleanup() whatever the result. */
bool wn_topology_parse(wn_topology_t *topology, const char *path, const char *text, size_t size,
                       wn_cause_t *cause);

/* Applies a sketch to a parsed topology. After a failure, the topology may only be cleaned up. */
bool wn_sketch_parse(wn_topology_t *topology, const char *path, const char *text, size_t size,
                     wn_cause_t *cause);
void wn_topology_cleanup(wn_topology_t *topology);

/* How many uplinks lie between switch @at and the core. */
int wn_switch_depth(const wn_topology_t *topology, int at);

#endif
