/* What the bench says on stderr: errors and progress. */
#ifndef WN_BENCH_MESSAGE_H
#define WN_BENCH_MESSAGE_H

#include "base/util.h"

#include <stdbool.h>

/* Whether this is rank 0, which prints for the whole job. */
bool wn_bench_is_root(void);

/* Prints one line, from whichever rank calls it. */
void wn_bench_say(const char *format, ...) WN_PRINTF(1, 2);

/* Prints one line for all ranks: every rank calls it, and only rank 0 prints. */
void wn_bench_say_once(const char *format, ...) WN_PRINTF(1, 2);

/* Progress is shown only when the user has seen nothing for a while, so that it stays out of a
 * table whose rows come quickly. */
typedef struct {
    bool enabled;
    size_t cases;
    size_t cases_done;
    uint64_t last_shown;
} wn_bench_progress_t;

wn_bench_progress_t wn_bench_progress_start(bool enabled, size_t cases, size_t rounds);
void wn_bench_progress_round(wn_bench_progress_t *progress, size_t round, size_t rounds);
void wn_bench_progress_case_done(wn_bench_progress_t *progress, bool user_saw_it);

#endif
