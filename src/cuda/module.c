/* Implements device.h on CUDA's driver API. It uses the driver that the program has already loaded,
 * so no second runtime comes into the process, and it works in any context of the program's. */
#include "cuda/device.h"

#include <assert.h>
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Marks share a ring of events. If a mark's event has been reused, testing it waits for the later
 * mark, which is safe. */
enum { EVENTS = 16 };

static_assert(sizeof(wn_ipc_handle_t) == sizeof(CUipcMemHandle), "a handle is passed as bytes");

extern const char wn_cuda_image[];

typedef struct {
    wn_device_t super;
    wn_status_t status; /* of the session */
    bool is_current;
    CUcontext context;
    CUstream stream;
    CUevent begin_event; /* recorded on the default stream */
    CUevent events[EVENTS];
    uint64_t last_mark;
    uint64_t completed_mark;
    CUmodule module;
    CUfunction pack;
    CUfunction add[WN_TYPE_COUNT];
    uint32_t *cursors;
    uint32_t turn;
} cuda_device_t;

static cuda_device_t *cuda_device(wn_device_t *device)
{
    return (cuda_device_t *)device;
}

static bool succeeded(CUresult result, const char *what, wn_cause_t *cause)
{
    const char *name = "an unknown error";
    const char *text = "no description";

    if (result != CUDA_SUCCESS) {
        cuGetErrorName(result, &name);
        cuGetErrorString(result, &text);
        wn_cause_set(cause, "%s: %s (%s)", what, text, name);
    }
    return result == CUDA_SUCCESS;
}

static bool check(cuda_device_t *self, CUresult result, const char *what)
{
    if (!succeeded(result, what, &self->super.cause)) {
        self->status = WN_ERR_DEVICE;
    }
    return result == CUDA_SUCCESS;
}

/* Calls the driver unless the session has already failed. Evaluates to true if the call was made
 * and succeeded. */
#define TRY(self, function, ...) \
    ((self)->status == WN_OK && check(self, function(__VA_ARGS__), #function))

static void cuda_enter(cuda_device_t *self)
{
    self->status = WN_OK;
    self->is_current = TRY(self, cuCtxPushCurrent, self->context);
}

static void cuda_begin(wn_device_t *device, void *event)
{
    cuda_device_t *self = cuda_device(device);

    cuda_enter(self);
    if (event != NULL || TRY(self, cuEventRecord, self->begin_event, CU_STREAM_LEGACY)) {
        (void)TRY(self, cuStreamWaitEvent, self->stream, event != NULL ? event : self->begin_event,
                  0);
    }
}

static wn_status_t cuda_end(wn_device_t *device)
{
    cuda_device_t *self = cuda_device(device);
    CUcontext context;

    if (!self->is_current) {
        return self->status;
    }

    /* Synchronise even after a failure: no kernel may touch the caller's buffers once we return. */
    CUresult result = self->stream != NULL ? cuStreamSynchronize(self->stream) : CUDA_SUCCESS;
    if (self->status == WN_OK) {
        check(self, result, "cuStreamSynchronize");
    }
    self->completed_mark = self->last_mark;
    self->is_current = false;
    cuCtxPopCurrent(&context);
    return self->status;
}

static void *cuda_allocate(wn_device_t *device, wn_memory_t kind, size_t size)
{
    cuda_device_t *self = cuda_device(device);
    CUdeviceptr address;
    void *memory;

    if (kind == WN_MEMORY_PINNED) {
        return TRY(self, cuMemHostAlloc, &memory, size, CU_MEMHOSTALLOC_DEVICEMAP) ? memory : NULL;
    }
    if (!TRY(self, cuMemAlloc, &address, size)) {
        return NULL;
    }
    if (!TRY(self, cuMemsetD8Async, address, 0, size, self->stream)) {
        cuMemFree(address);
        return NULL;
    }
    return (void *)address;
}

static bool cuda_pin(wn_device_t *device, void *memory, size_t size)
{
    CUdeviceptr address;

    return cuda_device(device)->status == WN_OK &&
           cuMemHostRegister(memory, size, CU_MEMHOSTREGISTER_DEVICEMAP) == CUDA_SUCCESS &&
           cuMemHostGetDevicePointer(&address, memory, 0) == CUDA_SUCCESS &&
           (void *)address == memory;
}

static void cuda_copy(wn_device_t *device, void *target, const void *source, size_t size)
{
    cuda_device_t *self = cuda_device(device);

    if (size > 0) {
        (void)TRY(self, cuMemcpyAsync, (CUdeviceptr)target, (CUdeviceptr)source, size,
                  self->stream);
    }
}

static bool cuda_launch(cuda_device_t *self, CUfunction kernel, void *job, unsigned chunks)
{
    return TRY(self, cuLaunchKernel, kernel, chunks, 1, 1, WN_JOB_THREADS, 1, 1, 0, self->stream,
               &job, NULL);
}

static void cuda_pack(wn_device_t *device, const wn_pack_job_t *job, unsigned chunks)
{
    cuda_device_t *self = cuda_device(device);
    wn_pack_job_t complete = *job;

    complete.cursors = self->cursors;
    complete.turn = self->turn;
    self->turn ^= cuda_launch(self, self->pack, &complete, chunks);
}

static void cuda_add(wn_device_t *device, const wn_add_job_t *job, unsigned chunks)
{
    cuda_device_t *self = cuda_device(device);

    cuda_launch(self, self->add[job->buffer.type], (void *)job, chunks);
}

static uint64_t cuda_mark(wn_device_t *device)
{
    cuda_device_t *self = cuda_device(device);

    self->last_mark++;
    (void)TRY(self, cuEventRecord, self->events[self->last_mark % EVENTS], self->stream);
    return self->last_mark;
}

static wn_status_t cuda_test(wn_device_t *device, uint64_t mark)
{
    cuda_device_t *self = cuda_device(device);

    if (self->status != WN_OK || mark <= self->completed_mark) {
        return self->status;
    }

    CUresult result = cuEventQuery(self->events[mark % EVENTS]);
    if (result == CUDA_ERROR_NOT_READY) {
        return WN_IN_PROGRESS;
    }
    if (check(self, result, "a kernel or a copy failed")) {
        self->completed_mark = mark;
    }
    return self->status;
}

static void *cuda_share(wn_device_t *device, size_t size, wn_ipc_handle_t *handle)
{
    cuda_device_t *self = cuda_device(device);
    CUipcMemHandle exported;

    if (self->status != WN_OK) {
        return NULL;
    }

    void *memory = cuda_allocate(device, WN_MEMORY_DEVICE, size);
    self->status = WN_OK;
    if (memory == NULL) {
        return NULL;
    }
    if (!succeeded(cuIpcGetMemHandle(&exported, (CUdeviceptr)memory), "cuIpcGetMemHandle",
                   &device->cause)) {
        cuMemFree((CUdeviceptr)memory);
        return NULL;
    }
    memcpy(handle, &exported, sizeof *handle);
    return memory;
}

static void *cuda_map(wn_device_t *device, const wn_ipc_handle_t *handle)
{
    CUipcMemHandle imported;
    CUdeviceptr address;

    memcpy(&imported, handle, sizeof imported);
    return cuda_device(device)->status == WN_OK &&
                   succeeded(
                       cuIpcOpenMemHandle(&address, imported, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS),
                       "cuIpcOpenMemHandle", &device->cause)
               ? (void *)address
               : NULL;
}

static const wn_device_ops_t cuda_ops = {
    .begin = cuda_begin,
    .end = cuda_end,
    .allocate = cuda_allocate,
    .pin = cuda_pin,
    .copy = cuda_copy,
    .pack = cuda_pack,
    .add = cuda_add,
    .mark = cuda_mark,
    .test = cuda_test,
    .share = cuda_share,
    .map = cuda_map,
};

static void cuda_load_kernels(cuda_device_t *self)
{
    char name[32];

    (void)TRY(self, cuModuleLoadData, &self->module, wn_cuda_image);
    (void)TRY(self, cuModuleGetFunction, &self->pack, self->module, "wn_pack");
    for (wn_type_t type = 0; type < WN_TYPE_COUNT; type++) {
        snprintf(name, sizeof name, "wn_add_%s", wn_type_name(type));
        (void)TRY(self, cuModuleGetFunction, &self->add[type], self->module, name);
    }
}

/* Other ranks wait for this stream's work, so it gets the highest priority. */
static void cuda_make_stream(cuda_device_t *self)
{
    int least;
    int greatest;

    if (TRY(self, cuCtxGetStreamPriorityRange, &least, &greatest)) {
        (void)TRY(self, cuStreamCreateWithPriority, &self->stream, CU_STREAM_NON_BLOCKING,
                  greatest);
    }
    (void)TRY(self, cuEventCreate, &self->begin_event, CU_EVENT_DISABLE_TIMING);
    for (int i = 0; i < EVENTS; i++) {
        (void)TRY(self, cuEventCreate, &self->events[i], CU_EVENT_DISABLE_TIMING);
    }
}

/* Releases what was created for a device that then failed to open. */
static void cuda_release(cuda_device_t *self)
{
    for (int i = 0; i < EVENTS && self->events[i] != NULL; i++) {
        cuEventDestroy(self->events[i]);
    }
    if (self->begin_event != NULL) {
        cuEventDestroy(self->begin_event);
    }
    if (self->stream != NULL) {
        cuStreamDestroy(self->stream);
        self->stream = NULL;
    }
    if (self->module != NULL) {
        cuModuleUnload(self->module);
    }
}

static wn_status_t cuda_open(const wn_location_t *location, wn_device_t **device_p,
                             wn_cause_t *cause)
{
    cuda_device_t *self = malloc(sizeof *self);

    if (self == NULL) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    }
    *self = (cuda_device_t){.super.ops = &cuda_ops, .context = location->context};
    cuda_enter(self);
    cuda_load_kernels(self);
    cuda_make_stream(self);
    self->cursors = cuda_allocate(&self->super, WN_MEMORY_DEVICE, 2 * sizeof *self->cursors);
    if (self->status != WN_OK) {
        cuda_release(self);
    }
    if (cuda_end(&self->super) != WN_OK) {
        *cause = self->super.cause;
        free(self);
        return WN_ERR_DEVICE;
    }
    *device_p = &self->super;
    return WN_OK;
}

static wn_status_t cuda_identify(wn_location_t *location, uint64_t *id, wn_cause_t *cause)
{
    CUcontext context = location->context;
    unsigned long long number;
    CUdevice device;

    if (context == NULL &&
        !(succeeded(cuDeviceGet(&device, location->ordinal), "cuDeviceGet", cause) &&
          succeeded(cuDevicePrimaryCtxRetain(&context, device), "cuDevicePrimaryCtxRetain",
                    cause))) {
        return WN_ERR_DEVICE;
    }
    if (!succeeded(cuCtxGetId(context, &number), "cuCtxGetId", cause)) {
        return WN_ERR_DEVICE;
    }
    location->context = context;
    *id = number;
    return WN_OK;
}

WN_EXPORT const wn_cuda_module_t winnow_cuda_module = {PACKAGE_VERSION, cuda_identify, cuda_open};
