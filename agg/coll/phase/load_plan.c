/* Gives all ranks the plan of WINNOW_PLAN. Only rank 0 reads the file, so all see the same bytes,
 * whatever their file systems. If the plan is of no use to any rank, that rank says why, and all
 * take the default plan; or with WINNOW_FALLBACK=error, set-up fails. */
#include "agg/coll/phase/phases.h"
#include "agg/core/steps.h"
#include "base/json.h"

#include <stdlib.h>

/* Rank 0 puts the size of the file in its ballot, which tells the others. */
static wn_status_t plan_read(wn_coll_t *coll)
{
    wn_setup_state_t *setup = &coll->setup;

    if (!wn_coll_is_first_rank(coll)) {
        return WN_OK;
    }
    setup->plan_text =
        wn_document_read(wn_coll_settings(coll)->plan, &setup->plan_size, &coll->cause);
    coll->ballot.value = setup->plan_size;
    return setup->plan_text != NULL ? WN_OK : WN_ERR_IO;
}

static size_t padded_size(const wn_setup_state_t *setup)
{
    return wn_round_up(setup->plan_size + 1, sizeof(int64_t));
}

static wn_status_t plan_make_room(wn_coll_t *coll)
{
    wn_setup_state_t *setup = &coll->setup;

    setup->plan_size = coll->votes.value;

    char *text = realloc(setup->plan_text, padded_size(setup));
    if (text == NULL) {
        return wn_fail(&coll->cause, WN_ERR_NO_MEMORY, "out of memory");
    }
    memset(text + setup->plan_size, 0, padded_size(setup) - setup->plan_size);
    setup->plan_text = text;
    return WN_OK;
}

static wn_status_t plan_broadcast(wn_coll_t *coll)
{
    return wn_exchange_broadcast(coll, coll->setup.plan_text, padded_size(&coll->setup));
}

/* Some plans show only in a rank's schedule that they are too wide. */
static wn_status_t plan_check_schedule(wn_coll_t *coll)
{
    wn_schedule_t schedule;
    wn_status_t status = wn_schedule_init(&schedule, &coll->team->plan, coll->team->params.rank);

    wn_schedule_cleanup(&schedule);
    if (status == WN_OK) {
        return WN_OK;
    }
    return wn_fail(&coll->cause, status, "%s",
                   status == WN_ERR_INVALID ? "its groups are too wide for its depth"
                                            : wn_status_string(status));
}

static wn_status_t plan_map_to_ranks(wn_coll_t *coll)
{
    const wn_setup_state_t *setup = &coll->setup;
    wn_team_t *team = coll->team;
    const char **name_of = calloc(team->params.ranks, sizeof *name_of);
    wn_status_t status = WN_ERR_INVALID;
    wn_plan_file_t file;

    if (name_of == NULL) {
        return wn_fail(&coll->cause, WN_ERR_NO_MEMORY, "out of memory");
    }
    for (int rank = 0; rank < team->params.ranks; rank++) {
        name_of[rank] = setup->places[rank].host;
    }
    if (wn_plan_file_parse(&file, wn_coll_settings(coll)->plan, setup->plan_text, setup->plan_size,
                           &coll->cause)) {
        status = wn_plan_file_map(&file, team->params.ranks, setup->host_of, name_of, &team->plan,
                                  &coll->cause);
        team->hybrid = file.hybrid;
    }
    wn_plan_file_cleanup(&file);
    free((void *)name_of);
    return status == WN_OK ? plan_check_schedule(coll) : status;
}

static void plan_reject(wn_coll_t *coll)
{
    static atomic_bool has_warned;
    wn_team_t *team = coll->team;
    bool is_objector = coll->votes.objector == team->params.rank;

    wn_plan_cleanup(&team->plan);
    team->hybrid = (wn_hybrid_rule_t){0};
    if (wn_coll_settings(coll)->fallback != WN_FALLBACK_ERROR && is_objector) {
        wn_log(atomic_exchange(&has_warned, true) ? WN_LOG_INFO : WN_LOG_WARN,
               "using the default plan, not WINNOW_PLAN: %s", coll->cause.text);
    } else if (is_objector) {
        wn_cause_t cause = coll->cause;

        wn_cause_set(&coll->cause, "WINNOW_PLAN: %s", cause.text);
        coll->setup.has_bad_plan = true;
    }
}

static bool load_plan_is_needed(const wn_coll_t *coll)
{
    return coll->setup.objector == WN_NO_RANK && coll->setup.wants_plan_file;
}

static wn_status_t load_plan_progress(wn_coll_t *coll)
{
    static const wn_voted_step_t steps[] = {
        {NULL, plan_read},
        {NULL, plan_make_room},
        {plan_broadcast, plan_map_to_ranks},
    };
    wn_status_t status = wn_steps_progress(coll, steps, WN_COUNT_OF(steps));

    if (status == WN_OK) {
        coll->setup.has_plan_file = coll->votes.objector == WN_NO_RANK;
        if (!coll->setup.has_plan_file) {
            plan_reject(coll);
        }
    }
    return status;
}

static void load_plan_cleanup(wn_coll_t *coll)
{
    free(coll->setup.plan_text);
}

const wn_phase_t wn_phase_load_plan = {.name = "load plan",
                                       .is_needed = load_plan_is_needed,
                                       .progress = load_plan_progress,
                                       .cleanup = load_plan_cleanup};
