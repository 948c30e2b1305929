#include "pmpi/diag/stall.h"

#include "pmpi/diag/straggler.h"
#include "pmpi/runtime.h"

#include <inttypes.h>

#define LISTEN_AFTER (50 * WN_MILLISECOND)
#define ANSWER_TIME  (500 * WN_MILLISECOND)

#define CURE "It may be late, stopped or in another call, or have a count under WINNOW_MIN_BYTES"

enum { NAMED_MAX = WN_STRAGGLER_RANKS };

/* A silent aggregator must be given up on first, as that saves the sum. */
static bool has_timed_out(const wn_settings_t *settings, uint64_t idle)
{
    uint64_t least =
        settings->aggregators.count > 0 ? 2 * (uint64_t)settings->aggregator_timeout : 0;

    return settings->timeout > 0 && idle / WN_SECOND >= WN_MAX(settings->timeout, least);
}

static bool is_warning_due(const wn_stall_t *stall, const wn_settings_t *settings, uint64_t idle)
{
    return settings->stall_warning > 0 &&
           idle / WN_SECOND >> stall->warnings >= settings->stall_warning;
}

static void stall_ask(const wn_stall_t *stall)
{
    if (stall->engine != NULL) {
        wn_engine_ping(stall->engine);
    } else {
        wn_straggler_ask(stall->occasion->handle);
    }
}

/* False if all have answered. */
static bool stall_name_silent(const wn_stall_t *stall, char *text, size_t size)
{
    MPI_Comm handle = stall->occasion->handle;
    int ranks[NAMED_MAX];
    size_t count = stall->engine != NULL ? wn_engine_list_silent(stall->engine, ranks, NAMED_MAX)
                                         : wn_straggler_list_silent(handle, ranks);
    size_t length = snprintf(text, size, "rank%s", count > 1 ? "s" : "");

    for (size_t i = 0; i < WN_MIN(count, NAMED_MAX); i++) {
        int world_rank = wn_world_rank(handle, ranks[i]);

        length += snprintf(text + length, size - length, "%s %d", i > 0 ? "," : "", ranks[i]);
        if (world_rank != ranks[i] && world_rank != MPI_UNDEFINED) {
            length += snprintf(text + length, size - length, " (world rank %d)", world_rank);
        }
    }
    snprintf(text + length, size - length, "%s", count > NAMED_MAX ? " and more" : "");
    return count > 0;
}

static void stall_report(const wn_stall_t *stall, wn_log_level_t level, uint64_t idle)
{
    const wn_occasion_t *occasion = stall->occasion;
    char whom[sizeof "ranks and more" + NAMED_MAX * sizeof ", 2147483647 (world rank 2147483647)"];
    char name[MPI_MAX_OBJECT_NAME] = "";
    bool has_silent = stall_name_silent(stall, whom, sizeof whom);
    int rank, ranks, length;

    PMPI_Comm_rank(occasion->handle, &rank);
    PMPI_Comm_size(occasion->handle, &ranks);
    PMPI_Comm_get_name(occasion->handle, name, &length);

    /* Those next to whoever is absent name it. One rank speaks even if nobody can. */
    wn_log(has_silent || rank == 0 || level == WN_LOG_ERROR ? level : WN_LOG_INFO,
           "%s %" PRIu64 " s for %s in offloaded sum %" PRIu64 ", of %zu %s on %d ranks%s%s. " CURE,
           level == WN_LOG_ERROR ? "giving up after waiting" : "still waiting after",
           idle / WN_SECOND, has_silent ? whom : "some rank", occasion->number, occasion->count,
           wn_type_name(occasion->type), ranks, name[0] != '\0' ? " of " : "", name);
}

bool wn_stall_check(wn_stall_t *stall, uint64_t idle)
{
    if (idle < LISTEN_AFTER) {
        stall->asked_at = 0;
        return false;
    }

    const wn_settings_t *settings = &wn_runtime_get(stall->occasion->handle)->settings;
    bool is_over = has_timed_out(settings, idle);

    if (stall->engine == NULL) {
        wn_straggler_answer(stall->occasion->handle);
    }
    if (!is_over && !is_warning_due(stall, settings, idle)) {
        stall->asked_at = 0;
    } else if (stall->asked_at == 0) {
        stall->asked_at = idle;
        stall_ask(stall);
    } else if (idle - stall->asked_at >= ANSWER_TIME) {
        stall_report(stall, is_over ? WN_LOG_ERROR : WN_LOG_WARN, idle);
        stall->warnings++;
        stall->asked_at = 0;
        return is_over;
    }
    return false;
}
