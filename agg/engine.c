#include "agg/engine.h"

#include "agg/roll.h"
#include "agg/vertex.h"
#include "agg/watch.h"

#include <stdlib.h>

/* In the roll call, beside the caller's flags. */
#define FLAG_INSISTS (UINT32_C(1) << 31) /* some rank does not defer */

struct wn_engine {
    wn_links_t links;
    wn_roll_t roll;
    wn_vertex_t vertex;
    wn_aid_t aid;
    uint64_t patience;
    uint64_t sent_before; /* bytes, in earlier calls */
    bool must_brief;
    bool was_aided;
    bool is_leaving;
    wn_status_t verdict; /* on the call; WN_IN_PROGRESS until there is one */
    wn_tally_t culprit;  /* if the call has failed: who first gave up, with its status for flags */
    wn_status_t failure; /* WN_OK until an error that no later call can recover from */
};

wn_status_t wn_engine_create(const wn_schedule_t *schedule, const wn_codec_t *codec,
                             wn_channel_t *channel, wn_engine_t **engine_p)
{
    wn_engine_t *engine = calloc(1, sizeof *engine);

    if (engine == NULL) {
        return WN_ERR_NO_MEMORY;
    }

    wn_status_t status = wn_links_init(&engine->links, schedule, codec, channel);
    if (status == WN_OK) {
        status = wn_vertex_init(&engine->vertex, schedule, codec, &engine->links);
    }
    if (status != WN_OK) {
        wn_engine_destroy(engine);
        return status;
    }
    wn_roll_init(&engine->roll, schedule);
    *engine_p = engine;
    return WN_OK;
}

void wn_engine_destroy(wn_engine_t *engine)
{
    if (engine != NULL) {
        wn_vertex_cleanup(&engine->vertex);
        wn_links_cleanup(&engine->links);
        free(engine);
    }
}

wn_status_t wn_engine_reschedule(wn_engine_t *engine, const wn_schedule_t *schedule,
                                 wn_channel_t *channel)
{
    wn_vertex_t vertex;
    wn_status_t status = wn_vertex_init(&vertex, schedule, engine->vertex.codec, &engine->links);

    if (status == WN_OK) {
        wn_vertex_cleanup(&engine->vertex);
        engine->vertex = vertex;
        wn_links_set_aggregators(&engine->links, schedule, channel);
        wn_roll_init(&engine->roll, schedule);
    }
    return status;
}

uint32_t wn_engine_sequence(const wn_engine_t *engine)
{
    return engine->links.stamp.sequence;
}

void wn_engine_skip(wn_engine_t *engine)
{
    wn_links_skip_to(&engine->links, wn_engine_sequence(engine) + 2);
}

/* If we were leaving, we must do so again: the neighbours have yet to hear of this. */
static void engine_give_up(wn_engine_t *engine, wn_status_t status)
{
    wn_claim_t own = {.rank = engine->vertex.schedule->rank};

    engine->verdict = status;
    engine->is_leaving = false;
    engine->culprit = (wn_tally_t){own, own, .flags = status};
}

void wn_engine_start(wn_engine_t *engine, const wn_call_t *call)
{
    wn_claim_t own = {call->count, call->type, engine->vertex.schedule->rank};

    engine->aid = call->aid;
    engine->patience = call->patience;
    engine->sent_before = engine->links.bytes_sent;
    engine->must_brief = own.rank == 0;
    engine->was_aided = false;
    engine->is_leaving = false;
    engine->verdict = WN_IN_PROGRESS;
    wn_links_begin_call(&engine->links, call->type, call->count);
    if (call->aid_window > 0) {
        wn_links_limit_aid(&engine->links, call->aid_window);
    }
    wn_squeezer_begin(&engine->links.squeezer, call->lossless);
    wn_roll_begin(&engine->roll, own, call->flags | (call->defers ? 0 : FLAG_INSISTS));
    if (engine->failure != WN_OK || call->failure != WN_OK) {
        engine_give_up(engine, engine->failure != WN_OK ? engine->failure : call->failure);
    } else {
        wn_vertex_begin(&engine->vertex, call);
    }
}

static wn_status_t engine_take(wn_engine_t *engine, wn_parcel_t *parcel)
{
    wn_status_t status = WN_OK;

    if (engine->verdict == WN_IN_PROGRESS && parcel->packet != NULL) {
        return wn_vertex_receive(&engine->vertex, parcel);
    }
    if (engine->verdict == WN_IN_PROGRESS && parcel->header.kind == WN_KIND_ABORT) {
        engine->verdict = WN_ERR_PEER;
        engine->culprit = parcel->header.tally;
    } else if (engine->verdict == WN_IN_PROGRESS) {
        status = wn_roll_receive(&engine->roll, parcel);
    }
    wn_parcel_release(parcel);
    return status;
}

static wn_status_t engine_receive(wn_engine_t *engine)
{
    wn_status_t status = wn_links_poll(&engine->links);

    for (wn_parcel_t *parcel; status == WN_OK && (parcel = wn_links_next(&engine->links));) {
        status = engine_take(engine, parcel);
    }
    return status;
}

static bool engine_is_deferred(const wn_engine_t *engine)
{
    return !(engine->roll.tally.flags & FLAG_INSISTS);
}

/* Until all ranks have come, the aggregators are left to serve other jobs. */
static wn_status_t engine_brief(wn_engine_t *engine)
{
    const wn_vertex_t *vertex = &engine->vertex;

    engine->was_aided = engine->links.is_aided = wn_vertex_is_aided(vertex);
    if (!engine->was_aided || !engine->must_brief || !engine->roll.is_over) {
        return WN_OK;
    }
    engine->must_brief = false;
    return wn_links_brief(&engine->links, engine->aid,
                          vertex->table->has_trial ? vertex->trial.end : 0);
}

static wn_status_t engine_move_data(wn_engine_t *engine)
{
    uint64_t steps = engine->vertex.steps;

    engine->links.lacks_credit = false;

    wn_status_t status = wn_vertex_progress(&engine->vertex);
    if (engine->roll.is_over && !engine->vertex.schedule->is_on_one_host) {
        wn_squeezer_observe(&engine->links.squeezer,
                            engine->links.lacks_credit && engine->vertex.steps == steps);
    }

    wn_status_t briefed =
        status == WN_OK || status == WN_IN_PROGRESS ? engine_brief(engine) : WN_OK;

    return briefed == WN_OK ? status : briefed;
}

/* WN_OK once we have all that we need, and have sent all that we should. */
static wn_status_t engine_work(wn_engine_t *engine)
{
    wn_status_t status = wn_roll_progress(&engine->roll, &engine->links);

    if (status != WN_OK) {
        return status;
    }
    if (engine->roll.is_over && !wn_roll_agrees(&engine->roll)) {
        return WN_ERR_MISMATCH;
    }
    status = engine_is_deferred(engine) ? WN_OK : engine_move_data(engine);
    if (status == WN_IN_PROGRESS || (status == WN_OK && !engine->roll.is_over)) {
        status = wn_links_return_credits(&engine->links);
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
    engine->links.is_aided = false;
    wn_vertex_end(&engine->vertex);
    for (wn_parcel_t *parcel; (parcel = wn_links_next(&engine->links)) != NULL;) {
        wn_parcel_release(parcel);
    }
    if (engine->verdict != WN_OK && engine->verdict != WN_ERR_MISMATCH) {
        status = wn_links_send_abort(&engine->links, &engine->culprit);
    }

    wn_status_t said = wn_links_say_farewell(&engine->links, engine->verdict != WN_OK);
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
    return engine->links.is_cut || engine->verdict == WN_ERR_TIMEOUT ||
           wn_links_may_leave(&engine->links);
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
    uint64_t steps = engine->vertex.steps;
    uint64_t packets = engine->links.packets_sent;
    wn_status_t status = engine_step(engine);

    if (engine->links.packets_sent != packets) {
        *activity = WN_ACTIVITY_SENT;
    } else {
        *activity = engine->vertex.steps != steps ? WN_ACTIVITY_WORKED : WN_ACTIVITY_NONE;
    }
    return status;
}

void wn_engine_tick(wn_engine_t *engine, uint64_t now)
{
    engine_check(engine, wn_watch_tick(&engine->links, now, engine->patience));
}

void wn_engine_ping(wn_engine_t *engine)
{
    engine_check(engine, wn_watch_ping_ranks(&engine->links));
}

size_t wn_engine_list_silent(const wn_engine_t *engine, int *ranks, size_t most)
{
    return wn_watch_list_silent(&engine->links, ranks, most);
}

void wn_engine_time_out(wn_engine_t *engine)
{
    engine_judge(engine, WN_ERR_TIMEOUT);
}

bool wn_engine_has_gathered(const wn_engine_t *engine)
{
    return engine->roll.is_over;
}

/* The aggregators sent back a quarter more than they were sent. */
static bool engine_has_filled_in(const wn_engine_t *engine)
{
    return 4 * engine->links.aid_bytes_received > 5 * engine->links.aid_bytes_sent;
}

wn_outcome_t wn_engine_outcome(const wn_engine_t *engine)
{
    const wn_vertex_t *vertex = &engine->vertex;

    return (wn_outcome_t){
        .bytes_sent = engine->links.bytes_sent - engine->sent_before,
        .live_bytes = vertex->intake.live_words * sizeof(uint32_t),
        .dropped_bytes = vertex->intake.dropped_words * sizeof(uint32_t),
        .saved_bytes = engine->links.squeezer.bytes_saved,
        .helped_bytes = vertex->intake.helped_spans * vertex->buffer.span_bytes,
        .tally = engine->roll.tally,
        .flags = engine->roll.tally.flags & ~FLAG_INSISTS,
        .is_deferred = engine_is_deferred(engine),
        .culprit = engine->culprit.least.rank,
        .cause = (wn_status_t)engine->culprit.flags,
        .was_aided = engine->was_aided,
        .has_filled_in = engine_has_filled_in(engine),
        .finished = vertex->finished,
    };
}
