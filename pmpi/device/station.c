#include "pmpi/device/station.h"

#include "cuda/load.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static wn_station_t *idle;

static wn_station_t *station_find(uint64_t context_id)
{
    wn_station_t **link = &idle;

    pthread_mutex_lock(&lock);
    while (*link != NULL && (*link)->context_id != context_id) {
        link = &(*link)->next;
    }

    wn_station_t *station = *link;
    if (station != NULL) {
        *link = station->next;
    }
    pthread_mutex_unlock(&lock);
    return station;
}

static wn_status_t station_get(wn_location_t location, const wn_codec_t *codec,
                               wn_station_t **station_p, wn_cause_t *cause)
{
    const wn_cuda_module_t *module = wn_cuda_module(cause);
    uint64_t context_id;

    wn_status_t status =
        module != NULL ? module->identify(&location, &context_id, cause) : WN_ERR_DEVICE;
    if (status != WN_OK || (*station_p = station_find(context_id)) != NULL) {
        return status;
    }

    wn_station_t *station = aligned_alloc(alignof(wn_station_t), sizeof *station);
    if (station == NULL) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }
    memset(station, 0, sizeof *station);
    status = module->open(&location, &station->device, cause);
    if (status != WN_OK) {
        free(station);
        return status;
    }
    station->context_id = context_id;
    wn_device_dock_init(&station->dock, station->device, codec);
    *station_p = station;
    return WN_OK;
}

wn_status_t wn_station_take(wn_location_t location, const wn_codec_t *codec,
                            wn_station_t **station_p)
{
    wn_cause_t cause;
    wn_status_t status = station_get(location, codec, station_p, &cause);

    if (status != WN_OK) {
        wn_error("cannot sum a buffer on GPU %d: %s", location.ordinal, cause.text);
        return status;
    }
    (*station_p)->device->ops->begin((*station_p)->device);
    return WN_OK;
}

wn_status_t wn_station_give_back(wn_station_t *station)
{
    wn_status_t status = station->device->ops->end(station->device);

    if (status != WN_OK) {
        wn_error("CUDA failed in a sum: %s", station->device->cause.text);
    }
    pthread_mutex_lock(&lock);
    station->next = idle;
    idle = station;
    pthread_mutex_unlock(&lock);
    return status;
}
