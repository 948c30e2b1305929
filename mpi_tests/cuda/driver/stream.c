/* Emulates streams and events. Work stays queued until the program waits for it or has queried it
 * often enough, so a program that forgets to wait finds the work undone. */
#include "mpi_tests/cuda/driver/driver.h"

#include <pthread.h>
#include <stdlib.h>

enum { QUERIES_PER_WORK = 3 };

/* A ticket identifies a point in a stream by the number of work items queued before it. */
struct CUstream_st {
    CUstream next;
    CUcontext context;
    emu_work_t *head;
    emu_work_t *tail;
    uint64_t queued;
    uint64_t done;
    unsigned queries;
};

struct CUevent_st {
    CUstream stream; /* NULL until it is recorded */
    uint64_t ticket;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUstream streams;

static CUstream stream_named(CUstream name)
{
    CUstream stream = name == NULL || name == CU_STREAM_LEGACY ? emu_current()->legacy : name;

    emu_require(stream->context == emu_current(), "a stream's context must be current");
    return stream;
}

/* Call it under the lock. */
static void stream_advance(CUstream stream, uint64_t ticket)
{
    while (stream->done < ticket) {
        emu_work_t *work = stream->head;

        work->run(work);
        stream->head = work->next;
        stream->done++;
        free(work);
    }
}

CUstream emu_stream_create(CUcontext context)
{
    CUstream stream = emu_allocate(sizeof *stream);

    pthread_mutex_lock(&lock);
    *stream = (struct CUstream_st){.next = streams, .context = context};
    streams = stream;
    pthread_mutex_unlock(&lock);
    return stream;
}

void emu_stream_queue(CUstream stream, emu_work_t work)
{
    emu_work_t *copy = emu_allocate(sizeof *copy);

    stream = stream_named(stream);
    *copy = work;
    copy->context = stream->context;
    pthread_mutex_lock(&lock);
    *(stream->head == NULL ? &stream->head : &stream->tail->next) = copy;
    stream->tail = copy;
    stream->queued++;
    pthread_mutex_unlock(&lock);
}

void emu_stream_finish(CUstream stream)
{
    stream = stream_named(stream);
    pthread_mutex_lock(&lock);
    stream_advance(stream, stream->queued);
    pthread_mutex_unlock(&lock);
}

void emu_streams_finish(CUcontext context)
{
    pthread_mutex_lock(&lock);
    for (CUstream stream = streams; stream != NULL; stream = stream->next) {
        stream_advance(stream, stream->context == context ? stream->queued : 0);
    }
    pthread_mutex_unlock(&lock);
}

CUresult cuStreamCreateWithPriority(CUstream *phStream, unsigned flags, WN_UNUSED int priority)
{
    emu_require(flags == CU_STREAM_NON_BLOCKING, "blocking streams are not emulated");
    if (emu_fails(__func__)) {
        return EMU_FAILURE;
    }
    *phStream = emu_stream_create(emu_current());
    return CUDA_SUCCESS;
}

/* Events and waits may still name the stream, so it is kept. */
CUresult cuStreamDestroy(CUstream hStream)
{
    emu_stream_finish(hStream);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    emu_stream_finish(hStream);
    return emu_fails(__func__) ? EMU_FAILURE : CUDA_SUCCESS;
}

static void run_wait(const emu_work_t *work)
{
    stream_advance(work->wait.stream, work->wait.ticket);
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, WN_UNUSED unsigned Flags)
{
    if (emu_fails(__func__)) {
        return EMU_FAILURE;
    }
    emu_require(hEvent->stream != NULL, "a wait for an event that was never recorded");
    emu_stream_queue(hStream,
                     (emu_work_t){.run = run_wait, .wait = {hEvent->stream, hEvent->ticket}});
    return CUDA_SUCCESS;
}

static void run_call(const emu_work_t *work)
{
    work->call.function(work->call.argument);
}

CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData)
{
    emu_stream_queue(hStream, (emu_work_t){.run = run_call, .call = {fn, userData}});
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, WN_UNUSED unsigned Flags)
{
    if (emu_fails(__func__)) {
        return EMU_FAILURE;
    }
    *phEvent = emu_allocate(sizeof **phEvent);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    free(hEvent);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    if (emu_fails(__func__)) {
        return EMU_FAILURE;
    }
    hStream = stream_named(hStream);
    pthread_mutex_lock(&lock);
    *hEvent = (struct CUevent_st){hStream, hStream->queued};
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent hEvent)
{
    CUstream stream = hEvent->stream;

    if (emu_fails(__func__)) {
        return EMU_FAILURE;
    }
    emu_require(stream != NULL, "a query of an event that was never recorded");
    pthread_mutex_lock(&lock);
    if (++stream->queries % QUERIES_PER_WORK == 0) {
        stream_advance(stream, WN_MIN(stream->done + 1, hEvent->ticket));
    }

    bool is_done = stream->done >= hEvent->ticket;
    pthread_mutex_unlock(&lock);
    return is_done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}
