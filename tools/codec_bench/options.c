#include "tools/codec_bench/options.h"

#include "base/value.h"
#include "base/workers.h"

#include <limits.h>

static bool append(wn_list_t *list, wn_list_item_t item)
{
    if (list->count == WN_LIST_MAX) {
        return false;
    }
    list->item[list->count++] = item;
    return true;
}

static bool append_kernels(const char *text, void *list)
{
    wn_list_item_t item = {.codec = wn_codec_named(text)};

    return item.codec != NULL && append(list, item);
}

static bool append_density(const char *text, void *list)
{
    wn_list_item_t item;

    return wn_parse_share(text, &item.density) && append(list, item);
}

static bool append_run_length(const char *text, void *list)
{
    wn_list_item_t item;

    return wn_parse_number(text, INT_MAX, &item.number) && item.number > 0 && append(list, item);
}

static bool append_threads(const char *text, void *list)
{
    wn_list_item_t item;

    return wn_parse_number(text, WN_WORKERS_MAX, &item.number) && append(list, item);
}

/* A list replaces the default, or an earlier list. */
static bool parse_list(const wn_option_t *option, const char *text, void *field)
{
    ((wn_list_t *)field)->count = 0;
    return wn_option_list(option, text, field);
}

static bool parse_size(WN_UNUSED const wn_option_t *option, const char *text, void *field)
{
    size_t *chunks = field;
    size_t bytes;

    *chunks = wn_parse_size(text, &bytes) ? bytes / WN_CHUNK_BYTES : 0;
    return *chunks > 0;
}

#define FIELD(name) .offset = offsetof(wn_codec_options_t, name)

static const wn_option_t option_table[] = {
    {"size", "BYTES", "of the buffer, at least 32K", parse_size, FIELD(chunks), .preset = "64M",
     .expected = "a size of at least 32K"},
    {"iterations", "N", "rounds, of which the median is shown", wn_option_number, FIELD(rounds),
     .preset = "9", .min = 1, .max = WN_ROUNDS_MAX},
    {"kernels", "LIST", "instruction sets (default: all that this processor runs)", parse_list,
     FIELD(kernels), .append = append_kernels,
     .expected = "up to 16 of the kernels that 'winnow info' lists"},
    {"density", "LIST", "non-zero shares, as 0.01 or 1%", parse_list, FIELD(densities),
     .append = append_density, .preset = "1%,10%,1", .expected = "up to 16 shares from 0 to 1"},
    {"run-length", "LIST", "floats in a run of non-zeros", parse_list, FIELD(run_lengths),
     .append = append_run_length, .preset = "1,256", .expected = "up to 16 numbers above 0"},
    {"threads", "LIST", "time only the scan, with each of these numbers of workers", parse_list,
     FIELD(threads), .append = append_threads, .expected = "up to 16 numbers from 0 to 64"},
    {"format", "NAME", "table or csv", wn_option_choice, FIELD(format), .preset = "table",
     .expected = "table|csv"},
    WN_OPTION_HELP,
    WN_OPTION_VERSION(0),
};

static const wn_cli_t cli = {
    .program = "winnow-codec-bench",
    .usage = "usage: winnow-codec-bench [OPTION...]\n\n"
             "Times the codec on one buffer of floats, beside a plain read of the same buffer.\n",
    .options = option_table,
    .option_count = WN_COUNT_OF(option_table),
};

int wn_codec_options_parse(wn_codec_options_t *options, int argc, char **argv)
{
    *options = (wn_codec_options_t){0};
    for (unsigned i = 0; wn_codec_at(i) != NULL; i++) {
        append(&options->kernels, (wn_list_item_t){.codec = wn_codec_at(i)});
    }
    return wn_cli_parse(&cli, argc, argv, options, NULL);
}
