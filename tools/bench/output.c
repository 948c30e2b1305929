#include "tools/bench/output.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { CELLS_MAX = 24, NOT_IN_TABLE = 0 };

typedef enum { BARE, QUOTED } quoting_t; /* in JSON */

typedef struct {
    const char *name;
    int width;
    quoting_t quoting;
    char text[32];
} cell_t;

typedef struct {
    size_t length;
    cell_t cells[CELLS_MAX];
} row_t;

static WN_PRINTF(5, 6) void add(row_t *row, const char *name, int width, quoting_t quoting,
                                const char *format, ...)
{
    cell_t cell = {.name = name, .width = width, .quoting = quoting};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cell.text, sizeof(cell.text), format, arguments);
    va_end(arguments);
    assert(row->length < CELLS_MAX);
    row->cells[row->length++] = cell;
}

static void add_case(row_t *row, const wn_bench_options_t *options,
                     const wn_bench_pattern_t *pattern)
{
    add(row, "ranks", NOT_IN_TABLE, BARE, "%d", pattern->ranks);
    add(row, "in_place", NOT_IN_TABLE, BARE, "%s", options->in_place ? "true" : "false");
    add(row, "iterations", NOT_IN_TABLE, BARE, "%zu", options->iterations);
    add(row, "type", 11, QUOTED, "%s", pattern->type->name);
    add(row, "overlap", 8, QUOTED, "%s", wn_bench_overlap_names[pattern->overlap]);
    add(row, "run_length", 11, BARE, "%zu", pattern->run_length);
    add(row, "density", 8, BARE, "%g", pattern->density);
    add(row, "bytes", 11, BARE, "%zu", wn_bench_pattern_bytes(pattern));
}

static void add_result(row_t *row, const wn_bench_result_t *result)
{
    const wn_bench_times_t *mpi = &result->times[WN_BENCH_MPI];
    const wn_bench_times_t *winnow = &result->times[WN_BENCH_WINNOW];
    double clock_step = 1.0 / WN_MICROSECOND; /* JSON has no infinity */

    add(row, "input_density", NOT_IN_TABLE, BARE, "%.6g", result->input_density);
    add(row, "result_density", NOT_IN_TABLE, BARE, "%.6g", result->result_density);
    add(row, "mpi_us", 12, BARE, "%.2f", mpi->median);
    add(row, "mpi_min_us", NOT_IN_TABLE, BARE, "%.2f", mpi->min);
    add(row, "mpi_max_us", NOT_IN_TABLE, BARE, "%.2f", mpi->max);
    add(row, "winnow_us", 12, BARE, "%.2f", winnow->median);
    add(row, "winnow_min_us", NOT_IN_TABLE, BARE, "%.2f", winnow->min);
    add(row, "winnow_max_us", NOT_IN_TABLE, BARE, "%.2f", winnow->max);
    add(row, "speedup", 8, BARE, "%.3f", mpi->median / WN_MAX(winnow->median, clock_step));
}

static void print_table_title(const wn_bench_t *bench)
{
    const wn_bench_options_t *options = bench->options;
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;

    PMPI_Get_library_version(library, &length);
    printf("# Winnow %s against %.*s\n", PACKAGE_VERSION, (int)strcspn(library, ",\n"), library);
    printf("# ranks: %d, %s, median of %zu\n", bench->ranks,
           options->in_place ? "in place" : "out of place", options->iterations);
    if (options->accelerator != WN_BENCH_ACCELERATOR_NONE) {
        printf("# buffers: %s, baseline: %s\n", wn_bench_accelerator_names[options->accelerator],
               bench->staged ? "staged through pinned host memory" : "direct, on a CUDA-aware MPI");
    }
}

static void print_table_line(const row_t *row, bool names)
{
    for (const cell_t *cell = row->cells; cell < row->cells + row->length; cell++) {
        if (cell->width != NOT_IN_TABLE) {
            printf(" %*s", cell->width - 1, names ? cell->name : cell->text);
        }
    }
    printf("\n");
}

static void print_csv_line(const row_t *row, bool names)
{
    for (const cell_t *cell = row->cells; cell < row->cells + row->length; cell++) {
        printf("%s%s", cell == row->cells ? "" : ",", names ? cell->name : cell->text);
    }
    printf("\n");
}

static void print_json_object(const row_t *row, bool first)
{
    printf("%s{", first ? "[" : ",");
    for (const cell_t *cell = row->cells; cell < row->cells + row->length; cell++) {
        const char *quote = cell->quoting == QUOTED ? "\"" : "";

        printf("%s\"%s\": %s%s%s", cell == row->cells ? "" : ", ", cell->name, quote, cell->text,
               quote);
    }
    printf("}\n");
}

void wn_bench_output_row(const wn_bench_t *bench, const wn_bench_pattern_t *pattern,
                         const wn_bench_result_t *result, bool first)
{
    const wn_bench_options_t *options = bench->options;
    const char *verdict = result->wrong ? "FAIL" : "pass";
    row_t row = {0};

    add_case(&row, options, pattern);
    add_result(&row, result);
    add(&row, "check", options->check ? 6 : NOT_IN_TABLE, QUOTED, "%s",
        options->check ? verdict : "off");
    add(&row, "accelerator", NOT_IN_TABLE, QUOTED, "%s",
        wn_bench_accelerator_names[options->accelerator]);
    add(&row, "baseline", NOT_IN_TABLE, QUOTED, "%s", bench->staged ? "staged" : "direct");

    if (options->format == WN_BENCH_FORMAT_JSON) {
        print_json_object(&row, first);
    } else if (options->format == WN_BENCH_FORMAT_CSV) {
        if (first) {
            print_csv_line(&row, true);
        }
        print_csv_line(&row, false);
    } else {
        if (first) {
            print_table_title(bench);
            print_table_line(&row, true);
        }
        print_table_line(&row, false);
    }
    fflush(stdout);
}

wn_status_t wn_bench_output_end(const wn_bench_options_t *options)
{
    if (options->format == WN_BENCH_FORMAT_JSON) {
        printf("]\n");
    }
    if (fflush(stdout) == 0 && !ferror(stdout)) {
        return WN_OK;
    }
    wn_bench_say("cannot write the results to stdout");
    return WN_ERR_IO;
}
