/* A device is a queue of work in one CUDA context. Only the module behind this interface needs
 * CUDA, to build or to run. One thread at a time may use a device.
 *
 * Work is queued in a session, from begin() to end(), and is done in order. After a failure the
 * rest of the session does nothing, and test() and end() report the failure, so a caller need check
 * only those two. A device and its memory are never freed before their context, because other
 * processes may have mapped that memory. */
#ifndef WN_CUDA_DEVICE_H
#define WN_CUDA_DEVICE_H

#include "base/log.h"
#include "cuda/job.h"

/* Where a buffer lies. */
typedef struct {
    bool is_on_device; /* managed memory counts; pinned memory does not */
    int ordinal;
    void *context; /* NULL if the memory belongs to no context, as with a memory pool */
} wn_location_t;

static inline bool wn_locations_are_same(const wn_location_t *a, const wn_location_t *b)
{
    return a->is_on_device == b->is_on_device && a->ordinal == b->ordinal &&
           a->context == b->context;
}

typedef enum { WN_MEMORY_DEVICE, WN_MEMORY_PINNED } wn_memory_t;

typedef struct {
    uint8_t bytes[64];
} wn_ipc_handle_t;

typedef struct wn_device wn_device_t;

typedef struct {
    /* Starts a session, and makes the device's context current. The session's work runs after
     * the program's @event. If that is NULL, it runs after everything now queued on the default
     * stream, and on the streams that synchronise with it. */
    void (*begin)(wn_device_t *device, void *event);

    /* Waits for the session's work, and restores the thread's previous context. */
    wn_status_t (*end)(wn_device_t *device);

    /* Allocates memory that kernels can reach. Device memory is zeroed. On failure it returns NULL
     * and fails the session. */
    void *(*allocate)(wn_device_t *device, wn_memory_t kind, size_t size);

    /* Registers the caller's host memory permanently, so that kernels can reach it. On failure it
     * returns false, but does not fail the session. */
    bool (*pin)(wn_device_t *device, void *memory, size_t size);

    /* Queues a copy between any kinds of memory. A copy to or from unpinned host memory has
     * done with that memory on return. */
    void (*copy)(wn_device_t *device, void *target, const void *source, size_t size);

    void (*pack)(wn_device_t *device, const wn_pack_job_t *job, unsigned chunks);
    void (*add)(wn_device_t *device, const wn_add_job_t *job, unsigned chunks);

    /* mark() returns a number that stands for all the work queued so far, and test() returns
     * WN_IN_PROGRESS until that work is done. Mark 0 stands for no work. */
    uint64_t (*mark)(wn_device_t *device);
    wn_status_t (*test)(wn_device_t *device, uint64_t mark);

    /* CUDA IPC: share() allocates device memory that other processes can map with map(). On failure
     * each returns NULL and sets device->cause, but does not fail the session. */
    void *(*share)(wn_device_t *device, size_t size, wn_ipc_handle_t *handle);
    void *(*map)(wn_device_t *device, const wn_ipc_handle_t *handle);
} wn_device_ops_t;

struct wn_device {
    const wn_device_ops_t *ops;
    wn_cause_t cause; /* of the latest failure */
};

typedef struct {
    const char *version;

    /* Fills in location->context, and sets @id to a number that no other context will ever have. */
    wn_status_t (*identify)(wn_location_t *location, uint64_t *id, wn_cause_t *cause);

    /* Opens a device for a location that has been through identify(). */
    wn_status_t (*open)(const wn_location_t *location, wn_device_t **device_p, wn_cause_t *cause);
} wn_cuda_module_t;

#define WN_CUDA_MODULE_SYMBOL "winnow_cuda_module"

#endif
