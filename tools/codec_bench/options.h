/* The command line of winnow-codec-bench. */
#ifndef WN_CODEC_BENCH_OPTIONS_H
#define WN_CODEC_BENCH_OPTIONS_H

#include "codec/codec.h"
#include "tools/common/cli.h"
#include "tools/common/table.h"

enum { WN_LIST_MAX = 16, WN_ROUNDS_MAX = 1000 };

typedef union {
    const wn_codec_t *codec;
    double density;
    unsigned number;
} wn_list_item_t;

typedef struct {
    size_t count;
    wn_list_item_t item[WN_LIST_MAX];
} wn_list_t;

typedef struct {
    size_t chunks;
    unsigned rounds;
    wn_table_format_t format;
    wn_list_t kernels;
    wn_list_t densities;
    wn_list_t run_lengths;
    wn_list_t threads; /* if any, the scanner is timed instead of the kernels */
} wn_codec_options_t;

/* Returns WN_CLI_PROCEED or an exit status, as wn_cli_parse() does. */
int wn_codec_options_parse(wn_codec_options_t *options, int argc, char **argv);

#endif
