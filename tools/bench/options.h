/* The command line. Every rank parses it and comes to the same answer; the root alone prints. */
#ifndef WN_BENCH_OPTIONS_H
#define WN_BENCH_OPTIONS_H

#include "base/settings/values.h"
#include "tools/bench/pattern.h"
#include "tools/common/cli.h"
#include "tools/common/table.h"

#include <stdbool.h>

enum { WN_BENCH_LIST_MAX = 64 };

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
    unsigned run_length;
    wn_bench_overlap_t overlap;
} wn_bench_item_t;

/* One axis of the sweep. */
typedef struct {
    size_t length;
    wn_bench_item_t items[WN_BENCH_LIST_MAX];
} wn_bench_list_t;

typedef struct {
    size_t min_bytes;
    size_t max_bytes;
    wn_bench_list_t types;
    wn_bench_list_t densities;
    wn_bench_list_t run_lengths;
    wn_bench_list_t overlaps;
    unsigned iterations;
    unsigned warmups;
    unsigned seed;
    wn_table_format_t format;
    wn_bench_accelerator_t accelerator;
    wn_sum_kind_t collective;
    bool check;
    bool in_place;
    bool quiet;
} wn_bench_options_t;

/* Returns WN_CLI_PROCEED or an exit status, as wn_cli_parse() does. It makes no MPI call. */
int wn_bench_options_parse(wn_bench_options_t *options, int argc, char **argv, bool is_root);

#endif
