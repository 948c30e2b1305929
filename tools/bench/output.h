/* The columns of winnow-bench's results. Only the root prints them. */
#ifndef WN_BENCH_OUTPUT_H
#define WN_BENCH_OUTPUT_H

#include "tools/bench/measure.h"

void wn_bench_output_row(wn_bench_t *bench, const wn_bench_pattern_t *pattern,
                         const wn_bench_result_t *result);

#endif
