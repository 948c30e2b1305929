#include "tools/probe/job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHORTEST_SLEEP (20 * WN_MICROSECOND)
#define LONGEST_SLEEP  (5 * WN_MILLISECOND)
#define SILENCE        (2 * WN_SECOND)

static uint64_t shown_since; /* 0 if progress is off */

int wn_probe_rank(MPI_Comm comm)
{
    int rank;

    PMPI_Comm_rank(comm, &rank);
    return rank;
}

int wn_probe_size(MPI_Comm comm)
{
    int size;

    PMPI_Comm_size(comm, &size);
    return size;
}

void wn_probe_say(const char *format, ...)
{
    char line[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    if (wn_probe_rank(MPI_COMM_WORLD) == 0) {
        fprintf(stderr, "winnow-probe: %s\n", line);
    }
}

void wn_probe_show_enable(void)
{
    shown_since = wn_now();
}

void wn_probe_show(const char *stage)
{
    static const char *last_stage = "";
    static uint64_t last_time;
    uint64_t now = wn_now();

    if (shown_since == 0 || (strcmp(stage, last_stage) == 0 && now - last_time < SILENCE)) {
        return;
    }
    wn_probe_say("%5.1f s: %s", wn_seconds(now - shown_since), stage);
    last_stage = stage;
    last_time = now;
}

void wn_probe_out_of_memory(void)
{
    fprintf(stderr, "winnow-probe: rank %d is out of memory; raise its limit, or use fewer ranks\n",
            wn_probe_rank(MPI_COMM_WORLD));
    PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

void *wn_probe_alloc(size_t count, size_t size)
{
    void *memory = calloc(count, size);

    if (memory == NULL) {
        wn_probe_out_of_memory();
    }
    return memory;
}

void wn_probe_sleep(uint64_t nanoseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = (long)nanoseconds}, NULL);
}

/* The sleeps grow with the time waited, so a short wait ends promptly and a long one uses little
 * processor time. */
void wn_probe_wait(MPI_Request *request)
{
    uint64_t start = wn_now();
    int done;

    for (;;) {
        PMPI_Test(request, &done, MPI_STATUS_IGNORE);
        if (done) {
            return;
        }
        uint64_t interval = SHORTEST_SLEEP + (wn_now() - start) / 64;

        wn_probe_sleep(WN_MIN(interval, LONGEST_SLEEP));
    }
}

void wn_probe_barrier(MPI_Comm comm)
{
    MPI_Request request;

    PMPI_Ibarrier(comm, &request);
    wn_probe_wait(&request);
}

void wn_probe_combine(double *values, int count, MPI_Op op, MPI_Comm comm)
{
    MPI_Request request;

    PMPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, op, comm, &request);
    wn_probe_wait(&request);
}

bool wn_probe_all(bool mine)
{
    double least = mine;

    wn_probe_combine(&least, 1, MPI_MIN, MPI_COMM_WORLD);
    return least > 0;
}
