/* Results on stdout, as a table, CSV or JSON. Each row is flushed as it comes, so that a run
 * that is cut short leaves what it has measured. Only the root calls these. */
#ifndef WN_BENCH_OUTPUT_H
#define WN_BENCH_OUTPUT_H

#include "tools/bench/measure.h"

void wn_bench_output_row(const wn_bench_t *bench, const wn_bench_pattern_t *pattern,
                         const wn_bench_result_t *result, bool first);

/* Follows at least one row. Fails if any of the output could not be written. */
wn_status_t wn_bench_output_end(const wn_bench_options_t *options);

#endif
