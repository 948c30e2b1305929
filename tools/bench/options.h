/* The command line. Every rank parses it and comes to the same answer; the root alone prints. */
#ifndef WN_BENCH_OPTIONS_H
#define WN_BENCH_OPTIONS_H

#include "base/status.h"
#include "tools/bench/pattern.h"

#include <stdbool.h>

enum { WN_BENCH_LIST_MAX = 64 };

typedef enum { WN_BENCH_RUN, WN_BENCH_HELP, WN_BENCH_VERSION } wn_bench_action_t;

typedef enum {
    WN_BENCH_FORMAT_TABLE,
    WN_BENCH_FORMAT_CSV,
    WN_BENCH_FORMAT_JSON,
    WN_BENCH_FORMAT_COUNT
} wn_bench_format_t;

typedef enum {
    WN_BENCH_ACCELERATOR_NONE,
    WN_BENCH_ACCELERATOR_CUDA,
    WN_BENCH_ACCELERATOR_MANAGED,
    WN_BENCH_ACCELERATOR_COUNT
} wn_bench_accelerator_t;

extern const char *const wn_bench_accelerator_names[WN_BENCH_ACCELERATOR_COUNT];

typedef union {
    const wn_bench_type_t *type;
    double density;
    size_t run_length;
    wn_bench_overlap_t overlap;
} wn_bench_item_t;

/* One axis of the sweep. */
typedef struct {
    size_t length;
    wn_bench_item_t items[WN_BENCH_LIST_MAX];
} wn_bench_list_t;

typedef struct {
    wn_bench_action_t action;
    size_t min_bytes;
    size_t max_bytes;
    wn_bench_list_t types;
    wn_bench_list_t densities;
    wn_bench_list_t run_lengths;
    wn_bench_list_t overlaps;
    size_t iterations;
    size_t warmups;
    size_t seed;
    wn_bench_format_t format;
    wn_bench_accelerator_t accelerator;
    bool check;
    bool in_place;
    bool quiet;
} wn_bench_options_t;

wn_status_t wn_bench_options_parse(wn_bench_options_t *options, int argc, char **argv);
void wn_bench_options_print_help(void);

#endif
