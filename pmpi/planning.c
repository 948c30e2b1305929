#include "pmpi/planning.h"

#include "agg/topo/schedule.h"
#include "base/json.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    const wn_planning_t *planning;
    char *text;
    int64_t size; /* on rank 0, and after the first vote on all */
    wn_cause_t cause;
    int culprit; /* the lowest rank that has failed, or -1 */
} fetch_t;

/* Whether the last step went well on all ranks. */
static bool fetch_vote(fetch_t *fetch, bool is_well)
{
    wn_collect_t *collect = fetch->planning->collect;
    int64_t ballot[] = {0, fetch->size};

    fetch->culprit = wn_collect_vote(collect, is_well, ballot, WN_COUNT_OF(ballot));
    fetch->size = ballot[1];
    if (is_well && fetch->culprit == fetch->planning->rank) {
        fetch->cause = collect->cause;
    }
    return fetch->culprit < 0;
}

static bool fetch_read(fetch_t *fetch)
{
    const char *path = fetch->planning->settings->plan;
    size_t size = 0;

    if (fetch->planning->rank != 0 || path[0] == '\0') {
        fetch->size = -1;
        return true;
    }
    fetch->text = wn_document_read(path, &size, &fetch->cause);
    fetch->size = (int64_t)size;
    return fetch->text != NULL;
}

static bool fetch_make_room(fetch_t *fetch)
{
    fetch->text = fetch->text != NULL ? fetch->text : malloc(fetch->size + 1);
    return fetch->text != NULL || wn_fail(&fetch->cause, false, "out of memory");
}

/* Some plans show only in a rank's schedule that they are too wide. */
static bool fetch_try(fetch_t *fetch, const wn_plan_t *plan)
{
    wn_schedule_t schedule;
    wn_status_t status = wn_schedule_init(&schedule, plan, fetch->planning->rank);

    wn_schedule_cleanup(&schedule);
    return status == WN_OK ||
           wn_fail(&fetch->cause, false, "%s",
                   status == WN_ERR_INVALID ? "its groups are too wide for its depth"
                                            : wn_status_string(status));
}

static bool fetch_fit(fetch_t *fetch, wn_plan_t *plan, wn_hybrid_rule_t *rule)
{
    const wn_planning_t *planning = fetch->planning;
    const char **name_of = calloc(planning->ranks, sizeof *name_of);
    wn_plan_file_t plan_file = {0};

    for (int rank = 0; rank < planning->ranks && name_of != NULL; rank++) {
        name_of[rank] = planning->places[rank].host;
    }

    bool is_well = ((name_of != NULL && planning->host_of != NULL) ||
                    wn_fail(&fetch->cause, false, "out of memory")) &&
                   wn_plan_file_parse(&plan_file, planning->settings->plan, fetch->text,
                                      fetch->size, &fetch->cause) &&
                   wn_plan_file_plan(&plan_file, planning->ranks, planning->host_of, name_of, plan,
                                     &fetch->cause) == WN_OK &&
                   fetch_try(fetch, plan);
    *rule = plan_file.hybrid;
    wn_plan_file_cleanup(&plan_file);
    free((void *)name_of);
    return is_well;
}

/* True if all ranks have the file's plan. */
static bool fetch_run(fetch_t *fetch, wn_plan_t *plan, wn_hybrid_rule_t *rule)
{
    wn_collect_t *collect = fetch->planning->collect;

    if (!fetch_vote(fetch, fetch_read(fetch)) || fetch->size < 0 ||
        !fetch_vote(fetch, fetch_make_room(fetch))) {
        return false;
    }
    if (wn_collect_from_first(collect, fetch->text, fetch->size) != WN_OK) {
        fetch->cause = collect->cause;
        return fetch_vote(fetch, false);
    }
    return fetch_vote(fetch, fetch_fit(fetch, plan, rule));
}

wn_status_t wn_planning_run(const wn_planning_t *planning, wn_plan_t *plan, wn_hybrid_rule_t *rule)
{
    static atomic_bool has_warned;
    fetch_t fetch = {.planning = planning};

    wn_plan_begin(plan, planning->ranks, 0);

    bool has_plan = fetch_run(&fetch, plan, rule);
    free(fetch.text);
    if (has_plan) {
        return WN_OK;
    }
    wn_plan_cleanup(plan);
    *rule = (wn_hybrid_rule_t){0};
    if (fetch.culprit == planning->rank && planning->settings->fallback == WN_FALLBACK_ERROR) {
        return wn_fail(&planning->collect->cause, WN_ERR_INVALID, "WINNOW_PLAN: %s",
                       fetch.cause.text);
    }
    if (fetch.culprit == planning->rank) {
        wn_log(atomic_exchange(&has_warned, true) ? WN_LOG_INFO : WN_LOG_WARN,
               "using the default plan, not WINNOW_PLAN: %s", fetch.cause.text);
    }

    wn_status_t status = planning->host_of != NULL
                             ? wn_plan_init(plan, planning->ranks, planning->host_of, WN_PLAN_RADIX)
                             : WN_ERR_NO_MEMORY;
    return wn_explain(&planning->collect->cause, status, "making a plan");
}
