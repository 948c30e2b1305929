#include "tools/bench/options.h"

#include "base/value.h"
#include "tools/bench/message.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS_MAX = 1000000, TEXT_MAX = 1024 };
enum { KEY_DENSITY = UCHAR_MAX + 1, KEY_RUN_LENGTH, KEY_OVERLAP, KEY_SEED, KEY_FORMAT };

typedef struct {
    int key; /* the short flag, or a KEY_ where there is none */
    const char *name;
    const char *argument;
    const char *preset;
    const char *help;
    const char *expects; /* completes "expected ..." in a refusal */
} flag_t;

/* The short flags mean what they mean to osu_allreduce. */
static const flag_t flags[] = {
    {'m', "message-size", "[MIN:]MAX", "64K:16M", "bytes, doubling from MIN to MAX",
     "[MIN:]MAX with 1 <= MIN <= MAX, in bytes or with K, M or G"},
    {'i', "iterations", "N", "10", "timed rounds of each case", "a whole number from 1 to 1000000"},
    {'x', "warmup", "N", "2", "untimed rounds before those", "a whole number from 0 to 1000000"},
    {'T', "type", "LIST", "mpi_float", "datatypes",
     "up to 64 of mpi_char, mpi_short, mpi_int, mpi_long, mpi_float, mpi_double, all"},
    {'c', "validation", NULL, NULL, "check every result of Winnow's, on every rank", NULL},
    {'l', "in-place", NULL, NULL, "pass MPI_IN_PLACE", NULL},
    {'d', "accelerator", "NAME", "none", "buffers on a GPU: cuda or managed",
     "none, cuda or managed"},
    {KEY_DENSITY, "density", "LIST", "0.01,0.1,1", "non-zero share of an input",
     "up to 64 numbers above 0 and at most 1, or percentages such as 1%"},
    {KEY_RUN_LENGTH, "run-length", "LIST", "64", "elements in a run of non-zeros",
     "up to 64 whole numbers from 1 to 2147483647"},
    {KEY_OVERLAP, "overlap", "LIST", "random", "random, all, none or skewed",
     "up to 64 of random, all, none, skewed"},
    {KEY_SEED, "seed", "N", "1", "seed of positions and values",
     "a whole number from 0 to 4294967295"},
    {KEY_FORMAT, "format", "NAME", "table", "table, csv or json", "table, csv or json"},
    {'q', "quiet", NULL, NULL, "show no progress", NULL},
    {'h', "help", NULL, NULL, "print this help", NULL},
    {'v', "version", NULL, NULL, "print the version", NULL},
};

static const char *const format_names[WN_BENCH_FORMAT_COUNT] = {
    [WN_BENCH_FORMAT_TABLE] = "table",
    [WN_BENCH_FORMAT_CSV] = "csv",
    [WN_BENCH_FORMAT_JSON] = "json",
};

const char *const wn_bench_accelerator_names[WN_BENCH_ACCELERATOR_COUNT] = {
    [WN_BENCH_ACCELERATOR_NONE] = "none",
    [WN_BENCH_ACCELERATOR_CUDA] = "cuda",
    [WN_BENCH_ACCELERATOR_MANAGED] = "managed",
};

static bool parse_number(const char *text, unsigned min, unsigned max, size_t *value)
{
    unsigned number;

    if (!wn_parse_number(text, max, &number) || number < min) {
        return false;
    }
    *value = number;
    return true;
}

static bool parse_bytes(const char *text, size_t *bytes)
{
    return wn_parse_size(text, bytes) && *bytes > 0;
}

/* MAX and :MAX start at one element; MIN: leaves the maximum as it is. */
static bool parse_sizes(char *text, wn_bench_options_t *options)
{
    char *colon = strchr(text, ':');

    options->min_bytes = 1;
    if (colon == NULL || colon == text) {
        return parse_bytes(colon == NULL ? text : colon + 1, &options->max_bytes);
    }
    *colon = '\0';
    return parse_bytes(text, &options->min_bytes) &&
           (colon[1] == '\0' || parse_bytes(colon + 1, &options->max_bytes)) &&
           options->min_bytes <= options->max_bytes;
}

/* Returns `count` for an unknown name. */
static size_t find_name(const char *text, const char *const *names, size_t count)
{
    size_t i = 0;

    while (i < count && strcasecmp(text, names[i]) != 0) {
        i++;
    }
    return i;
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

static bool append_type(wn_bench_list_t *list, const char *text)
{
    if (strcasecmp(text, "all") != 0) {
        return append_one_type(list, text);
    }
    return append_one_type(list, "mpi_char") && append_one_type(list, "mpi_int") &&
           append_one_type(list, "mpi_float");
}

static bool append_density(wn_bench_list_t *list, const char *text)
{
    wn_bench_item_t item;

    return wn_parse_share(text, &item.density) && item.density > 0 && append(list, item);
}

static bool append_run_length(wn_bench_list_t *list, const char *text)
{
    wn_bench_item_t item;

    return parse_number(text, 1, INT_MAX, &item.run_length) && append(list, item);
}

static bool append_overlap(wn_bench_list_t *list, const char *text)
{
    wn_bench_item_t item = {.overlap =
                                find_name(text, wn_bench_overlap_names, WN_BENCH_OVERLAP_COUNT)};

    return item.overlap < WN_BENCH_OVERLAP_COUNT && append(list, item);
}

static bool parse_list(char *text, wn_bench_list_t *list,
                       bool (*append_item)(wn_bench_list_t *, const char *))
{
    list->length = 0;
    while (text != NULL) {
        if (!append_item(list, strsep(&text, ","))) {
            return false;
        }
    }
    return true;
}

/* Cuts `text` up. */
static bool parse_value(wn_bench_options_t *options, int key, char *text)
{
    switch (key) {
    case 'm':
        return parse_sizes(text, options);
    case 'i':
        return parse_number(text, 1, ROUNDS_MAX, &options->iterations);
    case 'x':
        return parse_number(text, 0, ROUNDS_MAX, &options->warmups);
    case 'T':
        return parse_list(text, &options->types, append_type);
    case 'd':
        options->accelerator =
            find_name(text, wn_bench_accelerator_names, WN_BENCH_ACCELERATOR_COUNT);
        return options->accelerator < WN_BENCH_ACCELERATOR_COUNT;
    case KEY_DENSITY:
        return parse_list(text, &options->densities, append_density);
    case KEY_RUN_LENGTH:
        return parse_list(text, &options->run_lengths, append_run_length);
    case KEY_OVERLAP:
        return parse_list(text, &options->overlaps, append_overlap);
    case KEY_SEED:
        return parse_number(text, 0, UINT32_MAX, &options->seed);
    case KEY_FORMAT:
        options->format = find_name(text, format_names, WN_BENCH_FORMAT_COUNT);
        return options->format < WN_BENCH_FORMAT_COUNT;
    default:
        return false;
    }
}

static bool set_value(wn_bench_options_t *options, const flag_t *flag, const char *text)
{
    char copy[TEXT_MAX];

    if (snprintf(copy, sizeof(copy), "%s", text) < TEXT_MAX &&
        parse_value(options, flag->key, copy)) {
        return true;
    }
    wn_bench_say_once("bad --%s '%.200s': expected %s", flag->name, text, flag->expects);
    return false;
}

static void set_switch(wn_bench_options_t *options, int key)
{
    options->check |= key == 'c';
    options->in_place |= key == 'l';
    options->quiet |= key == 'q';
    if (key == 'h' || key == 'v') {
        options->action = key == 'h' ? WN_BENCH_HELP : WN_BENCH_VERSION;
    }
}

/* Returns NULL for what getopt has refused. */
static const flag_t *find_flag(int key)
{
    for (size_t i = 0; i < WN_COUNT_OF(flags); i++) {
        if (flags[i].key == key) {
            return &flags[i];
        }
    }
    return NULL;
}

static int next_key(int argc, char **argv)
{
    struct option longs[WN_COUNT_OF(flags) + 1] = {0};
    char shorts[2 * WN_COUNT_OF(flags) + 1] = "";
    size_t used = 0;

    for (size_t i = 0; i < WN_COUNT_OF(flags); i++) {
        int has_arg = flags[i].argument != NULL ? required_argument : no_argument;

        longs[i] = (struct option){flags[i].name, has_arg, NULL, flags[i].key};
        if (flags[i].key > UCHAR_MAX) {
            continue;
        }
        shorts[used++] = (char)flags[i].key;
        if (has_arg == required_argument) {
            shorts[used++] = ':';
        }
    }
    opterr = wn_bench_is_root();
    return getopt_long(argc, argv, shorts, longs, NULL);
}

static bool read_flags(wn_bench_options_t *options, int argc, char **argv)
{
    int key;

    while ((key = next_key(argc, argv)) != -1) {
        const flag_t *flag = find_flag(key);

        if (flag == NULL) {
            wn_bench_say_once("--help lists the options");
            return false;
        }
        if (flag->argument == NULL) {
            set_switch(options, key);
        } else if (!set_value(options, flag, optarg)) {
            return false;
        }
    }
    if (optind < argc) {
        wn_bench_say_once("unexpected argument '%s'; lists are joined by commas", argv[optind]);
    }
    return optind >= argc;
}

static bool sizes_suit_types(const wn_bench_options_t *options)
{
    for (size_t i = 0; i < options->types.length; i++) {
        const wn_bench_type_t *type = options->types.items[i].type;
        size_t count = options->max_bytes / type->size;

        if (count == 0 || count > INT_MAX) {
            wn_bench_say_once("bad --message-size: %zu bytes hold %zu of %s, and a call takes "
                              "1 to %d",
                              options->max_bytes, count, type->name, INT_MAX);
            return false;
        }
    }
    return true;
}

wn_status_t wn_bench_options_parse(wn_bench_options_t *options, int argc, char **argv)
{
    *options = (wn_bench_options_t){.action = WN_BENCH_RUN};
    for (size_t i = 0; i < WN_COUNT_OF(flags); i++) {
        if (flags[i].preset != NULL && !set_value(options, &flags[i], flags[i].preset)) {
            return WN_ERR_INVALID;
        }
    }
    return read_flags(options, argc, argv) && sizes_suit_types(options) ? WN_OK : WN_ERR_INVALID;
}

static void print_flag(const flag_t *flag)
{
    char usage[64];

    if (flag->key <= UCHAR_MAX) {
        printf("  -%c, ", flag->key);
    } else {
        printf("      ");
    }
    snprintf(usage, sizeof(usage), "--%s %s", flag->name, flag->argument ? flag->argument : "");
    printf("%-25s %s", usage, flag->help);
    if (flag->preset != NULL) {
        printf(" [%s]", flag->preset);
    }
    printf("\n");
}

void wn_bench_options_print_help(void)
{
    printf("Usage: mpirun -np N winnow-bench [OPTION]...\n"
           "Times MPI_Allreduce(MPI_SUM) on sparse data, the real MPI and Winnow in turn.\n\n");
    for (size_t i = 0; i < WN_COUNT_OF(flags); i++) {
        print_flag(&flags[i]);
    }
    printf("\nA LIST is joined by commas, and every combination is run. Sizes take K, M and G.\n"
           "Datatypes:");
    for (size_t i = 0; wn_bench_type_at(i) != NULL; i++) {
        printf(" %s", wn_bench_type_at(i)->name);
    }
    printf("\n           all (mpi_char, mpi_int and mpi_float)\n"
           "Exit status: 0 on success, 1 if a check or the run fails, 2 for a bad option.\n");
}
