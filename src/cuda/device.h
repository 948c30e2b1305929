/* A device is a queue of work in one CUDA context. Only the module behind this interface needs
 * CUDA, to build or to run. One thread at a time uses a device.
 *
 * Work is done in the order in which it was queued. After a failure the rest of a session does
 * nothing, and test() and end() report it, so a caller need check only those. Devices and their
 * memory last as long as their context: other processes may have mapped that memory. */
#ifndef WN_CUDA_DEVICE_H
#define WN_CUDA_DEVICE_H

#include "base/log.h"
#include "cuda/job.h"

/* Where a buffer lies. */
typedef struct {
    bool is_on_device; /* managed memory counts; pinned memory does not */
    int ordinal;
    void *context; /* NULL for memory that belongs to none, as from a pool */
} wn_location_t;

typedef enum { WN_MEMORY_DEVICE, WN_MEMORY_PINNED } wn_memory_t;

typedef struct {
    uint8_t bytes[64];
} wn_ipc_handle_t;

typedef struct wn_device wn_device_t;

typedef struct {
    /* Starts a session, with the device's context current. Its work comes after all that is now
     * queued on the default stream, and on the streams that synchronise with that. */
    void (*begin)(wn_device_t *device);

    /* Waits for the session's work, and gives the thread its own context back. */
    wn_status_t (*end)(wn_device_t *device);

    /* Memory that kernels can reach, or NULL, which fails the session. The device's is cleared. */
    void *(*allocate)(wn_device_t *device, wn_memory_t kind, size_t size);

    /* Lets kernels reach the caller's memory, for good. False does not fail the session. */
    bool (*pin)(wn_device_t *device, void *memory, size_t size);

    /* Between any kinds of memory. One from the device to unpinned memory is done on return. */
    void (*copy)(wn_device_t *device, void *target, const void *source, size_t size);

    void (*pack)(wn_device_t *device, const wn_pack_job_t *job, unsigned chunks);
    void (*add)(wn_device_t *device, const wn_add_job_t *job, unsigned chunks);

    /* A mark stands for all the work queued so far, and 0 for none. test() gives WN_IN_PROGRESS
     * until that is done. */
    uint64_t (*mark)(wn_device_t *device);
    wn_status_t (*test)(wn_device_t *device, uint64_t mark);

    /* CUDA IPC. The first allocates device memory for other processes to map. Each gives NULL and
     * sets the cause if it fails, which does not fail the session. */
    void *(*share)(wn_device_t *device, size_t size, wn_ipc_handle_t *handle);
    void *(*map)(wn_device_t *device, const wn_ipc_handle_t *handle);
} wn_device_ops_t;

struct wn_device {
    const wn_device_ops_t *ops;
    wn_cause_t cause; /* of the latest failure */
};

typedef struct {
    const char *version;

    /* Fills in location->context, and gives it a number that no other context ever has. */
    wn_status_t (*identify)(wn_location_t *location, uint64_t *id, wn_cause_t *cause);

    /* For a location that has been identified. */
    wn_status_t (*open)(const wn_location_t *location, wn_device_t **device_p, wn_cause_t *cause);
} wn_cuda_module_t;

#define WN_CUDA_MODULE_SYMBOL "winnow_cuda_module"

#endif
