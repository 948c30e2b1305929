#include "team/oob.h"

#include <stdlib.h>
#include <string.h>

static void oob_start(wn_oob_t *oob, int operation, void *buffer, size_t row_size)
{
    wn_team_oob_t *self = (wn_team_oob_t *)oob;

    self->operation = operation;
    self->buffer = buffer;
    self->row_size = row_size;
    self->status = WN_IN_PROGRESS;
    sem_post(&self->has_work);
}

static void oob_allgather(wn_oob_t *oob, void *table, size_t row_size)
{
    oob_start(oob, WN_OOB_ALLGATHER, table, row_size);
}

static void oob_max(wn_oob_t *oob, int64_t *values, size_t count)
{
    oob_start(oob, WN_OOB_MAX, values, count * sizeof *values);
}

static wn_status_t oob_test(wn_oob_t *oob, wn_cause_t *cause)
{
    wn_status_t status = ((wn_team_oob_t *)oob)->status;

    return wn_is_error(status) ? wn_explain(cause, status, "the caller's allgather") : status;
}

/* The allgather has its own timeout, so set-up never gives up on one. */
void wn_team_oob_init(wn_team_oob_t *oob, const winnow_team_params_t *params)
{
    static const wn_oob_ops_t ops = {.allgather = oob_allgather, .max = oob_max, .test = oob_test};

    *oob = (wn_team_oob_t){.super.ops = &ops, .params = params};
    sem_init(&oob->has_work, 0, 0);
}

static void take_maximum(int64_t *values, size_t count, const int64_t *table, size_t ranks)
{
    for (size_t i = 0; i < ranks * count; i++) {
        values[i % count] = WN_MAX(values[i % count], table[i]);
    }
}

static wn_status_t oob_make(const wn_team_oob_t *oob)
{
    const winnow_team_params_t *params = oob->params;
    bool is_max = oob->operation == WN_OOB_MAX;
    const char *row = (char *)oob->buffer + (is_max ? 0 : params->rank * oob->row_size);
    void *table = calloc(params->size, oob->row_size);

    if (table == NULL) {
        return WN_ERR_NO_MEMORY;
    }

    bool is_gathered = params->allgather(row, table, oob->row_size, params->argument) == 0;
    if (is_gathered && is_max) {
        take_maximum(oob->buffer, oob->row_size / sizeof(int64_t), table, params->size);
    } else if (is_gathered) {
        memcpy(oob->buffer, table, params->size * oob->row_size);
    }
    free(table);
    return is_gathered ? WN_OK : WN_ERR_TIMEOUT;
}

void wn_team_oob_serve(wn_team_oob_t *oob)
{
    for (;;) {
        while (sem_wait(&oob->has_work) != 0) {
        }
        if (oob->operation == WN_OOB_CLOSE) {
            sem_destroy(&oob->has_work);
            return;
        }
        oob->status = oob_make(oob);
    }
}

void wn_team_oob_close(wn_team_oob_t *oob)
{
    oob_start(&oob->super, WN_OOB_CLOSE, NULL, 0);
}
