#include "agg/owner/stall.h"

#include "agg/core/coll.h"
#include "agg/core/dump.h"

#include <inttypes.h>
#include <stdlib.h>

#define LISTEN_AFTER (50 * WN_MILLISECOND)

#define CURE "It may be late, stopped or in another call, or have a count under WINNOW_MIN_BYTES"

/* A silent aggregator must be given up on first, as that saves the sum. */
static bool has_timed_out(const wn_stall_t *stall, uint64_t idle)
{
    const wn_settings_t *settings = stall->settings;
    uint64_t least =
        settings->aggregators.count > 0 ? 2 * WN_SECOND * settings->aggregator_timeout : 0;

    return stall->timeout > 0 && idle >= WN_MAX(stall->timeout, least);
}

static bool is_warning_due(const wn_stall_t *stall, const wn_settings_t *settings, uint64_t idle)
{
    return settings->stall_warning > 0 &&
           idle / WN_SECOND >> stall->warnings >= settings->stall_warning;
}

static wn_team_t *team_of(const wn_stall_t *stall)
{
    return ((wn_coll_t *)stall->subject)->team;
}

static void coll_ask(const wn_stall_t *stall)
{
    wn_team_ping(team_of(stall));
}

static size_t coll_list_silent(const wn_stall_t *stall, int ranks[WN_STALL_RANKS])
{
    return wn_keepalive_list_silent(&team_of(stall)->proto.peers, ranks, WN_STALL_RANKS);
}

static void coll_dump(const wn_stall_t *stall, FILE *stream)
{
    wn_team_dump(team_of(stall), stream);
}

const wn_stall_ops_t wn_stall_in_coll = {coll_ask, NULL, coll_list_silent, coll_dump};

static void name_silent(const wn_stall_group_t *group, char *text, size_t size)
{
    size_t count = group->silent_count;
    size_t length = snprintf(text, size, "%s",
                             count == 0  ? "some rank"
                             : count > 1 ? "ranks"
                                         : "rank");

    for (size_t i = 0; i < WN_MIN(count, WN_STALL_RANKS); i++) {
        length +=
            snprintf(text + length, size - length, "%s %d", i > 0 ? "," : "", group->silent[i]);
        if (group->silent_in_world[i] != group->silent[i]) {
            length += snprintf(text + length, size - length, " (world rank %d)",
                               group->silent_in_world[i]);
        }
    }
    snprintf(text + length, size - length, "%s", count > WN_STALL_RANKS ? " and more" : "");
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
    char whom[sizeof "ranks and more" +
              WN_STALL_RANKS * sizeof ", 2147483647 (world rank 2147483647)"];
    bool is_fatal = level == WN_LOG_ERROR;
    wn_stall_group_t group = {0};

    group.silent_count = stall->ops->list_silent(stall, group.silent);
    memcpy(group.silent_in_world, group.silent, sizeof group.silent);
    stall->describe(stall, &group);
    name_silent(&group, whom, sizeof whom);

    /* The peers of an absent rank name it. Rank 0 speaks even if it cannot name anyone. */
    level = group.silent_count > 0 || group.rank == 0 || is_fatal ? level : WN_LOG_INFO;
    wn_log(level,
           "%s %" PRIu64 " s for %s in offloaded sum %" PRIu64 ", of %zu %s on %d ranks%s%s. " CURE,
           is_fatal ? "giving up after waiting" : "still waiting after", idle / WN_SECOND, whom,
           stall->number, stall->call->count, wn_type_name(stall->call->type), group.ranks,
           group.name.text[0] != '\0' ? " of " : "", group.name.text);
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
    bool is_over = has_timed_out(stall, idle);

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
