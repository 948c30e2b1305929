#include "tools/probe/timing.h"

#include "base/settings/gather.h"
#include "tools/probe/job.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>
#include <winnow.h>

#define BYTES_MIN (64 * WN_KIB)
#define BYTES_MAX (16 * WN_MIB)

enum { GROWTH = 4, RUN_LENGTH = 256, TRIES = 3 };

static const double densities[] = {1, 0.1, 0.01};

typedef int allreduce_t(const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm);

typedef struct {
    float *input, *output;
    uint64_t start;
    double costs[WN_COUNT_OF(densities)]; /* seconds that each density's latest timing took */
} benchmark_t;

/* Each rank has its own random runs of non-zeros. */
static void fill(float *input, size_t count, double density)
{
    unsigned short seed[3] = {1, (unsigned short)wn_probe_rank(MPI_COMM_WORLD), 1};
    float value = 0;

    for (size_t i = 0; i < count; i++) {
        if (i % RUN_LENGTH == 0) {
            value = erand48(seed) < density ? 1 : 0;
        }
        input[i] = value;
    }
}

/* The slowest rank's time. */
static double time_us(const benchmark_t *benchmark, allreduce_t *allreduce, size_t count)
{
    PMPI_Barrier(MPI_COMM_WORLD);
    uint64_t start = wn_now();

    allreduce(benchmark->input, benchmark->output, (int)count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    double time = (double)(wn_now() - start) / WN_MICROSECOND;

    wn_probe_combine(&time, 1, MPI_MAX, MPI_COMM_WORLD);
    return time;
}

/* Keeps the best of several tries, which also discards the first try and its set-up cost. */
static wn_probe_timing_t run_timing(const benchmark_t *benchmark, size_t bytes, double density)
{
    wn_probe_timing_t timing = {bytes, density, INFINITY, INFINITY};
    size_t count = bytes / sizeof(float);

    fill(benchmark->input, count, density);
    for (int i = 0; i < TRIES; i++) {
        timing.mpi_us = fmin(timing.mpi_us, time_us(benchmark, PMPI_Allreduce, count));
        timing.winnow_us = fmin(timing.winnow_us, time_us(benchmark, MPI_Allreduce, count));
    }
    return timing;
}

static void run_timings(benchmark_t *benchmark, wn_probe_topology_t *topology, double seconds)
{
    for (size_t bytes = BYTES_MIN; bytes <= BYTES_MAX; bytes *= GROWTH) {
        for (size_t i = 0; i < WN_COUNT_OF(densities); i++) {
            double end = wn_seconds(wn_now() - benchmark->start) + GROWTH * benchmark->costs[i];
            uint64_t offloaded = winnow_counter(WINNOW_CALLS_OFFLOADED);

            if (topology->timing_count > 0 && !wn_probe_all(end < seconds)) {
                return;
            }
            wn_probe_show("Winnow against the MPI");
            wn_probe_timing_t timing = run_timing(benchmark, bytes, densities[i]);

            if (!wn_probe_all(winnow_counter(WINNOW_CALLS_OFFLOADED) == offloaded + TRIES)) {
                wn_probe_say("the race ends, as Winnow passed a sum on; winnow doctor may say why");
                return;
            }
            benchmark->costs[i] = TRIES * (timing.mpi_us + timing.winnow_us) / 1e6;
            topology->timings[topology->timing_count++] = timing;
        }
    }
}

void wn_probe_time_allreduce(wn_probe_topology_t *topology, double seconds)
{
    benchmark_t benchmark = {.input = wn_probe_alloc(1, BYTES_MAX),
                             .output = wn_probe_alloc(1, BYTES_MAX),
                             .start = wn_now()};

    run_timings(&benchmark, topology, seconds);
    free(benchmark.input);
    free(benchmark.output);
}

/* An environment variable cannot unset a line of the settings file. So this copies all other lines
 * to the environment, and unsets WINNOW_CONFIG. */
static void keep_all_but(const wn_sources_t *sources, const wn_source_t *unwanted)
{
    for (size_t i = 0; i < wn_setting_count; i++) {
        const wn_source_t *source = &sources->of[i];

        if (source->entry != NULL && source != unwanted) {
            setenv(wn_setting_table[i].name, source->text, 1);
        }
    }
    unsetenv("WINNOW_CONFIG");
}

void wn_probe_timing_prepare(void)
{
    wn_sources_t sources;
    const wn_source_t *plan = &sources.of[wn_setting_find("PLAN") - wn_setting_table];

    setenv("WINNOW_MIN_BYTES", "0", 1);
    unsetenv("WINNOW_PLAN");
    if (wn_sources_gather(&sources, environ) == WN_OK && plan->entry != NULL) {
        keep_all_but(&sources, plan);
    }
    wn_sources_cleanup(&sources);
}
