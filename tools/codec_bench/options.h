/* The command line of winnow-codec-bench. */
#ifndef WN_CODEC_BENCH_OPTIONS_H
#define WN_CODEC_BENCH_OPTIONS_H

#include "base/status.h"
#include "codec/codec.h"

enum { WN_LIST_MAX = 16, WN_ROUNDS_MAX = 1000 };

typedef struct {
    size_t count;
    union {
        const wn_codec_t *codec;
        double density;
        unsigned number;
    } item[WN_LIST_MAX];
} wn_list_t;

typedef struct {
    size_t chunks;
    unsigned rounds;
    bool csv;
    wn_list_t kernels;
    wn_list_t densities;
    wn_list_t run_lengths;
    wn_list_t threads; /* if any, the scanner is timed instead of the kernels */
} wn_codec_options_t;

/* Exits after --help or --version. */
wn_status_t wn_codec_options_parse(wn_codec_options_t *options, int argc, char **argv);

#endif
