#include "agg/core/coll.h"

#include "agg/coll/phase/phases.h"
#include "agg/core/exchange.h"
#include "agg/core/stats.h"
#include "base/assert.h"

#include <inttypes.h>

static const wn_phase_t *const setup_phases[] = {
    &wn_phase_bootstrap,   &wn_phase_load_plan,    &wn_phase_build,
    &wn_phase_connect_ucx, &wn_phase_connect_mpi,  &wn_phase_measure,
    &wn_phase_fall_back,   &wn_phase_finish_setup, NULL,
};

/* A coll skips the phases that it does not need. The usual paths are:
 *
 *   host memory         sum, flush
 *   with aggregators    sum, confirm, redo if one was lost, flush
 *   their first use     sum (only its vote), confirm, attach, sum, confirm, flush
 *   CUDA IPC            acquire GPU, sum (only its vote), IPC map the first time, IPC reduce,
 *                       sum if there are other groups, release GPU, flush
 *
 * Only an allreduce uses aggregators or CUDA IPC. */
static const wn_phase_t *const sum_phases[] = {
    &wn_phase_gpu_acquire,

    /* This sum's vote may show that the ranks have something to do first. */
    &wn_phase_sum,
    &wn_phase_confirm,
    &wn_phase_redo,

    /* If so, they do that, and then add what is left to add. */
    &wn_phase_attach,
    &wn_phase_ipc_map,
    &wn_phase_ipc_reduce,
    &wn_phase_sum,
    &wn_phase_confirm,
    &wn_phase_redo,

    &wn_phase_gpu_release,
    &wn_phase_flush,
    NULL,
};

static const wn_phase_t *const *const phases_of_kind[] = {
    [WN_COLL_SUM] = sum_phases,
    [WN_COLL_SETUP] = setup_phases,
};

void wn_coll_init(wn_team_t *team, const wn_coll_args_t *args, wn_coll_t *coll)
{
    memset(coll, 0, offsetof(wn_coll_t, round));
    coll->team = team;
    coll->args = *args;
    coll->call = args->call;
    coll->status = WN_IN_PROGRESS;
}

void wn_coll_post(wn_coll_t *coll)
{
    wn_team_t *team = coll->team;

    wn_assert(coll->status == WN_IN_PROGRESS && coll->phase == NULL, "status %d", coll->status);
    coll->number = coll->args.kind == WN_COLL_SETUP ? 0 : ++team->sums_posted;
    wn_queue_push(&team->colls, &coll->node);
}

/* After these errors a message may have been lost, so the ranks could never get back in step. */
static bool error_is_lasting(wn_status_t status)
{
    return status != WN_ERR_MISMATCH && status != WN_ERR_PEER && status != WN_ERR_DEVICE;
}

/* Fails the coll for the reason in @abort, which the flush phase passes on to our peers. */
static void coll_abort(wn_coll_t *coll, wn_status_t status, const wn_summary_t *abort)
{
    wn_debug("sum %" PRIu64 ": rank %d has failed it: %s", coll->number, abort->ballot.objector,
             wn_status_string((wn_status_t)abort->ballot.value));
    coll->error = status;
    coll->outcome.abort = *abort;
    coll->team->activity++;
    wn_exchange_abandon(coll);
}

/* Takes the result of any of this rank's own work. */
static void coll_check(wn_coll_t *coll, wn_status_t status)
{
    wn_team_t *team = coll->team;
    wn_summary_t abort = {0};

    if (status == WN_ERR_AGGREGATOR) {
        status = wn_exchange_interrupt(coll);
    }
    if (!wn_is_error(status)) {
        return;
    }

    /* The first error counts, unless a later one is the first that lasts, or is a timeout. */
    if (error_is_lasting(status) && (team->failure == WN_OK || status == WN_ERR_TIMEOUT)) {
        team->failure = status;
    } else if (coll->error != WN_OK) {
        return;
    }
    if (status == WN_ERR_MISMATCH) {
        abort = coll->round.agreement.summary;
    }
    abort.ballot = (wn_ballot_t){.objector = team->params.rank, .value = status};
    coll_abort(coll, status, &abort);
}

static void coll_start(wn_coll_t *coll)
{
    static const wn_phase_t *const no_phases[] = {NULL};
    wn_team_t *team = coll->team;

    coll->started = wn_now();
    coll->phase = phases_of_kind[coll->args.kind];
    if (coll->args.kind == WN_COLL_SETUP) {
        return;
    }
    if (!team->is_ready) {
        wn_assert(team->failure != WN_OK, "sum %" PRIu64 " comes before set-up", coll->number);
        coll->phase = no_phases;
        coll->error = team->failure;
        return;
    }
    wn_debug("sum %" PRIu64 ": starts, with %s", coll->number,
             wn_shape_text(wn_call_shape(&coll->call), wn_type_name(coll->call.type)).text);
    coll->sent_before = team->proto.tx.bytes_sent;
    coll->call.workers = team->workers;
    wn_proto_begin_coll(&team->proto);
    wn_compressor_begin(&team->proto.tx.compressor, coll->args.lossless);
    coll_check(coll, wn_first_not_ok(team->failure, coll->args.failure));
}

static bool coll_enter_phase(wn_coll_t *coll, const wn_phase_t *phase)
{
    if ((coll->error != WN_OK && !phase->is_final) ||
        (phase->is_needed != NULL && !phase->is_needed(coll))) {
        return false;
    }
    if (coll->args.kind == WN_COLL_SETUP) {
        wn_debug("set-up: phase %s", phase->name);
    } else {
        wn_debug("sum %" PRIu64 ": phase %s", coll->number, phase->name);
    }
    coll->is_in_phase = true;
    coll->step = 0;
    coll->team->activity++;
    return true;
}

/* Returns whether the phase is over. */
static bool coll_run_phase(wn_coll_t *coll, const wn_phase_t *phase)
{
    while (coll->error == WN_OK || phase->is_final) {
        wn_status_t status = phase->progress(coll);

        if (!wn_is_error(status)) {
            return status == WN_OK;
        }
        coll_check(coll, status);
    }
    return true;
}

/* Goes through the phases until one has to wait. Returns whether the last one is over. */
static bool coll_advance(wn_coll_t *coll)
{
    coll_check(coll, wn_exchange_progress(coll));
    if (coll->exchange != WN_EXCHANGE_NONE) {
        return false;
    }
    for (const wn_phase_t *phase; (phase = *coll->phase) != NULL; coll->phase++) {
        if (!coll->is_in_phase && !coll_enter_phase(coll, phase)) {
            continue;
        }
        if (!coll_run_phase(coll, phase)) {
            return false;
        }
        if (phase->cleanup != NULL) {
            phase->cleanup(coll);
        }
        coll->is_in_phase = false;
    }
    return true;
}

static void coll_receive(wn_coll_t *coll, wn_recv_desc_t *desc)
{
    const wn_summary_t *abort = &desc->header.summary;

    if (desc->header.kind != WN_KIND_ABORT && coll->exchange == WN_EXCHANGE_ROUND) {
        coll_check(coll, wn_round_receive(&coll->round, desc));
        return;
    }
    /* In its final phases a coll needs no other rank, and so is not harmed if one gives up. */
    if (desc->header.kind == WN_KIND_ABORT && coll->error == WN_OK && !(*coll->phase)->is_final) {
        coll_abort(coll, abort->ballot.value == WN_ERR_MISMATCH ? WN_ERR_MISMATCH : WN_ERR_PEER,
                   abort);
    }
    wn_recv_desc_release(desc);
}

/* Starts what the phases have sent, and hands out what has arrived. */
static void coll_poll(wn_coll_t *coll)
{
    wn_team_t *team = coll->team;
    wn_proto_t *proto = &team->proto;

    /* Other ranks may be waiting for our messages. The phases check for errors. */
    if (!team->is_ready) {
        for (int i = 0; i < WN_TRANSPORT_COUNT && coll->args.kind == WN_COLL_SETUP; i++) {
            wn_channel_t *channel = coll->setup.channels[i];

            if (channel != NULL) {
                channel->ops->progress(channel);
            }
        }
        return;
    }
    coll_check(coll, wn_send_acknowledgements(&proto->tx, coll->exchange == WN_EXCHANGE_ROUND));
    coll_check(coll, wn_recv_queue_poll(&proto->rx));
    for (wn_recv_desc_t *desc; (desc = wn_recv_queue_next(&proto->rx)) != NULL;) {
        coll_receive(coll, desc);
    }
}

static void coll_complete(wn_coll_t *coll)
{
    wn_team_t *team = coll->team;

    wn_assert(coll->gpu == NULL && coll->exchange == WN_EXCHANGE_NONE,
              "GPU context %p, exchange %d", (void *)coll->gpu, coll->exchange);
    if (coll->args.kind != WN_COLL_SETUP && team->is_ready) {
        coll->outcome.bytes_sent += team->proto.tx.bytes_sent - coll->sent_before;
        coll->outcome.saved_bytes = team->proto.tx.compressor.bytes_saved;
        wn_debug("sum %" PRIu64 ": ends with %s, and has sent %" PRIu64 " bytes", coll->number,
                 wn_status_string(coll->error), coll->outcome.bytes_sent);
    }
    /* Others may have finished the coll, and changed what they know of the aggregators. */
    team->client.needs_attach |= coll->error != WN_OK && coll->error != WN_ERR_MISMATCH;
    team->activity++;
    wn_queue_pop(&team->colls);
    coll->status = coll->error;
}

wn_activity_t wn_team_progress(wn_team_t *team)
{
    wn_coll_t *coll = (wn_coll_t *)team->colls.head;
    uint64_t activity = team->activity;
    uint64_t workspace_activity = team->workspace.activity;
    uint64_t packets = team->proto.tx.packets_sent;

    if (coll == NULL) {
        return WN_ACTIVITY_NONE;
    }
    if (coll->phase == NULL) {
        coll_start(coll);
    }
    if (coll_advance(coll)) {
        coll_complete(coll);
    } else {
        coll_poll(coll);
    }
    if (team->proto.tx.packets_sent != packets) {
        return WN_ACTIVITY_SENT;
    }
    return team->activity != activity || team->workspace.activity != workspace_activity
               ? WN_ACTIVITY_WORKED
               : WN_ACTIVITY_NONE;
}

wn_status_t wn_coll_test(wn_coll_t *coll, wn_activity_t *activity)
{
    *activity = coll->status == WN_IN_PROGRESS ? wn_team_progress(coll->team) : WN_ACTIVITY_NONE;
    return coll->status;
}

void wn_coll_finalize(wn_coll_t *coll)
{
    wn_assert(coll->status != WN_IN_PROGRESS, "sum %" PRIu64 " is still pending", coll->number);
    wn_stats_record(coll);
}

bool wn_coll_may_stall(const wn_coll_t *coll)
{
    const wn_team_t *team = coll->team;

    return team->is_ready || (coll->exchange == WN_EXCHANGE_OOB &&
                              wn_context_now(team->context) > coll->setup.deadline + WN_SECOND);
}

/* Returns the coll that the team is running, or NULL. */
static wn_coll_t *team_running_coll(const wn_team_t *team)
{
    wn_coll_t *coll = (wn_coll_t *)team->colls.head;

    return coll != NULL && coll->phase != NULL ? coll : NULL;
}

void wn_team_ping(wn_team_t *team)
{
    wn_coll_t *coll = team_running_coll(team);

    if (coll != NULL && team->is_ready) {
        coll_check(coll, wn_keepalive_ping_ranks(&team->proto.tx));
    }
}

void wn_team_time_out(wn_team_t *team)
{
    wn_coll_t *coll = team_running_coll(team);

    if (coll != NULL) {
        coll_check(coll, WN_ERR_TIMEOUT);
    }
}
