/* winnow-bench: the sweep over every combination that the options name. The program is linked
 * with Winnow ahead of the MPI, so MPI_Allreduce is Winnow's and PMPI_Allreduce the real one. */
#include "base/json.h"
#include "tools/bench/gpu.h"
#include "tools/bench/output.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* A series is the cases that differ only in size. */
static size_t count_series(const wn_bench_options_t *options)
{
    return options->types.length * options->overlaps.length * options->run_lengths.length *
           options->densities.length;
}

/* A series' number is mixed-radix, with one digit for each list. This removes the lowest digit, and
 * returns that item of @list. */
static wn_bench_item_t take_digit(const wn_bench_list_t *list, size_t *number)
{
    size_t digit = *number % list->length;

    *number /= list->length;
    return list->items[digit];
}

/* Returns false past the series' last size. */
static bool make_case(const wn_bench_t *bench, size_t series, unsigned doublings,
                      wn_bench_pattern_t *pattern)
{
    const wn_bench_options_t *options = bench->options;
    size_t bytes;

    pattern->density = take_digit(&options->densities, &series).density;
    pattern->run_length = take_digit(&options->run_lengths, &series).run_length;
    pattern->overlap = take_digit(&options->overlaps, &series).overlap;
    pattern->type = take_digit(&options->types, &series).type;
    pattern->ranks = bench->ranks;
    bytes = WN_MAX(options->min_bytes, pattern->type->size) << doublings;
    pattern->count = bytes / pattern->type->size;
    return bytes <= options->max_bytes;
}

static size_t count_cases(const wn_bench_t *bench)
{
    wn_bench_pattern_t pattern;
    size_t cases = 0;

    for (size_t series = 0; series < count_series(bench->options); series++) {
        for (unsigned step = 0; make_case(bench, series, step, &pattern); step++) {
            cases++;
        }
    }
    return cases;
}

/* Returns whether the check, if any, passed. */
static bool run_case(wn_bench_t *bench, const wn_bench_pattern_t *pattern)
{
    wn_bench_result_t result = wn_bench_measure(bench, pattern);

    if (bench->rank == 0) {
        wn_bench_output_row(bench, pattern, &result);
    }
    wn_bench_progress_case_done(&bench->progress, bench->options->format == WN_TABLE_ALIGNED);
    return !result.wrong;
}

static bool sweep(wn_bench_t *bench)
{
    const wn_bench_options_t *options = bench->options;
    wn_bench_pattern_t pattern;
    bool passed = true;

    bench->progress = wn_bench_progress_start(!options->quiet, count_cases(bench),
                                              options->warmups + options->iterations);
    for (size_t series = 0; series < count_series(options); series++) {
        for (unsigned step = 0; make_case(bench, series, step, &pattern); step++) {
            passed &= run_case(bench, &pattern);
        }
    }
    if (bench->rank == 0 && !wn_table_end(&bench->table)) {
        wn_bench_say("cannot write the results to stdout");
        return false;
    }
    return passed;
}

/* Collective. */
static int find_local_rank(void)
{
    MPI_Comm host;
    int rank;

    PMPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    PMPI_Comm_rank(host, &rank);
    PMPI_Comm_free(&host);
    return rank;
}

/* The query is an extension, which an MPI may lack. */
static bool mpi_knows_cuda(void)
{
    int (*query)(void) = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");

    return query != NULL && query() != 0;
}

/* Collective: if one rank has no GPU, all stop. Hosts differ, so each such rank gives its cause. */
static bool open_accelerator(wn_bench_t *bench)
{
    wn_cause_t cause;
    int failed;

    if (bench->options->accelerator == WN_BENCH_ACCELERATOR_NONE) {
        return true;
    }
    failed = wn_bench_gpu_open(find_local_rank(), &cause) != WN_OK;
    if (failed) {
        wn_bench_say("rank %d has no GPU to use: %s; run it where nvidia-smi and "
                     "CUDA_VISIBLE_DEVICES show one, or leave out -d",
                     bench->rank, cause.text);
    }
    bench->staged = !failed && !mpi_knows_cuda();
    PMPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return !failed;
}

/* Collective: if the root cannot write JSON, all stop before anything is measured. */
static bool open_output(const wn_bench_t *bench)
{
    wn_cause_t cause;
    int failed = bench->rank == 0 && bench->table.format == WN_TABLE_JSON && !wn_json_load(&cause);

    if (failed) {
        wn_bench_say("%s", cause.text);
    }
    PMPI_Bcast(&failed, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return !failed;
}

/* Collective: if one rank is short of memory, all stop. */
static bool allocate(wn_bench_t *bench)
{
    const wn_bench_options_t *options = bench->options;
    wn_status_t status = wn_bench_buffers_alloc(&bench->buffers, options);
    int failures;

    bench->samples = calloc((size_t)WN_BENCH_SIDES * options->iterations, sizeof(*bench->samples));
    failures = status != WN_OK || bench->samples == NULL;
    PMPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (failures > 0) {
        wn_bench_say_once("%d of %d ranks cannot allocate their buffers of %zu bytes; lower -m",
                          failures, bench->ranks, options->max_bytes);
    }
    return failures == 0;
}

static int run_bench(const wn_bench_options_t *options)
{
    wn_bench_t bench = {.options = options, .table.format = options->format};
    bool passed;

    PMPI_Comm_rank(MPI_COMM_WORLD, &bench.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &bench.ranks);
    if (bench.ranks == 1 && !options->quiet) {
        wn_bench_say("one rank has nothing to send; for useful times, start 2 or more, with the "
                     "mpirun of the MPI that this program was built for");
    }
    passed = open_output(&bench) && open_accelerator(&bench) && allocate(&bench) && sweep(&bench);
    wn_bench_buffers_free(&bench.buffers);
    free(bench.samples);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    wn_bench_options_t options;

    if (wn_cli_needs_no_mpi(argc, argv)) {
        return wn_bench_options_parse(&options, argc, argv, true);
    }

    /* Winnow must know of the collective in MPI_Init, before we know which rank may print. */
    if (wn_bench_options_parse(&options, argc, argv, false) == WN_CLI_PROCEED &&
        options.collective != WN_SUM_ALLREDUCE) {
        setenv("WINNOW_COLLECTIVES", wn_sum_kind_name(options.collective), 0);
    }
    MPI_Init(&argc, &argv);

    int status = wn_bench_options_parse(&options, argc, argv, wn_bench_is_root());
    if (status == WN_CLI_PROCEED) {
        status = run_bench(&options);
    }
    MPI_Finalize();
    return status;
}
