#include "agg/coll/engine.h"

#include "agg/coll/agreement.h"
#include "agg/coll/pipeline.h"
#include "agg/proto/keepalive.h"

#include <stdlib.h>

/* In the agreement, beside the caller's flags. */
#define FLAG_INSISTS (UINT32_C(1) << 31) /* some rank does not defer */

struct wn_engine {
    wn_peers_t peers;
    wn_agreement_t agreement;
    wn_pipeline_t pipeline;
    wn_agg_share_t agg;
    uint64_t patience;
    uint64_t sent_before; /* bytes, in earlier calls */
    bool must_announce;
    bool used_aggregators;
    bool is_leaving;
    wn_status_t verdict;  /* on the call; WN_IN_PROGRESS until there is one */
    wn_summary_t culprit; /* if the call has failed: who first gave up, with its status for flags */
    wn_status_t failure;  /* WN_OK until an error that no later call can recover from */
};

wn_status_t wn_engine_create(const wn_schedule_t *schedule, const wn_codec_t *codec,
                             wn_channel_t *channel, wn_engine_t **engine_p)
{
    wn_engine_t *engine = calloc(1, sizeof *engine);

    if (engine == NULL) {
        return WN_ERR_NO_MEMORY;
    }

    wn_status_t status = wn_peers_init(&engine->peers, schedule, codec, channel);
    if (status == WN_OK) {
        status = wn_pipeline_init(&engine->pipeline, schedule, codec, &engine->peers);
    }
    if (status != WN_OK) {
        wn_engine_destroy(engine);
        return status;
    }
    wn_agreement_init(&engine->agreement, schedule);
    *engine_p = engine;
    return WN_OK;
}

void wn_engine_destroy(wn_engine_t *engine)
{
    if (engine != NULL) {
        wn_pipeline_cleanup(&engine->pipeline);
        wn_peers_cleanup(&engine->peers);
        free(engine);
    }
}

wn_status_t wn_engine_reschedule(wn_engine_t *engine, const wn_schedule_t *schedule,
                                 wn_channel_t *channel)
{
    wn_pipeline_t pipeline;
    wn_status_t status =
        wn_pipeline_init(&pipeline, schedule, engine->pipeline.codec, &engine->peers);

    if (status == WN_OK) {
        wn_pipeline_cleanup(&engine->pipeline);
        engine->pipeline = pipeline;
        wn_peers_set_aggregators(&engine->peers, schedule, channel);
        wn_agreement_init(&engine->agreement, schedule);
    }
    return status;
}

uint32_t wn_engine_sequence(const wn_engine_t *engine)
{
    return engine->peers.stamp.sequence;
}

void wn_engine_skip(wn_engine_t *engine)
{
    wn_peers_skip_to(&engine->peers, wn_engine_sequence(engine) + 2);
}

/* If we were leaving, we must do so again: the neighbours have yet to hear of this. */
static void engine_give_up(wn_engine_t *engine, wn_status_t status)
{
    wn_signature_t own = {.rank = engine->pipeline.schedule->rank};

    engine->verdict = status;
    engine->is_leaving = false;
    engine->culprit = (wn_summary_t){own, own, .flags = status};
}

void wn_engine_start(wn_engine_t *engine, const wn_call_t *call)
{
    wn_signature_t own = {call->count, call->type, engine->pipeline.schedule->rank};

    engine->agg = call->agg;
    engine->patience = call->patience;
    engine->sent_before = engine->peers.bytes_sent;
    engine->must_announce = own.rank == 0;
    engine->used_aggregators = false;
    engine->is_leaving = false;
    engine->verdict = WN_IN_PROGRESS;
    wn_peers_begin_call(&engine->peers, call->type, call->count);
    if (call->agg_window > 0) {
        wn_peers_limit_agg(&engine->peers, call->agg_window);
    }
    wn_compressor_begin(&engine->peers.compressor, call->lossless);
    wn_agreement_begin(&engine->agreement, own, call->flags | (call->defers ? 0 : FLAG_INSISTS));
    if (engine->failure != WN_OK || call->failure != WN_OK) {
        engine_give_up(engine, engine->failure != WN_OK ? engine->failure : call->failure);
    } else {
        wn_pipeline_begin(&engine->pipeline, call);
    }
}

static wn_status_t engine_take(wn_engine_t *engine, wn_recv_desc_t *desc)
{
    wn_status_t status = WN_OK;

    if (engine->verdict == WN_IN_PROGRESS && desc->packet != NULL) {
        return wn_pipeline_receive(&engine->pipeline, desc);
    }
    if (engine->verdict == WN_IN_PROGRESS && desc->header.kind == WN_KIND_ABORT) {
        engine->verdict = WN_ERR_PEER;
        engine->culprit = desc->header.summary;
    } else if (engine->verdict == WN_IN_PROGRESS) {
        status = wn_agreement_receive(&engine->agreement, desc);
    }
    wn_recv_desc_release(desc);
    return status;
}

static wn_status_t engine_receive(wn_engine_t *engine)
{
    wn_status_t status = wn_peers_poll(&engine->peers);

    for (wn_recv_desc_t *desc; status == WN_OK && (desc = wn_peers_next(&engine->peers));) {
        status = engine_take(engine, desc);
    }
    return status;
}

static bool engine_is_deferred(const wn_engine_t *engine)
{
    return !(engine->agreement.summary.flags & FLAG_INSISTS);
}

/* Until all ranks have come, the aggregators are left to serve other jobs. */
static wn_status_t engine_announce(wn_engine_t *engine)
{
    const wn_pipeline_t *pipeline = &engine->pipeline;

    engine->used_aggregators = engine->peers.uses_aggregators =
        wn_pipeline_uses_aggregators(pipeline);
    if (!engine->used_aggregators || !engine->must_announce || !engine->agreement.is_over) {
        return WN_OK;
    }
    engine->must_announce = false;
    return wn_peers_announce(&engine->peers, engine->agg,
                             pipeline->table->may_switch ? pipeline->algo_switch.end : 0);
}

static wn_status_t engine_move_data(wn_engine_t *engine)
{
    uint64_t steps = engine->pipeline.steps;

    engine->peers.lacks_credit = false;

    wn_status_t status = wn_pipeline_progress(&engine->pipeline);
    if (engine->agreement.is_over && !engine->pipeline.schedule->is_on_one_host) {
        wn_compressor_observe(&engine->peers.compressor,
                              engine->peers.lacks_credit && engine->pipeline.steps == steps);
    }

    wn_status_t announced =
        status == WN_OK || status == WN_IN_PROGRESS ? engine_announce(engine) : WN_OK;

    return announced == WN_OK ? status : announced;
}

/* WN_OK once we have all that we need, and have sent all that we should. */
static wn_status_t engine_work(wn_engine_t *engine)
{
    wn_status_t status = wn_agreement_progress(&engine->agreement, &engine->peers);

    if (status != WN_OK) {
        return status;
    }
    if (engine->agreement.is_over && !wn_agreement_agrees(&engine->agreement)) {
        return WN_ERR_MISMATCH;
    }
    status = engine_is_deferred(engine) ? WN_OK : engine_move_data(engine);
    if (status == WN_IN_PROGRESS || (status == WN_OK && !engine->agreement.is_over)) {
        status = wn_peers_return_credits(&engine->peers);
        return status == WN_OK ? WN_IN_PROGRESS : status;
    }
    return status;
}

/* Whoever gives up tells all its neighbours, who tell theirs. A rank that has already finished need
 * not: nobody can be waiting for it. */
static wn_status_t engine_leave(wn_engine_t *engine)
{
    wn_status_t status = WN_OK;

    engine->is_leaving = true;
    engine->peers.uses_aggregators = false;
    wn_pipeline_end(&engine->pipeline);
    for (wn_recv_desc_t *desc; (desc = wn_peers_next(&engine->peers)) != NULL;) {
        wn_recv_desc_release(desc);
    }
    if (engine->verdict != WN_OK && engine->verdict != WN_ERR_MISMATCH) {
        status = wn_peers_send_abort(&engine->peers, &engine->culprit);
    }

    wn_status_t said = wn_peers_send_fin(&engine->peers, engine->verdict != WN_OK);
    return status == WN_OK ? said : status;
}

static void engine_judge(wn_engine_t *engine, wn_status_t status)
{
    if (status == WN_OK || status == WN_ERR_MISMATCH) {
        engine->verdict = status;
    } else if (status != WN_IN_PROGRESS) {
        engine_give_up(engine, status);
        if (status != WN_ERR_DEVICE && status != WN_ERR_AGGREGATOR) {
            engine->failure = status;
        }
    }
}

/* An engine that has failed for good has nothing to learn from more errors. */
static void engine_check(wn_engine_t *engine, wn_status_t status)
{
    if (status != WN_OK && engine->failure == WN_OK) {
        engine_judge(engine, status);
    }
}

/* Whatever else has failed, we stay until our last messages are out, or others would wait for them
 * for ever. */
static bool engine_may_return(const wn_engine_t *engine)
{
    return engine->peers.is_cut || engine->verdict == WN_ERR_TIMEOUT ||
           wn_peers_may_leave(&engine->peers);
}

static wn_status_t engine_step(wn_engine_t *engine)
{
    engine_check(engine, engine_receive(engine));
    if (engine->verdict == WN_IN_PROGRESS) {
        engine_judge(engine, engine_work(engine));
    }
    if (engine->verdict == WN_IN_PROGRESS) {
        return WN_IN_PROGRESS;
    }
    while (!engine->is_leaving) {
        engine_check(engine, engine_leave(engine));
    }
    return engine_may_return(engine) ? engine->verdict : WN_IN_PROGRESS;
}

wn_status_t wn_engine_progress(wn_engine_t *engine, wn_activity_t *activity)
{
    uint64_t steps = engine->pipeline.steps;
    uint64_t packets = engine->peers.packets_sent;
    wn_status_t status = engine_step(engine);

    if (engine->peers.packets_sent != packets) {
        *activity = WN_ACTIVITY_SENT;
    } else {
        *activity = engine->pipeline.steps != steps ? WN_ACTIVITY_WORKED : WN_ACTIVITY_NONE;
    }
    return status;
}

void wn_engine_tick(wn_engine_t *engine, uint64_t now)
{
    engine_check(engine, wn_keepalive_tick(&engine->peers, now, engine->patience));
}

void wn_engine_ping(wn_engine_t *engine)
{
    engine_check(engine, wn_keepalive_ping_ranks(&engine->peers));
}

size_t wn_engine_list_silent(const wn_engine_t *engine, int *ranks, size_t most)
{
    return wn_keepalive_list_silent(&engine->peers, ranks, most);
}

void wn_engine_time_out(wn_engine_t *engine)
{
    engine_judge(engine, WN_ERR_TIMEOUT);
}

bool wn_engine_has_gathered(const wn_engine_t *engine)
{
    return engine->agreement.is_over;
}

/* The aggregators sent back a quarter more than they were sent. */
static bool engine_has_filled_in(const wn_engine_t *engine)
{
    return 4 * engine->peers.agg_bytes_received > 5 * engine->peers.agg_bytes_sent;
}

wn_outcome_t wn_engine_outcome(const wn_engine_t *engine)
{
    const wn_pipeline_t *pipeline = &engine->pipeline;

    return (wn_outcome_t){
        .bytes_sent = engine->peers.bytes_sent - engine->sent_before,
        .live_bytes = pipeline->input_stats.live_words * sizeof(uint32_t),
        .dropped_bytes = pipeline->input_stats.dropped_words * sizeof(uint32_t),
        .saved_bytes = engine->peers.compressor.bytes_saved,
        .helped_bytes = pipeline->input_stats.helped_chunks * pipeline->buffer.chunk_bytes,
        .summary = engine->agreement.summary,
        .flags = engine->agreement.summary.flags & ~FLAG_INSISTS,
        .is_deferred = engine_is_deferred(engine),
        .culprit = engine->culprit.least.rank,
        .cause = (wn_status_t)engine->culprit.flags,
        .used_aggregators = engine->used_aggregators,
        .has_filled_in = engine_has_filled_in(engine),
        .finished = pipeline->finished,
    };
}
