/* Where ranks run. A machine is one kernel and its cores; a host is one host name on a machine,
 * so that containers with their own names and links count as hosts. */
#ifndef WN_AGG_TOPO_PLACE_H
#define WN_AGG_TOPO_PLACE_H

#include "base/settings.h"
#include "net/route.h"

#include <sched.h>
#include <stdbool.h>

typedef struct {
    char machine[40];
    char host[72];
    cpu_set_t cores;

    /* What else the rank tells its team at set-up. wn_place_init() clears it. */
    wn_host_addresses_t addresses;
    uint64_t context_id;
    uint32_t flags;
    uint32_t picoseconds_per_byte;
} wn_place_t;

void wn_place_init(wn_place_t *place);

/* Numbers the hosts of @places from 0, and gives each rank's and how many there are. */
wn_status_t wn_places_number_hosts(const wn_place_t *places, int ranks, int *host_of, int *hosts);

/* Whether the ranks on @rank's machine outnumber the cores that they may run on. */
bool wn_places_are_crowded(const wn_place_t *places, int ranks, int rank);

/* Chooses a core for each of a rank's workers, at most WN_WORKERS_MAX, and says how many. */
unsigned wn_place_workers(const wn_settings_t *settings, int local_rank, int local_ranks,
                          int *cores);

#endif
