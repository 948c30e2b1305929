/* The functions of winnow_team.h. They check their arguments, and keep the cause of an error. */
#include "agg/owner/api.h"
#include "agg/owner/startup.h"
#include "base/module.h"
#include "base/trace.h"
#include "team/lifetime.h"
#include "team/request.h"
#include "team/runtime.h"

#include <stdlib.h>

static _Thread_local wn_cause_t latest;

#define refuse(...) wn_fail(&latest, WINNOW_BAD_ARGUMENT, __VA_ARGS__)

WN_EXPORT int winnow_team_create(const winnow_team_params_t *params, winnow_team_t **team)
{
    if (params == NULL || team == NULL || params->allgather == NULL) {
        return refuse("params, its allgather or team is NULL");
    }
    *team = NULL;
    if (params->rank < 0 || params->rank >= params->size) {
        return refuse("there is no rank %d in a team of %d", params->rank, params->size);
    }
    if (!(params->timeout >= 0)) {
        return refuse("the timeout is %g, and must be 0 or more", params->timeout);
    }
    return wn_team_open(params, team, &latest);
}

WN_EXPORT void winnow_team_destroy(winnow_team_t *team)
{
    if (team != NULL) {
        wn_team_close(team);
    }
}

WN_EXPORT int winnow_team_set_timeout(winnow_team_t *team, double seconds)
{
    if (team == NULL || !(seconds >= 0)) {
        return refuse("the team is NULL, or the timeout is not 0 or more");
    }
    wn_team_set_timeout(team, seconds);
    return WINNOW_OK;
}

static bool has_bad_overlap(const winnow_sum_t *sum, const wn_team_params_t *team)
{
    bool scatters = sum->collective == WINNOW_REDUCE_SCATTER;
    intptr_t bytes = (intptr_t)(sum->count * wn_type_size((wn_type_t)sum->type));
    intptr_t part = scatters ? bytes / team->ranks : bytes;
    intptr_t offset = (intptr_t)sum->output - (intptr_t)sum->input;

    return offset > -part && offset < bytes && offset != (scatters ? team->rank * part : 0);
}

static int check_sum(const winnow_sum_t *sum, const wn_team_params_t *team)
{
    int ranks = team->ranks;
    const char *problem = wn_api_check_input(sum->type, sum->count, sum->blocks);

    if (problem != NULL) {
        return refuse("%s", problem);
    }
    if ((unsigned)sum->collective > WINNOW_REDUCE_SCATTER) {
        return refuse("the collective is no winnow_collective_t");
    }
    if (sum->collective == WINNOW_REDUCE_SCATTER && sum->count % ranks != 0) {
        return refuse("%zu elements cannot be scattered equally to %d ranks", sum->count, ranks);
    }
    if (sum->count > 0 && (sum->input == NULL || sum->output == NULL)) {
        return refuse("a buffer is NULL");
    }
    return has_bad_overlap(sum, team)
               ? refuse("the output overlaps the input, and not in its own place")
               : WINNOW_OK;
}

static wn_coll_args_t convert_sum(const wn_team_t *team, const winnow_sum_t *sum)
{
    const wn_settings_t *settings = &wn_team_runtime.settings;
    wn_call_t call = {.type = (wn_type_t)sum->type,
                      .count = sum->count,
                      .source = sum->input,
                      .hint = wn_api_hint(sum->blocks, (wn_type_t)sum->type)};
    bool is_small = wn_call_bytes(&call) < wn_large_bytes(settings, team->hosts == 1);

    if (sum->collective == WINNOW_REDUCE_SCATTER) {
        call.recipients = (wn_recipients_t){.collective = WN_REDUCE_SCATTER,
                                            .rank = team->params.rank,
                                            .ranks = team->params.ranks};
    }
    wn_call_set_target(&call, sum->output);
    call.drop_limit = is_small ? 0 : wn_type_floor(call.type, settings->threshold);
    return (wn_coll_args_t){.call = call,
                            .lossless = settings->lossless,
                            .is_small = is_small,
                            .may_bounce = is_small,
                            .gpu_event = sum->event};
}

WN_EXPORT int winnow_team_post(winnow_team_t *team, const winnow_sum_t *sum,
                               winnow_request_t **request)
{
    if (team == NULL || sum == NULL || request == NULL) {
        return refuse("team, sum or request is NULL");
    }
    *request = NULL;

    int result = check_sum(sum, &team->core.params);
    if (result != WINNOW_OK) {
        return result;
    }
    if ((*request = malloc(sizeof **request)) == NULL) {
        return wn_fail(&latest, WINNOW_NO_MEMORY, "out of memory");
    }

    wn_coll_args_t args = convert_sum(&team->core, sum);
    wn_team_request_post(*request, team, &args);
    return WINNOW_OK;
}

WN_EXPORT int winnow_request_wait(winnow_request_t *request, double seconds)
{
    if (request == NULL) {
        return refuse("the request is NULL");
    }

    int result = wn_team_request_wait(request, seconds);
    if (result < 0) {
        latest = request->cause;
    }
    return result;
}

WN_EXPORT int winnow_request_test(winnow_request_t *request)
{
    return winnow_request_wait(request, 0);
}

WN_EXPORT void winnow_request_free(winnow_request_t *request)
{
    if (request != NULL) {
        wn_team_request_wait(request, -1);
        free(request);
    }
}

WN_EXPORT const char *winnow_team_error(void)
{
    return latest.text;
}

WN_EXPORT void winnow_team_get_policy(winnow_policy_t *policy)
{
    const wn_settings_t *settings = &wn_team_runtime.settings;
    char path[PATH_MAX];

    *policy = (winnow_policy_t){settings->disable, wn_module_find("cuda.so", path),
                                settings->min_bytes != WN_SIZE_AUTO ? settings->min_bytes : 0,
                                (winnow_gpu_sums_t)settings->gpu_sums};
}

WN_EXPORT int winnow_team_note_passed(const char *reason, size_t count)
{
    for (wn_counter_t known = 0; known < WN_PASSED_COUNT && reason != NULL; known++) {
        if (strcmp(reason, wn_reason_name(known)) == 0) {
            wn_counter_add(known, 1);
            wn_trace("passed on", wn_now(), wn_now(), "{ss sI}", "reason", reason, "count", count);
            return WINNOW_OK;
        }
    }
    return refuse("the report has no such reason");
}

WN_EXPORT uint64_t winnow_team_counter(winnow_counter_t counter)
{
    return wn_api_counter(counter);
}
