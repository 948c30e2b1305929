#include "agg/engine.h"

#include "agg/roll.h"
#include "agg/vertex.h"

#include <stdlib.h>

struct wn_engine {
    wn_links_t links;
    wn_roll_t roll;
    wn_vertex_t vertex;
    bool is_leaving;
    wn_status_t failure; /* WN_OK until a local error */
};

wn_status_t wn_engine_create(const wn_schedule_t *schedule, const wn_codec_t *codec,
                             wn_channel_t *channel, wn_engine_t **engine_p)
{
    wn_engine_t *engine = calloc(1, sizeof *engine);

    if (engine == NULL) {
        return WN_ERR_NO_MEMORY;
    }

    wn_status_t status = wn_links_init(&engine->links, schedule, channel);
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

void wn_engine_start(wn_engine_t *engine, const wn_call_t *call)
{
    wn_claim_t own = {call->count, call->type, engine->vertex.schedule->rank};

    engine->is_leaving = false;
    wn_links_begin_call(&engine->links, call->type, call->count);
    wn_roll_begin(&engine->roll, own);
    wn_vertex_begin(&engine->vertex, call);
}

static wn_status_t engine_receive(wn_engine_t *engine)
{
    wn_status_t status = wn_links_poll(&engine->links);

    for (wn_parcel_t *parcel; status == WN_OK && (parcel = wn_links_next(&engine->links));) {
        if (parcel->packet == NULL) {
            status = wn_roll_receive(&engine->roll, parcel);
            wn_parcel_release(parcel);
        } else if (engine->is_leaving) {
            wn_parcel_release(parcel);
        } else {
            status = wn_vertex_receive(&engine->vertex, parcel);
        }
    }
    return status;
}

/* WN_OK once we have all that we need, and have sent all that we should. */
static wn_status_t engine_work(wn_engine_t *engine)
{
    wn_status_t status = wn_roll_progress(&engine->roll, &engine->links);

    if (status != WN_OK || (engine->roll.is_over && !wn_roll_agrees(&engine->roll))) {
        return status;
    }
    status = wn_vertex_progress(&engine->vertex);
    if (status == WN_IN_PROGRESS || (status == WN_OK && !engine->roll.is_over)) {
        status = wn_links_return_credits(&engine->links);
        return status == WN_OK ? WN_IN_PROGRESS : status;
    }
    return status;
}

static wn_status_t engine_step(wn_engine_t *engine)
{
    wn_status_t status = engine_receive(engine);

    if (status == WN_OK && !engine->is_leaving) {
        status = engine_work(engine);
        if (status == WN_OK) {
            engine->is_leaving = true;
            wn_vertex_end(&engine->vertex);
            status = wn_links_say_farewell(&engine->links, !wn_roll_agrees(&engine->roll));
        }
    }
    return status == WN_OK && !wn_links_may_leave(&engine->links) ? WN_IN_PROGRESS : status;
}

wn_status_t wn_engine_progress(wn_engine_t *engine, wn_activity_t *activity)
{
    uint64_t steps = engine->vertex.steps;
    uint64_t packets = engine->links.packets_sent;
    wn_status_t status = engine->failure != WN_OK ? engine->failure : engine_step(engine);

    if (engine->links.packets_sent != packets) {
        *activity = WN_ACTIVITY_SENT;
    } else {
        *activity = engine->vertex.steps != steps ? WN_ACTIVITY_WORKED : WN_ACTIVITY_NONE;
    }

    if (status == WN_OK) {
        return wn_roll_agrees(&engine->roll) ? WN_OK : WN_ERR_MISMATCH;
    }
    if (status != WN_IN_PROGRESS) {
        engine->failure = status;
        wn_vertex_end(&engine->vertex);
    }
    return status;
}

bool wn_engine_has_gathered(const wn_engine_t *engine)
{
    return engine->roll.is_over;
}

wn_outcome_t wn_engine_outcome(const wn_engine_t *engine)
{
    return (wn_outcome_t){
        .bytes_sent = engine->links.bytes_sent,
        .live_bytes = engine->vertex.scanner.live_words * (WN_LINE_BYTES / WN_LINE_WORDS),
        .helped_bytes = engine->vertex.scanner.helped * engine->vertex.buffer.span_bytes,
        .tally = engine->roll.tally,
    };
}
