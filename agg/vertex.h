/* The vertex moves one call's data. It never blocks: each stage does what it can and returns.
 *
 *   source --> read --> add, tier 0 --> add, tier 1 --> ... --> target
 *               |        ^     |         ^     |                 ^   |
 *               v        |     v         |     v                 |   v
 *             parent  children parent children parent       parent   children
 *
 * A span leaves the chain at the first tier where another rank is its adder, and comes back as a
 * whole sum. Each stage has its own rising cursor, and takes its spans in order. That is why
 * credits cannot deadlock: whatever holds a credit that the lowest unfinished span needs is a
 * lower span, and so is finished. */
#ifndef WN_AGG_VERTEX_H
#define WN_AGG_VERTEX_H

#include "agg/host_dock.h"
#include "agg/outlet.h"
#include "agg/trial.h"
#include "agg/window.h"

typedef struct {
    const wn_schedule_t *schedule;
    const wn_codec_t *codec;
    wn_links_t *links;
    wn_outlet_t *outlets; /* one for each fanout */
    void *scratch;        /* a span, for the sum of a lower tier */
    wn_window_t window;
    wn_buffer_t buffer;
    wn_host_dock_t host_dock;
    wn_dock_t *dock; /* the call's; NULL between calls */

    const wn_timetable_t *table;
    bool is_streaming; /* packs round the caches */
    wn_course_t course;
    wn_trial_t trial;
    size_t read;                      /* the next span of our input */
    size_t added[WN_PLAN_MAX_LEVELS]; /* the next span of each tier */
    uint64_t steps;                   /* rises with any work */

    /* Of the call that has ended. */
    wn_intake_t intake;
    wn_finished_t finished;
} wn_vertex_t;

wn_status_t wn_vertex_init(wn_vertex_t *vertex, const wn_schedule_t *schedule,
                           const wn_codec_t *codec, wn_links_t *links);
void wn_vertex_cleanup(wn_vertex_t *vertex);

void wn_vertex_begin(wn_vertex_t *vertex, const wn_call_t *call);

/* For an aggregator: the spans below @span are not its concern. */
void wn_vertex_skip_to(wn_vertex_t *vertex, size_t span);

/* Whether the call has come to a course that goes through aggregators. */
static inline bool wn_vertex_is_aided(const wn_vertex_t *vertex)
{
    return vertex->table->is_aided && vertex->course == WN_COURSE_FOREST;
}

/* The first part of wn_vertex_progress(): reads a burst of spans. WN_IN_PROGRESS if it stalls. */
wn_status_t wn_vertex_read(wn_vertex_t *vertex);

/* Takes a data parcel, and the caller's hold on it. */
wn_status_t wn_vertex_receive(wn_vertex_t *vertex, wn_parcel_t *parcel);

/* Does a bounded amount of work. WN_OK once the target is complete and all has been sent. */
wn_status_t wn_vertex_progress(wn_vertex_t *vertex);

/* Lets go of all that the call holds, whether or not it is complete. */
void wn_vertex_end(wn_vertex_t *vertex);

#endif
