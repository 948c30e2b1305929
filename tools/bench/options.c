#include "tools/bench/options.h"

#include "base/log.h"
#include "base/settings/values.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS_MAX = 1000000 };

const char *const wn_bench_accelerator_names[WN_BENCH_ACCELERATOR_COUNT] = {
    [WN_BENCH_ACCELERATOR_NONE] = "none",
    [WN_BENCH_ACCELERATOR_CUDA] = "cuda",
    [WN_BENCH_ACCELERATOR_MANAGED] = "managed",
};

static bool parse_bytes(const char *text, size_t *bytes)
{
    return wn_parse_size(text, bytes) && *bytes > 0;
}

/* MAX and :MAX start at one element; MIN: leaves the maximum as it is. */
static bool parse_sizes(WN_UNUSED const wn_option_t *option, const char *text, void *field)
{
    wn_bench_options_t *options = field;
    const char *colon = strchr(text, ':');
    char min[64];

    options->min_bytes = 1;
    if (colon == NULL || colon == text) {
        return parse_bytes(colon == NULL ? text : colon + 1, &options->max_bytes);
    }
    return snprintf(min, sizeof min, "%.*s", (int)(colon - text), text) < (int)sizeof min &&
           parse_bytes(min, &options->min_bytes) &&
           (colon[1] == '\0' || parse_bytes(colon + 1, &options->max_bytes)) &&
           options->min_bytes <= options->max_bytes;
}

static bool append(wn_bench_list_t *list, wn_bench_item_t item)
{
    if (list->length == WN_BENCH_LIST_MAX) {
        return false;
    }
    list->items[list->length++] = item;
    return true;
}

static bool append_one_type(wn_bench_list_t *list, const char *text)
{
    wn_bench_item_t item = {.type = wn_bench_type_find(text)};

    return item.type != NULL && append(list, item);
}

static bool append_type(const char *text, void *list)
{
    if (strcasecmp(text, "all") != 0) {
        return append_one_type(list, text);
    }
    return append_one_type(list, "mpi_char") && append_one_type(list, "mpi_int") &&
           append_one_type(list, "mpi_float");
}

static bool append_density(const char *text, void *list)
{
    wn_bench_item_t item;

    return wn_parse_share(text, &item.density) && item.density > 0 && append(list, item);
}

static bool append_run_length(const char *text, void *list)
{
    wn_bench_item_t item;

    return wn_parse_number(text, INT_MAX, &item.run_length) && item.run_length > 0 &&
           append(list, item);
}

static bool append_overlap(const char *text, void *list)
{
    for (wn_bench_overlap_t overlap = 0; overlap < WN_BENCH_OVERLAP_COUNT; overlap++) {
        if (strcasecmp(text, wn_bench_overlap_names[overlap]) == 0) {
            return append(list, (wn_bench_item_t){.overlap = overlap});
        }
    }
    return false;
}

/* A list replaces the default, or an earlier list. */
static bool parse_list(const wn_option_t *option, const char *text, void *field)
{
    ((wn_bench_list_t *)field)->length = 0;
    return wn_option_list(option, text, field);
}

#define FIELD(name) .offset = offsetof(wn_bench_options_t, name)

/* The short forms mean what they mean to osu_allreduce. */
static const wn_option_t option_table[] = {
    {"message-size", "[MIN:]MAX", "bytes, doubling from MIN to MAX", parse_sizes, .letter = 'm',
     .preset = "64K:16M", .expected = "[MIN:]MAX with 1 <= MIN <= MAX, in bytes or with K, M or G"},
    {"iterations", "N", "timed rounds of each case", wn_option_number, FIELD(iterations),
     .letter = 'i', .preset = "10", .min = 1, .max = ROUNDS_MAX},
    {"warmup", "N", "untimed rounds before those", wn_option_number, FIELD(warmups), .letter = 'x',
     .preset = "2", .max = ROUNDS_MAX},
    {"type", "LIST", "datatypes", parse_list, FIELD(types), .letter = 'T', .append = append_type,
     .preset = "mpi_float",
     .expected = "up to 64 of mpi_char, mpi_short, mpi_int, mpi_long, mpi_float, mpi_double, all"},
    {"validation", NULL, "check every result of Winnow's, on every rank", wn_option_flag,
     FIELD(check), .letter = 'c'},
    {"in-place", NULL, "pass MPI_IN_PLACE", wn_option_flag, FIELD(in_place), .letter = 'l'},
    {"accelerator", "NAME", "buffers on a GPU: cuda or managed", wn_option_choice,
     FIELD(accelerator), .letter = 'd', .preset = "none", .expected = "none|cuda|managed"},
    {"collective", "NAME", "allreduce, reduce, reduce_scatter or iallreduce", wn_option_choice,
     FIELD(collective), .preset = "allreduce", .expected = WN_SUM_NAMES},
    {"density", "LIST", "non-zero share of an input", parse_list, FIELD(densities),
     .append = append_density, .preset = "0.01,0.1,1",
     .expected = "up to 64 numbers above 0 and at most 1, or percentages such as 1%"},
    {"run-length", "LIST", "elements in a run of non-zeros", parse_list, FIELD(run_lengths),
     .append = append_run_length, .preset = "64",
     .expected = "up to 64 whole numbers from 1 to 2147483647"},
    {"overlap", "LIST", "random, all, none or skewed", parse_list, FIELD(overlaps),
     .append = append_overlap, .preset = "random",
     .expected = "up to 64 of random, all, none, skewed"},
    {"seed", "N", "seed of positions and values", wn_option_number, FIELD(seed), .preset = "1",
     .max = UINT32_MAX},
    {"format", "NAME", "table, csv or json", wn_option_choice, FIELD(format), .preset = "table",
     .expected = WN_TABLE_FORMATS},
    {"quiet", NULL, "show no progress", wn_option_flag, FIELD(quiet), .letter = 'q'},
    WN_OPTION_HELP,
    WN_OPTION_VERSION('v'),
};

static bool sizes_suit_types(const wn_bench_options_t *options, bool is_root)
{
    for (size_t i = 0; i < options->types.length; i++) {
        const wn_bench_type_t *type = options->types.items[i].type;
        size_t count = options->max_bytes / type->size;

        if (count == 0 || count > INT_MAX) {
            if (is_root) {
                wn_error("bad --message-size: %zu bytes hold %zu of %s, and a call takes 1 to %d",
                         options->max_bytes, count, type->name, INT_MAX);
            }
            return false;
        }
    }
    return true;
}

int wn_bench_options_parse(wn_bench_options_t *options, int argc, char **argv, bool is_root)
{
    const wn_cli_t cli = {
        .program = "winnow-bench",
        .usage = "usage: mpirun -np N winnow-bench [OPTION...]\n\n"
                 "Times a sum of sparse data, the real MPI and Winnow in turn.\n",
        .epilogue =
            "A LIST is joined by commas, and every combination is run. Sizes take K, M and G.\n"
            "Datatypes: mpi_char mpi_short mpi_int mpi_long mpi_float mpi_double\n"
            "           all (mpi_char, mpi_int and mpi_float)\n"
            "Exit status: 0 on success, 1 if a check or the run fails, 2 for a bad option.\n",
        .options = option_table,
        .option_count = WN_COUNT_OF(option_table),
        .is_silent = !is_root,
    };

    *options = (wn_bench_options_t){0};

    int status = wn_cli_parse(&cli, argc, argv, options, NULL);
    return status == WN_CLI_PROCEED && !sizes_suit_types(options, is_root) ? WN_EXIT_USAGE : status;
}
