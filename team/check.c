#include "team/check.h"

#include "agg/proto/wire.h"
#include "team/runtime.h"

#include <stdlib.h>

/* Its size is the same in every version, so that any two can tell that they differ. */
typedef struct {
    uint64_t version;
    uint64_t is_valid;
    uint64_t is_strict;
    uint64_t settings[WN_SETTINGS_AGREED_MAX];
} row_t;

/* The caller frees *@all, whatever the result. */
static int allgather(const winnow_team_params_t *params, const void *own, size_t size, void **all,
                     wn_cause_t *cause)
{
    if ((*all = calloc(params->size, size)) == NULL) {
        return wn_fail(cause, WINNOW_NO_MEMORY, "out of memory");
    }
    return params->allgather(own, *all, size, params->argument) == 0
               ? WINNOW_OK
               : wn_fail(cause, WINNOW_FAILED, "the caller's allgather has failed");
}

/* The rows hold only the number of aggregators. Once that agrees, their addresses are compared. */
static int compare_aggregators(const winnow_team_params_t *params, int refusal, wn_cause_t *cause)
{
    const wn_endpoints_t *own = &wn_team_runtime.settings.aggregators;
    wn_endpoints_t *all = NULL;
    int result = allgather(params, own, sizeof *own, (void **)&all, cause);

    for (int rank = 1; rank < params->size && result == WINNOW_OK; rank++) {
        if (!wn_endpoints_are_equal(&all[0], &all[rank])) {
            result =
                wn_fail(cause, refusal, "WINNOW_AGGREGATORS differs between ranks 0 and %d", rank);
        }
    }
    free(all);
    return result;
}

static int compare_rows(const winnow_team_params_t *params, const row_t *rows,
                        const wn_agreed_t *agreed, size_t count, wn_cause_t *cause)
{
    int ranks = params->size;
    int refusal = WINNOW_UNAVAILABLE;

    for (int rank = 0; rank < ranks; rank++) {
        if (!rows[rank].is_valid) {
            return wn_fail(cause, WINNOW_BAD_ARGUMENT,
                           "rank %d has refused a setting, and names it on standard error", rank);
        }
        refusal = rows[rank].is_strict ? WINNOW_FAILED : refusal;
    }
    for (int rank = 1; rank < ranks; rank++) {
        if (rows[rank].version != rows[0].version) {
            return wn_fail(cause, refusal, "ranks 0 and %d run different versions of Winnow", rank);
        }
        for (size_t i = 0; i < count; i++) {
            if (rows[rank].settings[i] != rows[0].settings[i]) {
                return wn_fail(cause, refusal, "%s differs between ranks 0 and %d", agreed[i].name,
                               rank);
            }
        }
    }
    return wn_team_runtime.settings.aggregators.count > 0
               ? compare_aggregators(params, refusal, cause)
               : WINNOW_OK;
}

int wn_team_check(const winnow_team_params_t *params, wn_cause_t *cause)
{
    const wn_settings_t *settings = &wn_team_runtime.settings;
    wn_agreed_t agreed[WN_SETTINGS_AGREED_MAX] = {0};
    size_t count = wn_settings_list_agreed(settings, agreed);
    row_t own = {
        WN_TEAM_VERSION, wn_team_runtime.is_valid, settings->fallback == WN_FALLBACK_ERROR, {0}};
    row_t *rows = NULL;

    for (size_t i = 0; i < count; i++) {
        own.settings[i] = agreed[i].value;
    }

    int result = allgather(params, &own, sizeof own, (void **)&rows, cause);
    if (result == WINNOW_OK) {
        result = compare_rows(params, rows, agreed, count, cause);
    }
    free(rows);
    if (result == WINNOW_UNAVAILABLE && params->rank == 0) {
        wn_error("%s, so Winnow is off on all ranks", cause->text);
    }
    return result == WINNOW_OK && settings->disable
               ? wn_fail(cause, WINNOW_UNAVAILABLE, "Winnow is disabled")
               : result;
}
