#include "agg/vertex.h"

#include "base/log.h"

#include <stdlib.h>
#include <string.h>

enum {
    PATIENCE_MIN = 16,
    PATIENCE_MAX = WN_WINDOW_SPANS / 4,
    SPANS_TO_STREAM = 32, /* a shorter call would wait for the memory */
};

wn_status_t wn_vertex_init(wn_vertex_t *vertex, const wn_schedule_t *schedule,
                           const wn_codec_t *codec, wn_links_t *links)
{
    *vertex = (wn_vertex_t){.schedule = schedule, .codec = codec, .links = links};
    vertex->outlets = calloc(schedule->fanout_count + 1, sizeof *vertex->outlets);
    vertex->scratch = aligned_alloc(WN_LINE_BYTES, WN_SPAN_BYTES);
    if (vertex->outlets == NULL || vertex->scratch == NULL ||
        wn_window_init(&vertex->window, schedule) != WN_OK ||
        wn_host_dock_init(&vertex->host_dock, codec, schedule->is_on_one_host) != WN_OK) {
        wn_vertex_cleanup(vertex);
        return WN_ERR_NO_MEMORY;
    }
    for (size_t i = 0; i < schedule->fanout_count; i++) {
        vertex->outlets[i].fanout = &schedule->fanouts[i];
    }
    return WN_OK;
}

void wn_vertex_cleanup(wn_vertex_t *vertex)
{
    wn_vertex_end(vertex);
    wn_host_dock_cleanup(&vertex->host_dock);
    wn_window_cleanup(&vertex->window);
    free(vertex->scratch);
    free(vertex->outlets);
    *vertex = (wn_vertex_t){0};
}

void wn_vertex_begin(wn_vertex_t *vertex, const wn_call_t *call)
{
    vertex->table = wn_schedule_table(vertex->schedule, call);
    wn_buffer_cut(&vertex->buffer, call, vertex->table->cut);
    vertex->dock = call->dock != NULL ? call->dock : &vertex->host_dock.super;
    vertex->dock->ops->begin(vertex->dock, &vertex->buffer, call);
    vertex->is_streaming = vertex->schedule->is_on_one_host &&
                           vertex->buffer.spans >= SPANS_TO_STREAM && wn_codec_streaming_pays();
    vertex->course = vertex->table->course;
    wn_trial_begin(&vertex->trial, vertex->schedule->tier[0].size);
    vertex->read = 0;
    memset(vertex->added, 0, sizeof vertex->added);
}

void wn_vertex_skip_to(wn_vertex_t *vertex, size_t span)
{
    vertex->read = WN_MIN(span, vertex->buffer.spans);
    vertex->added[0] = vertex->read;
    vertex->window.base = vertex->read;
}

void wn_vertex_end(wn_vertex_t *vertex)
{
    wn_dock_t *dock = vertex->dock;

    if (dock == NULL) {
        return;
    }
    dock->ops->end(dock);
    vertex->intake = dock->intake;
    vertex->dock = NULL;
    vertex->finished.cut = vertex->table->cut;
    wn_window_list_finished(&vertex->window, vertex->buffer.spans, &vertex->finished);
    wn_window_reset(&vertex->window, vertex->buffer.spans);
    for (size_t i = 0; i < vertex->schedule->fanout_count; i++) {
        wn_outlet_discard(&vertex->outlets[i]);
    }
    for (size_t i = 0; i < vertex->links->count; i++) {
        for (wn_node_t *node; (node = wn_queue_pop(&vertex->links->link[i].results)) != NULL;) {
            wn_parcel_release((wn_parcel_t *)node);
        }
    }
}

static const wn_route_t *vertex_route(const wn_vertex_t *vertex, size_t span)
{
    return wn_schedule_route(vertex->schedule, vertex->table, vertex->course, span);
}

static bool vertex_is_on_trial(const wn_vertex_t *vertex)
{
    return vertex->table->has_trial && vertex->course == WN_COURSE_DIRECT;
}

/* Goes over to the forest, which takes up our input again where the exchange ended. */
static void vertex_end_trial(wn_vertex_t *vertex)
{
    wn_outlet_t *outlet = &vertex->outlets[vertex_route(vertex, 0)->into[0]];

    if (outlet->first_span > vertex->trial.end) {
        wn_outlet_discard(outlet);
    }
    wn_window_drop_shelf(&vertex->window, WN_SHELF_ACROSS);
    vertex->course = WN_COURSE_FOREST;
    vertex->read = vertex->trial.end;
    vertex->steps++;
}

static wn_status_t vertex_reserve(wn_vertex_t *vertex, uint16_t fanout, size_t size)
{
    return fanout == WN_NOWHERE ? WN_OK
                                : wn_outlet_reserve(&vertex->outlets[fanout], vertex->links, size);
}

/* Puts @piece in room that was reserved, packing it if it is a view. */
static void vertex_emit(wn_vertex_t *vertex, uint16_t fanout, size_t span, const wn_piece_t *piece)
{
    if (fanout == WN_NOWHERE) {
        return;
    }

    wn_outlet_t *outlet = &vertex->outlets[fanout];
    if (piece->packing == WN_PACKING_VIEW) {
        unsigned lines = wn_buffer_lines(&vertex->buffer, span);
        wn_piece_t packed = vertex->codec->measure(piece->scan, lines);
        void *body = wn_outlet_append(outlet, span, &packed);

        if (vertex->is_streaming) {
            vertex->codec->stream(vertex->buffer.type, piece->data, lines, piece->scan, &packed,
                                  body);
        } else {
            vertex->codec->pack(vertex->buffer.type, piece->data, lines, piece->scan, &packed,
                                body);
        }
    } else {
        memcpy(wn_outlet_append(outlet, span, piece), piece->data, piece->size);
    }
}

static wn_status_t malformed(const wn_parcel_t *parcel)
{
    wn_error("rank %d sent a malformed record in call %u", parcel->link->neighbour.rank,
             parcel->header.sequence);
    return parcel->link->is_aggregator ? WN_ERR_AGGREGATOR : WN_ERR_PROTOCOL;
}

static bool vertex_check(const wn_vertex_t *vertex, size_t span, const wn_piece_t *piece)
{
    return span < vertex->buffer.spans &&
           vertex->codec->check(piece, wn_buffer_lines(&vertex->buffer, span));
}

/* False if the parcel's next record is malformed. */
static bool vertex_shelve(wn_vertex_t *vertex, wn_parcel_t *parcel, unsigned shelf)
{
    wn_piece_t piece;
    size_t span;

    if (!wn_wire_read_record(parcel->packet, &parcel->offset, &span, &piece)) {
        return false;
    }
    if (piece.packing == WN_RECORD_VETO) {
        wn_trial_end_at(&vertex->trial, span);
        return vertex_is_on_trial(vertex) && piece.size == 0 && span >= vertex->window.base &&
               span < vertex->buffer.spans;
    }
    return vertex_check(vertex, span, &piece) &&
           (vertex->schedule->has_input || (!wn_window_slot(&vertex->window, span)->is_finished &&
                                            vertex_route(vertex, span)->height > 0)) &&
           wn_window_put(&vertex->window, span, shelf, parcel, &piece);
}

wn_status_t wn_vertex_receive(wn_vertex_t *vertex, wn_parcel_t *parcel)
{
    bool is_across = parcel->header.kind == WN_FLOW_ACROSS;
    bool is_moot = is_across && vertex->course == WN_COURSE_FOREST;
    wn_status_t status = WN_OK;

    vertex->steps++;
    if (parcel->header.kind == WN_FLOW_DOWN) {
        wn_queue_push(&parcel->link->results, &parcel->node);
        return WN_OK;
    }
    while (!is_moot && status == WN_OK && parcel->offset < parcel->packet->size) {
        if (!vertex_shelve(vertex, parcel,
                           is_across ? WN_SHELF_ACROSS : parcel->link->neighbour.tier)) {
            status = malformed(parcel);
        }
    }
    wn_parcel_release(parcel);
    return status;
}

/* Each step below handles one span. It gives WN_IN_PROGRESS when it has to wait. */

static wn_status_t vertex_offer(wn_vertex_t *vertex, size_t span, const wn_piece_t *piece)
{
    uint16_t fanout = vertex_route(vertex, span)->into[0];
    wn_dock_t *dock = vertex->dock;
    bool is_lent = fanout != WN_NOWHERE && dock->ops->lends != NULL && dock->ops->lends(dock, span);

    wn_status_t status = vertex_reserve(vertex, fanout, is_lent ? WN_OUTLET_ALONE : piece->size);
    if (status != WN_OK) {
        return status;
    }
    vertex->steps++;
    if (vertex_is_on_trial(vertex) &&
        !wn_trial_offer(&vertex->trial, piece->size, (span + 1) * vertex->buffer.span_bytes)) {
        wn_outlet_append(&vertex->outlets[fanout], span, &(wn_piece_t){.packing = WN_RECORD_VETO});
        wn_trial_end_at(&vertex->trial, span);
        return WN_OK;
    }
    if (is_lent) {
        wn_outlet_attach(&vertex->outlets[fanout], span, piece, dock->ops->lend(dock, span));
    } else {
        vertex_emit(vertex, fanout, span, piece);
    }
    if (!vertex->schedule->has_input && vertex_route(vertex, span)->height == 0) {
        wn_window_finish(&vertex->window, span);
    }
    vertex->read++;
    return WN_OK;
}

static wn_status_t vertex_read_step(wn_vertex_t *vertex)
{
    size_t span = vertex->read;
    wn_piece_t piece;

    if (span == vertex->buffer.spans || span == vertex->window.base + WN_WINDOW_SPANS ||
        (vertex_is_on_trial(vertex) &&
         !wn_trial_may_offer(&vertex->trial, vertex->schedule->tier[0].position, span))) {
        return WN_IN_PROGRESS;
    }

    wn_status_t status = vertex->dock->ops->read(vertex->dock, span, &piece);
    return status == WN_OK ? vertex_offer(vertex, span, &piece) : status;
}

static bool vertex_has_term(const wn_vertex_t *vertex, unsigned tier)
{
    return tier == 0 && vertex->schedule->has_input;
}

/* Our input to a span that has been read, in host memory. */
static wn_status_t vertex_own_term(wn_vertex_t *vertex, size_t span, wn_piece_t *piece)
{
    wn_dock_t *dock = vertex->dock;
    wn_status_t status = dock->ops->read(dock, span, piece);

    if (status == WN_OK && wn_piece_is_kept(piece) &&
        (status = dock->ops->fetch(dock, span)) == WN_OK) {
        status = dock->ops->read(dock, span, piece);
    }
    return status;
}

static wn_status_t vertex_add(wn_vertex_t *vertex, unsigned tier, const wn_input_t *inputs,
                              size_t span, uint16_t fanout)
{
    wn_tier_t group = vertex->schedule->tier[tier];
    unsigned lines = wn_buffer_lines(&vertex->buffer, span);
    wn_piece_t pieces[WN_SUM_MAX_PIECES];
    const void *values = vertex->scratch;
    wn_scan_t scan;

    for (unsigned i = 0; i < group.size; i++) {
        pieces[i] = inputs[i].piece;
    }

    wn_status_t status = vertex_has_term(vertex, tier)
                             ? vertex_own_term(vertex, span, &pieces[group.position])
                             : WN_OK;
    if (status != WN_OK) {
        return status;
    }
    if (tier == vertex->schedule->tiers - 1 && vertex->dock->ops->add != NULL) {
        values = vertex->dock->ops->add(vertex->dock, span, pieces, group.size, &scan);
    } else {
        vertex->codec->sum(vertex->buffer.type, pieces, group.size, lines, vertex->scratch,
                           &wn_lines_none, &scan);
    }

    wn_piece_t sum = wn_piece_view(vertex->codec, values, &scan, lines);
    vertex_emit(vertex, fanout, span, &sum);
    if (vertex_is_on_trial(vertex)) {
        wn_trial_judge(&vertex->trial, span, pieces, sum.size);
    }
    return WN_OK;
}

/* Whether each sum is our input and one other piece, and goes no further. */
static bool vertex_can_join(const wn_vertex_t *vertex)
{
    return vertex->dock->ops->join != NULL && vertex->schedule->tiers == 1 &&
           vertex->schedule->tier[0].size == 2 && !vertex->table->has_trial;
}

/* Adds a span whose pieces are all on @shelf. */
static wn_status_t vertex_add_shelf(wn_vertex_t *vertex, unsigned tier, unsigned shelf, size_t span)
{
    const wn_input_t *inputs = wn_window_inputs(&vertex->window, span, shelf);
    const wn_route_t *route = vertex_route(vertex, span);
    bool is_top = tier == vertex->schedule->tiers - 1;
    uint16_t fanout = is_top ? route->down : route->into[tier + 1];
    wn_dock_t *dock = vertex->dock;

    wn_status_t status = vertex_reserve(vertex, fanout, vertex->buffer.span_bytes);
    if (status == WN_OK && is_top) {
        status = dock->ops->reserve(dock);
    }
    if (status == WN_OK && vertex_can_join(vertex)) {
        dock->ops->join(dock, span, &inputs[!vertex->schedule->tier[0].position].piece);
    } else if (status == WN_OK) {
        status = vertex_add(vertex, tier, inputs, span, fanout);
    }
    if (status != WN_OK) {
        return status;
    }
    wn_window_drop(&vertex->window, span, shelf);
    if (is_top) {
        wn_window_finish(&vertex->window, span);
    }
    vertex->added[tier]++;
    vertex->steps++;
    return WN_OK;
}

static wn_status_t vertex_add_step(wn_vertex_t *vertex, unsigned tier)
{
    size_t span = vertex->added[tier];

    if (vertex_is_on_trial(vertex) && span == vertex->trial.end) {
        vertex_end_trial(vertex);
    }
    while (span < vertex->read && vertex_route(vertex, span)->height <= tier) {
        vertex->added[tier] = ++span;
    }

    bool is_top = tier == vertex->schedule->tiers - 1;
    unsigned shelf = is_top && vertex->course == WN_COURSE_DIRECT ? WN_SHELF_ACROSS : tier;
    unsigned expected = vertex->schedule->tier[tier].size - vertex_has_term(vertex, tier);
    if (span == vertex->read || wn_window_slot(&vertex->window, span)->arrived[shelf] < expected) {
        return WN_IN_PROGRESS;
    }
    return vertex_add_shelf(vertex, tier, shelf, span);
}

/* Stores the next whole sum that came over @link, and passes it to our children. */
static wn_status_t vertex_store_step(wn_vertex_t *vertex, wn_link_t *link)
{
    wn_parcel_t *parcel = (wn_parcel_t *)link->results.head;
    wn_piece_t piece;
    size_t span;

    if (parcel == NULL) {
        return WN_IN_PROGRESS;
    }

    size_t next = parcel->offset;
    if (!wn_wire_read_record(parcel->packet, &next, &span, &piece) ||
        !vertex_check(vertex, span, &piece) || span < vertex->window.base || span >= vertex->read ||
        wn_window_slot(&vertex->window, span)->is_finished ||
        vertex_route(vertex, span)->height == vertex->schedule->tiers) {
        return malformed(parcel);
    }

    uint16_t fanout = vertex_route(vertex, span)->down;
    wn_status_t status = vertex_reserve(vertex, fanout, piece.size);
    if (status == WN_OK) {
        status = vertex->dock->ops->reserve(vertex->dock);
    }
    if (status != WN_OK) {
        return status;
    }
    vertex_emit(vertex, fanout, span, &piece);
    vertex->dock->ops->store(vertex->dock, span, &piece);
    wn_window_finish(&vertex->window, span);
    vertex->steps++;

    parcel->offset = next;
    if (next == parcel->packet->size) {
        wn_parcel_release((wn_parcel_t *)wn_queue_pop(&link->results));
    }
    return WN_OK;
}

/* Whether a packet has waited long enough for more pieces, counted in spans that we have read. A
 * message costs as much time as reading ten, so most of a sparse call goes in a few large
 * instalments. The first are smaller, to start the wire, and so are the last, to end soon after the
 * reading does. */
static bool vertex_is_due(const wn_vertex_t *vertex, const wn_outlet_t *outlet)
{
    size_t spans = vertex->buffer.spans;
    size_t from_edge = WN_MIN(outlet->first_span, (spans - outlet->first_span) / 2);
    size_t patience = spans / 16 + from_edge / 2;

    if (outlet->fanout->flow == WN_FLOW_ACROSS && vertex->trial.end != SIZE_MAX) {
        return true;
    }
    patience = WN_MIN(WN_MAX(patience, PATIENCE_MIN), PATIENCE_MAX);
    return vertex->read >= outlet->first_span + patience;
}

/* Sends the packets that are full or have waited long enough; all of them, if nothing more can be
 * read for now. WN_OK if none is left. */
static wn_status_t vertex_flush(wn_vertex_t *vertex, bool all)
{
    wn_status_t result = WN_OK;

    for (size_t i = 0; i < vertex->schedule->fanout_count; i++) {
        wn_outlet_t *outlet = &vertex->outlets[i];
        wn_status_t status = WN_IN_PROGRESS;

        if (wn_outlet_is_empty(outlet)) {
            continue;
        }
        if (all || wn_outlet_is_full(outlet) || vertex_is_due(vertex, outlet)) {
            status = wn_outlet_flush(outlet, vertex->links);
        }
        if (status == WN_OK) {
            vertex->steps++;
        } else if (status == WN_IN_PROGRESS) {
            result = status;
        } else {
            return status;
        }
    }
    return result;
}

/* Works off all that has arrived. WN_IN_PROGRESS unless something fails. */
static wn_status_t vertex_drain(wn_vertex_t *vertex)
{
    wn_status_t status = WN_IN_PROGRESS;

    for (unsigned tier = 0; tier < vertex->schedule->tiers && status == WN_IN_PROGRESS; tier++) {
        do {
            status = vertex_add_step(vertex, tier);
        } while (status == WN_OK);
    }
    for (size_t i = 0; i < vertex->links->count && status == WN_IN_PROGRESS; i++) {
        do {
            status = vertex_store_step(vertex, &vertex->links->link[i]);
        } while (status == WN_OK);
    }
    return status;
}

wn_status_t wn_vertex_read(wn_vertex_t *vertex)
{
    wn_status_t status = WN_OK;

    for (unsigned i = 0; i < vertex->dock->burst && status == WN_OK; i++) {
        status = vertex_read_step(vertex);
    }
    return status;
}

wn_status_t wn_vertex_progress(wn_vertex_t *vertex)
{
    wn_dock_t *dock = vertex->dock;
    uint64_t steps = vertex->steps;
    wn_status_t status = wn_vertex_read(vertex);

    bool is_stalled = status == WN_IN_PROGRESS;
    if (status == WN_OK || is_stalled) {
        status = vertex_drain(vertex);
    }
    if (status == WN_IN_PROGRESS) {
        status = vertex_flush(vertex, is_stalled);
    }
    if (status != WN_OK && status != WN_IN_PROGRESS) {
        return status;
    }

    wn_status_t dock_status =
        dock->ops->progress(dock, vertex->window.base, vertex->steps == steps);
    if (dock_status != WN_OK) {
        return dock_status;
    }
    return status == WN_OK && vertex->window.base < vertex->buffer.spans ? WN_IN_PROGRESS : status;
}
