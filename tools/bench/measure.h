/* Times one case: the real MPI and Winnow take turns on the same inputs. */
#ifndef WN_BENCH_MEASURE_H
#define WN_BENCH_MEASURE_H

#include "tools/bench/buffers.h"
#include "tools/bench/message.h"
#include "tools/bench/options.h"

typedef enum { WN_BENCH_MPI, WN_BENCH_WINNOW, WN_BENCH_SIDES } wn_bench_side_t;

/* What the cases of one run share. The caller owns all of it. */
typedef struct {
    const wn_bench_options_t *options;
    int rank;
    int ranks;
    bool staged; /* the real MPI cannot read the buffers, and is given host copies */
    wn_bench_buffers_t buffers;
    double *samples; /* room for WN_BENCH_SIDES * iterations */
    wn_bench_progress_t progress;
    wn_table_t table;
} wn_bench_t;

/* Microseconds, over the timed rounds. A round takes as long as its slowest rank. */
typedef struct {
    double median;
    double min;
    double max;
} wn_bench_times_t;

typedef struct {
    wn_bench_times_t times[WN_BENCH_SIDES];
    double input_density; /* counted in this rank's buffers after the last round */
    double result_density;
    bool wrong; /* on any rank, in any round */
} wn_bench_result_t;

/* Collective over MPI_COMM_WORLD. */
wn_bench_result_t wn_bench_measure(wn_bench_t *bench, const wn_bench_pattern_t *pattern);

#endif
