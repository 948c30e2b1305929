/* A station is all that a call needs on one GPU. Calls borrow them from the process, so memory
 * grows with the calls that run at once, and not with the communicators. None is ever freed. */
#ifndef WN_PMPI_DEVICE_STATION_H
#define WN_PMPI_DEVICE_STATION_H

#include "agg/device/dock.h"
#include "agg/device/relay.h"

typedef struct wn_station {
    struct wn_station *next; /* among the idle */
    uint64_t context_id;
    wn_device_t *device;

    wn_arena_t *arena; /* NULL until a call is relayed */
    wn_ipc_handle_t handle;
    wn_job_totals_t totals; /* the arena's, as last read */

    wn_device_dock_t dock;
} wn_station_t;

/* Begins a session on the GPU of @location. If it cannot, says why. */
wn_status_t wn_station_take(wn_location_t location, const wn_codec_t *codec,
                            wn_station_t **station_p);

/* Ends the session, and says why if that failed. */
wn_status_t wn_station_give_back(wn_station_t *station);

#endif
