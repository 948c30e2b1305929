#include "tools/bench/output.h"

#include <stdio.h>
#include <string.h>

static void add_case(wn_row_t *row, const wn_bench_options_t *options,
                     const wn_bench_pattern_t *pattern)
{
    wn_row_add(row, "ranks", WN_NOT_SHOWN, "%d", pattern->ranks);
    wn_row_add(row, "in_place", WN_NOT_SHOWN, "%s", options->in_place ? "true" : "false");
    wn_row_add(row, "iterations", WN_NOT_SHOWN, "%u", options->iterations);
    wn_row_add_text(row, "type", 11, pattern->type->name);
    wn_row_add_text(row, "overlap", 8, wn_bench_overlap_names[pattern->overlap]);
    wn_row_add(row, "run_length", 11, "%zu", pattern->run_length);
    wn_row_add(row, "density", 8, "%g", pattern->density);
    wn_row_add(row, "bytes", 11, "%zu", wn_bench_pattern_bytes(pattern));
}

static void add_result(wn_row_t *row, const wn_bench_result_t *result)
{
    const wn_bench_times_t *mpi = &result->times[WN_BENCH_MPI];
    const wn_bench_times_t *winnow = &result->times[WN_BENCH_WINNOW];
    double clock_step = 1.0 / WN_MICROSECOND; /* keeps the speed-up finite, as JSON needs */

    wn_row_add(row, "input_density", WN_NOT_SHOWN, "%.6g", result->input_density);
    wn_row_add(row, "result_density", WN_NOT_SHOWN, "%.6g", result->result_density);
    wn_row_add(row, "mpi_us", 12, "%.2f", mpi->median);
    wn_row_add(row, "mpi_min_us", WN_NOT_SHOWN, "%.2f", mpi->min);
    wn_row_add(row, "mpi_max_us", WN_NOT_SHOWN, "%.2f", mpi->max);
    wn_row_add(row, "winnow_us", 12, "%.2f", winnow->median);
    wn_row_add(row, "winnow_min_us", WN_NOT_SHOWN, "%.2f", winnow->min);
    wn_row_add(row, "winnow_max_us", WN_NOT_SHOWN, "%.2f", winnow->max);
    wn_row_add(row, "speedup", 8, "%.3f", mpi->median / WN_MAX(winnow->median, clock_step));
}

static void print_table_title(const wn_bench_t *bench)
{
    const wn_bench_options_t *options = bench->options;
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;

    PMPI_Get_library_version(library, &length);
    printf("# Winnow %s against %.*s\n", PACKAGE_VERSION, (int)strcspn(library, ",\n"), library);
    printf("# ranks: %d, %s, median of %u\n", bench->ranks,
           options->in_place ? "in place" : "out of place", options->iterations);
    if (options->collective != WN_SUM_ALLREDUCE) {
        printf("# collective: %s\n", wn_sum_kind_name(options->collective));
    }
    if (options->accelerator != WN_BENCH_ACCELERATOR_NONE) {
        printf("# buffers: %s, baseline: %s\n", wn_bench_accelerator_names[options->accelerator],
               bench->staged ? "staged through pinned host memory" : "direct, on a CUDA-aware MPI");
    }
}

void wn_bench_output_row(wn_bench_t *bench, const wn_bench_pattern_t *pattern,
                         const wn_bench_result_t *result)
{
    const wn_bench_options_t *options = bench->options;
    const char *verdict = result->wrong ? "FAIL" : "pass";
    wn_row_t row = {0};

    add_case(&row, options, pattern);
    add_result(&row, result);
    wn_row_add_text(&row, "check", options->check ? 6 : WN_NOT_SHOWN,
                    options->check ? verdict : "off");
    wn_row_add_text(&row, "accelerator", WN_NOT_SHOWN,
                    wn_bench_accelerator_names[options->accelerator]);
    wn_row_add_text(&row, "baseline", WN_NOT_SHOWN, bench->staged ? "staged" : "direct");
    wn_row_add_text(&row, "collective", WN_NOT_SHOWN, wn_sum_kind_name(options->collective));

    if (bench->table.format == WN_TABLE_ALIGNED && bench->table.row_count == 0) {
        print_table_title(bench);
    }
    wn_table_print(&bench->table, &row);
}
