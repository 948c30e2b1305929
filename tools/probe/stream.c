#include "tools/probe/stream.h"

#include "base/median.h"

#include <stdlib.h>

#define DURATION (90 * WN_MILLISECOND)
#define SLEEP    (100 * WN_MICROSECOND)

/* The start of a stream is not counted, because TCP ramps up and shapers allow a burst. */
#define RAMP (10 * WN_MILLISECOND)

/* This much data, in time on the link, keeps the link busy while a rank is descheduled. */
#define IN_FLIGHT (12 * WN_MILLISECOND)

/* A rate is only taken between samples that are at least this far apart. */
#define BASELINE (30 * WN_MILLISECOND)

enum { SENDS = 16, RECEIVES = 48, CHUNK_MIN = 2048, CHUNK_MAX = 256 * 1024, SAMPLES = 64, TAG = 1 };

typedef struct {
    uint64_t time; /* since the start */
    size_t bytes;  /* received by then */
} sample_t;

struct wn_probe_stream {
    MPI_Comm comm;
    uint64_t start;
    MPI_Request sends[SENDS];
    int sizes[SENDS];
    size_t delivered;
    MPI_Request receives[RECEIVES];
    sample_t latest;
    sample_t samples[SAMPLES];
    size_t sample_count;
    char out[CHUNK_MAX];
    char in[RECEIVES][CHUNK_MAX];
};

wn_probe_stream_t *wn_probe_stream_new(void)
{
    return wn_probe_alloc(1, sizeof(wn_probe_stream_t));
}

static uint64_t elapsed(const wn_probe_stream_t *stream)
{
    return wn_now() - stream->start;
}

/* Sizes the message by the rate so far. The sends are synchronous, so those that have completed
 * have really crossed the link. */
static void post_send(wn_probe_stream_t *stream, int slot, int target)
{
    size_t size = stream->delivered * IN_FLIGHT / (elapsed(stream) + WN_MILLISECOND) / SENDS;

    stream->sizes[slot] = (int)WN_MIN(CHUNK_MIN + size, CHUNK_MAX);
    PMPI_Issend(stream->out, stream->sizes[slot], MPI_BYTE, target, TAG, stream->comm,
                &stream->sends[slot]);
}

static void post_receive(wn_probe_stream_t *stream, int slot)
{
    PMPI_Irecv(stream->in[slot], CHUNK_MAX, MPI_BYTE, MPI_ANY_SOURCE, TAG, stream->comm,
               &stream->receives[slot]);
}

/* Gives the number that completed, or MPI_UNDEFINED once none is left. */
static int poll_sends(wn_probe_stream_t *stream, int target)
{
    MPI_Status statuses[SENDS];
    int slots[SENDS], count;

    PMPI_Testsome(SENDS, stream->sends, &count, slots, statuses);
    for (int i = 0; i < count; i++) {
        stream->delivered += (size_t)stream->sizes[slots[i]];
        if (elapsed(stream) < DURATION) {
            post_send(stream, slots[i], target);
        }
    }
    return count;
}

static void add_sample(wn_probe_stream_t *stream)
{
    uint64_t due = stream->sample_count
                       ? stream->samples[stream->sample_count - 1].time + DURATION / SAMPLES
                       : RAMP;

    stream->latest.time = elapsed(stream);
    if (stream->latest.time >= due && stream->latest.time <= DURATION &&
        stream->sample_count < SAMPLES) {
        stream->samples[stream->sample_count++] = stream->latest;
    }
}

static int poll_receives(wn_probe_stream_t *stream)
{
    MPI_Status statuses[RECEIVES];
    int slots[RECEIVES], count, size;

    PMPI_Testsome(RECEIVES, stream->receives, &count, slots, statuses);
    for (int i = 0; i < count; i++) {
        PMPI_Get_count(&statuses[i], MPI_BYTE, &size);
        stream->latest.bytes += (size_t)size;
        post_receive(stream, slots[i]);
    }
    if (count > 0) {
        add_sample(stream);
    }
    return count;
}

/* A rank enters the barrier once all its sends have been received, so the round is over when the
 * barrier completes. */
static void progress_until_done(wn_probe_stream_t *stream, int target)
{
    MPI_Request barrier = MPI_REQUEST_NULL;
    uint64_t last_busy = 0;
    int done = 0;

    while (!done) {
        int sent = poll_sends(stream, target);

        if (poll_receives(stream) > 0 || sent > 0) {
            last_busy = elapsed(stream);
        } else if (elapsed(stream) - last_busy > SLEEP / 4) {
            wn_probe_sleep(SLEEP);
        }
        if (barrier != MPI_REQUEST_NULL) {
            PMPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
        } else if (sent == MPI_UNDEFINED && elapsed(stream) >= DURATION) {
            PMPI_Ibarrier(stream->comm, &barrier);
        }
    }
}

static double mbit_between(sample_t from, sample_t to)
{
    return 8e3 * (double)(to.bytes - from.bytes) / (double)WN_MAX(to.time - from.time, 1);
}

/* Returns the median of the slopes between samples. A sample is late if the rank was descheduled,
 * which makes some slopes too steep and others too flat; the median ignores both. */
static double received_mbit(const wn_probe_stream_t *stream)
{
    double slopes[SAMPLES * SAMPLES / 2];
    size_t count = 0;

    for (size_t to = 0; to < stream->sample_count; to++) {
        for (size_t from = 0; stream->samples[from].time + BASELINE <= stream->samples[to].time;
             from++) {
            slopes[count++] = mbit_between(stream->samples[from], stream->samples[to]);
        }
    }
    if (count < SAMPLES) {
        return mbit_between((sample_t){0}, stream->latest);
    }
    return wn_median_high(slopes, count);
}

static void withdraw_receives(wn_probe_stream_t *stream)
{
    for (int slot = 0; slot < RECEIVES; slot++) {
        PMPI_Cancel(&stream->receives[slot]);
        wn_probe_wait(&stream->receives[slot]);
    }
}

double wn_probe_stream(wn_probe_stream_t *stream, MPI_Comm comm, int target, bool receives)
{
    stream->comm = comm;
    stream->delivered = stream->sample_count = 0;
    stream->latest = (sample_t){0};
    for (int slot = 0; slot < RECEIVES; slot++) {
        stream->receives[slot] = MPI_REQUEST_NULL;
        if (receives) {
            post_receive(stream, slot);
        }
    }
    /* The clock starts first: a sender may leave the barrier before this rank does. */
    stream->start = wn_now();
    wn_probe_barrier(comm);
    for (int slot = 0; slot < SENDS; slot++) {
        stream->sends[slot] = MPI_REQUEST_NULL;
        if (target >= 0) {
            post_send(stream, slot, target);
        }
    }
    if (target < 0 && !receives) {
        wn_probe_barrier(comm);
    } else {
        progress_until_done(stream, target);
    }
    if (receives) {
        withdraw_receives(stream);
    }
    return received_mbit(stream);
}
