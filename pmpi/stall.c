#include "pmpi/stall.h"

#include <inttypes.h>
#include <stdlib.h>

#define ANSWER_TIME (500 * WN_MILLISECOND)

#define CURE "It may be late, stopped or in another call, or have a count under WINNOW_MIN_BYTES"

enum { NAMED_MAX = 8 };

wn_stall_t wn_stall_begin(const wn_settings_t *settings)
{
    return (wn_stall_t){.next_warning = settings->stall_warning * WN_SECOND};
}

/* A silent aggregator must be given up on first, as that saves the sum. */
static bool has_timed_out(const wn_settings_t *settings, uint64_t idle)
{
    uint64_t least =
        settings->aggregators.count > 0 ? 2 * (uint64_t)settings->aggregator_timeout : 0;

    return settings->timeout > 0 && idle / WN_SECOND >= WN_MAX(settings->timeout, least);
}

static bool is_warning_due(const wn_stall_t *stall, uint64_t idle)
{
    return stall->next_warning > 0 && idle >= stall->next_warning;
}

/* False if every neighbour has answered. */
static bool name_silent(const wn_comm_t *comm, char *text, size_t size)
{
    int ranks[NAMED_MAX];
    size_t count = wn_engine_list_silent(comm->engine, ranks, NAMED_MAX);
    size_t length = snprintf(text, size, "rank%s", count > 1 ? "s" : "");

    for (size_t i = 0; i < WN_MIN(count, NAMED_MAX); i++) {
        length += snprintf(text + length, size - length, "%s %d", i > 0 ? "," : "", ranks[i]);
    }
    snprintf(text + length, size - length, "%s", count > NAMED_MAX ? " and more" : "");
    return count > 0;
}

static void stall_report(wn_log_level_t level, const wn_comm_t *comm, const wn_call_t *call,
                         uint64_t idle)
{
    char whom[sizeof "ranks and more" + NAMED_MAX * sizeof ", -2147483648"];
    bool has_silent = name_silent(comm, whom, sizeof whom);

    /* The neighbours of whoever is absent will name it. */
    wn_log(has_silent || level == WN_LOG_ERROR ? level : WN_LOG_INFO,
           "%s %" PRIu64 " s for %s in offloaded sum %" PRIu64 ", of %zu %s on %d ranks%s",
           level == WN_LOG_ERROR ? "giving up after waiting" : "still waiting after",
           idle / WN_SECOND, has_silent ? whom : "ranks that wait for others", comm->calls,
           call->count, wn_type_name(call->type), comm->ranks, has_silent ? ". " CURE : "");
}

void wn_stall_check(wn_stall_t *stall, const wn_comm_t *comm, const wn_call_t *call, uint64_t idle)
{
    bool is_over = has_timed_out(comm->settings, idle);

    if (!is_over && !is_warning_due(stall, idle)) {
        stall->asked_at = 0;
    } else if (stall->asked_at == 0) {
        stall->asked_at = idle;
        wn_engine_ping(comm->engine);
    } else if (idle - stall->asked_at >= ANSWER_TIME) {
        stall_report(is_over ? WN_LOG_ERROR : WN_LOG_WARN, comm, call, idle);
        stall->next_warning *= 2;
        stall->asked_at = 0;
        if (is_over) {
            wn_engine_time_out(comm->engine);
        }
    }
}

void wn_stall_check_collective(wn_stall_t *stall, const wn_settings_t *settings, MPI_Comm handle,
                               uint64_t idle)
{
    if (has_timed_out(settings, idle)) {
        wn_error("aborting after waiting %" PRIu64 " s for some rank to set up a sum. " CURE,
                 idle / WN_SECOND);
        PMPI_Abort(handle, EXIT_FAILURE);
    } else if (is_warning_due(stall, idle)) {
        wn_warn("still waiting after %" PRIu64 " s for some rank to set up a sum. " CURE,
                idle / WN_SECOND);
        stall->next_warning *= 2;
    }
}
