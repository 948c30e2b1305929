#include "tools/bench/message.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>

#define PROGRESS_INTERVAL (2 * WN_SECOND)

bool wn_bench_is_root(void)
{
    int rank;

    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
}

/* Each line is written with one call, so that lines from different ranks do not mix. */
static WN_PRINTF(1, 0) void say(const char *format, va_list arguments)
{
    char line[512];

    vsnprintf(line, sizeof(line), format, arguments);
    fprintf(stderr, "winnow-bench: %s\n", line);
}

void wn_bench_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void wn_bench_say_once(const char *format, ...)
{
    va_list arguments;

    if (!wn_bench_is_root()) {
        return;
    }
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

wn_bench_progress_t wn_bench_progress_start(bool enabled, size_t cases, size_t rounds)
{
    if (enabled) {
        wn_bench_say_once("cases: %zu, rounds in each: %zu", cases, rounds);
    }
    return (wn_bench_progress_t){.enabled = enabled, .cases = cases, .last_shown = wn_now()};
}

void wn_bench_progress_round(wn_bench_progress_t *progress, size_t round, size_t rounds)
{
    if (!progress->enabled || wn_now() - progress->last_shown < PROGRESS_INTERVAL) {
        return;
    }
    wn_bench_say_once("case %zu of %zu, round %zu of %zu", progress->cases_done + 1,
                      progress->cases, round + 1, rounds);
    progress->last_shown = wn_now();
}

void wn_bench_progress_case_done(wn_bench_progress_t *progress, bool user_saw_it)
{
    progress->cases_done++;
    if (user_saw_it) {
        progress->last_shown = wn_now();
    }
}
