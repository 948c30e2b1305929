#include "tools/codec_bench/options.h"

#include "base/log.h"
#include "base/value.h"
#include "base/workers.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: winnow-codec-bench [OPTION...]\n\n"
    "Times the codec on one buffer of floats, beside a plain read of the same buffer.\n\n"
    "  --size BYTES        of the buffer, at least 32K (default 64M)\n"
    "  --iterations N      rounds, of which the median is shown (default 9)\n"
    "  --kernels LIST      instruction sets (default: all that this processor runs)\n"
    "  --density LIST      non-zero shares, as 0.01 or 1% (default 1%,10%,1)\n"
    "  --run-length LIST   floats in a run of non-zeros (default 1,256)\n"
    "  --threads LIST      time only the scan, with each of these numbers of workers\n"
    "  --format NAME       table or csv (default table)\n"
    "  --help, --version\n";

/* Each of these fills the next item of @list. */
typedef bool item_parser_t(const char *text, wn_list_t *list);

static bool parse_kernels(const char *text, wn_list_t *list)
{
    list->item[list->count].codec = wn_codec_named(text);
    return list->item[list->count].codec != NULL;
}

static bool parse_density(const char *text, wn_list_t *list)
{
    return wn_parse_share(text, &list->item[list->count].density);
}

static bool parse_run_length(const char *text, wn_list_t *list)
{
    unsigned *length = &list->item[list->count].number;

    return wn_parse_number(text, INT_MAX, length) && *length > 0;
}

static bool parse_threads(const char *text, wn_list_t *list)
{
    return wn_parse_number(text, WN_WORKERS_MAX, &list->item[list->count].number);
}

static bool parse_list(const char *text, item_parser_t *parse, wn_list_t *list)
{
    char item[32];

    list->count = 0;
    do {
        size_t length = strcspn(text, ",");

        snprintf(item, sizeof item, "%.*s", (int)length, text);
        if (length >= sizeof item || list->count == WN_LIST_MAX || !parse(item, list)) {
            return false;
        }
        list->count++;
        text += length;
    } while (*text++ == ',');
    return true;
}

/* Gives NULL, or else what was expected. */
static const char *options_take(wn_codec_options_t *options, int option, const char *text)
{
    size_t bytes = 0;

    switch (option) {
    case 's':
        options->chunks = wn_parse_size(text, &bytes) ? bytes / WN_CHUNK_BYTES : 0;
        return options->chunks > 0 ? NULL : "a size of at least 32K";
    case 'i':
        return wn_parse_number(text, WN_ROUNDS_MAX, &options->rounds) && options->rounds > 0
                   ? NULL
                   : "1 to 1000";
    case 'k':
        return parse_list(text, parse_kernels, &options->kernels)
                   ? NULL
                   : "up to 16 of the kernels that 'winnow info' lists";
    case 'd':
        return parse_list(text, parse_density, &options->densities) ? NULL
                                                                    : "up to 16 shares from 0 to 1";
    case 'r':
        return parse_list(text, parse_run_length, &options->run_lengths)
                   ? NULL
                   : "up to 16 numbers above 0";
    case 't':
        return parse_list(text, parse_threads, &options->threads) ? NULL
                                                                  : "up to 16 numbers from 0 to 64";
    default:
        options->csv = strcmp(text, "csv") == 0;
        return options->csv || strcmp(text, "table") == 0 ? NULL : "table or csv";
    }
}

static void options_preset(wn_codec_options_t *options)
{
    wn_list_t *kernels = &options->kernels;

    *options = (wn_codec_options_t){.chunks = 64 * WN_MIB / WN_CHUNK_BYTES, .rounds = 9};
    parse_list("1%,10%,1", parse_density, &options->densities);
    parse_list("1,256", parse_run_length, &options->run_lengths);
    while ((kernels->item[kernels->count].codec = wn_codec_at(kernels->count)) != NULL) {
        kernels->count++;
    }
}

wn_status_t wn_codec_options_parse(wn_codec_options_t *options, int argc, char **argv)
{
    static const struct option known[] = {
        {"size", required_argument, NULL, 's'},       {"iterations", required_argument, NULL, 'i'},
        {"kernels", required_argument, NULL, 'k'},    {"density", required_argument, NULL, 'd'},
        {"run-length", required_argument, NULL, 'r'}, {"threads", required_argument, NULL, 't'},
        {"format", required_argument, NULL, 'f'},     {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},          {0},
    };
    int option;
    int index = 0;

    options_preset(options);
    while ((option = getopt_long(argc, argv, "h", known, &index)) != -1) {
        if (option == 'h' || option == 'v') {
            fputs(option == 'h' ? help : "winnow-codec-bench " PACKAGE_VERSION "\n", stdout);
            exit(EXIT_SUCCESS);
        }
        if (option == '?') {
            return WN_ERR_INVALID; /* getopt has said why */
        }

        const char *expected = options_take(options, option, optarg);
        if (expected != NULL) {
            wn_error("--%s %s is not valid: expected %s", known[index].name, optarg, expected);
            return WN_ERR_INVALID;
        }
    }
    if (optind < argc) {
        wn_error("%s is not an option: --help lists them", argv[optind]);
        return WN_ERR_INVALID;
    }
    return WN_OK;
}
