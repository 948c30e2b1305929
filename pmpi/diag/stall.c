#include "pmpi/diag/stall.h"

#include "base/log.h"

#include <inttypes.h>
#include <stdlib.h>

#define LISTEN_AFTER (50 * WN_MILLISECOND)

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

static void mpi_ask(const wn_stall_t *stall)
{
    wn_straggler_ask(stall->handle);
}

static void mpi_answer(const wn_stall_t *stall)
{
    wn_straggler_answer(stall->handle);
}

static size_t mpi_list_silent(const wn_stall_t *stall, int ranks[WN_STRAGGLER_RANKS])
{
    return wn_straggler_list_silent(stall->handle, ranks);
}

const wn_stall_ops_t wn_stall_in_mpi = {mpi_ask, mpi_answer, mpi_list_silent, NULL};

/* Names the ranks that have not answered, and returns false if there are none. */
static bool stall_name_silent(const wn_stall_t *stall, char *text, size_t size)
{
    MPI_Comm handle = stall->handle;
    int ranks[NAMED_MAX];
    size_t count = stall->ops->list_silent(stall, ranks);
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

/* One write keeps the lines of different ranks apart. */
static void stall_dump(const wn_stall_t *stall)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);

    if (stream != NULL) {
        stall->ops->dump(stall, stream);
        if (fclose(stream) == 0 && text != NULL) {
            fwrite(text, size, 1, stderr);
        }
        free(text);
    }
}

static void stall_report(const wn_stall_t *stall, wn_log_level_t level, uint64_t idle)
{
    char whom[sizeof "ranks and more" + NAMED_MAX * sizeof ", 2147483647 (world rank 2147483647)"];
    char name[MPI_MAX_OBJECT_NAME] = "";
    bool has_silent = stall_name_silent(stall, whom, sizeof whom);
    bool is_fatal = level == WN_LOG_ERROR;
    int length, rank, ranks;

    PMPI_Comm_rank(stall->handle, &rank);
    PMPI_Comm_size(stall->handle, &ranks);

    /* The peers of an absent rank name it. Rank 0 speaks even if it cannot name anyone. */
    level = has_silent || rank == 0 || is_fatal ? level : WN_LOG_INFO;
    PMPI_Comm_get_name(stall->handle, name, &length);
    wn_log(level,
           "%s %" PRIu64 " s for %s in offloaded sum %" PRIu64 ", of %zu %s on %d ranks%s%s. " CURE,
           is_fatal ? "giving up after waiting" : "still waiting after", idle / WN_SECOND,
           has_silent ? whom : "some rank", stall->number, stall->call->count,
           wn_type_name(stall->call->type), ranks, name[0] != '\0' ? " of " : "", name);
    if (wn_log_is_on(level) && stall->ops->dump != NULL) {
        stall_dump(stall);
    }
}

bool wn_stall_check(wn_stall_t *stall, uint64_t idle)
{
    if (idle < LISTEN_AFTER) {
        stall->asked_at = 0;
        return false;
    }

    const wn_settings_t *settings = stall->settings;
    bool is_over = stall->may_time_out && has_timed_out(settings, idle);

    if (stall->ops->answer != NULL) {
        stall->ops->answer(stall);
    }
    if (!is_over && !is_warning_due(stall, settings, idle)) {
        stall->asked_at = 0;
    } else if (stall->asked_at == 0) {
        stall->asked_at = idle;
        if (stall->ops->ask != NULL) {
            stall->ops->ask(stall);
        }
    } else if (idle - stall->asked_at >= WN_STALL_ANSWER_TIME) {
        stall_report(stall, is_over ? WN_LOG_ERROR : WN_LOG_WARN, idle);
        stall->warnings++;
        stall->asked_at = 0;
        return is_over;
    }
    return false;
}
