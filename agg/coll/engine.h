/* The engine sums buffers across the ranks of one communicator, one call at a time. It knows no
 * MPI and never blocks: its owner calls wn_engine_progress() until the call is over.
 *
 * The schedule and the channel stay the caller's, and must outlive the engine. */
#ifndef WN_AGG_COLL_ENGINE_H
#define WN_AGG_COLL_ENGINE_H

#include "agg/coll/chunk_ring.h"

typedef struct wn_engine wn_engine_t;

/* What one round of progress did. */
typedef enum { WN_ACTIVITY_NONE, WN_ACTIVITY_WORKED, WN_ACTIVITY_SENT } wn_activity_t;

typedef struct {
    uint64_t bytes_sent;
    uint64_t live_bytes;    /* of our input, counted in non-zero words */
    uint64_t dropped_bytes; /* likewise, and not among those */
    uint64_t saved_bytes;   /* by compressing */
    uint64_t helped_bytes;  /* of our input, scanned by workers; in whole chunks */
    wn_summary_t summary;   /* after WN_ERR_MISMATCH, two ranks that disagree */
    uint16_t flags;         /* that any rank raised */
    bool is_deferred;       /* by all ranks */
    int culprit;            /* after WN_ERR_PEER, a rank that gave up, */
    wn_status_t cause;      /* and why */
    bool used_aggregators;  /* the same on all ranks where the call has succeeded */
    bool has_filled_in;     /* the aggregators' sums were much fuller than what we sent them */
    wn_finished_t finished;
} wn_outcome_t;

wn_status_t wn_engine_create(const wn_schedule_t *schedule, const wn_codec_t *codec,
                             wn_channel_t *channel, wn_engine_t **engine_p);
void wn_engine_destroy(wn_engine_t *engine);

/* Between calls: goes over to @schedule, which differs only in its aggregators, who are on
 * @channel. Only a call that asks for aid touches that. After a failure nothing has changed. */
wn_status_t wn_engine_reschedule(wn_engine_t *engine, const wn_schedule_t *schedule,
                                 wn_channel_t *channel);

/* The number of the latest call. */
uint32_t wn_engine_sequence(const wn_engine_t *engine);

/* Leaves out a call, which any rank that makes it must give up at once. */
void wn_engine_skip(wn_engine_t *engine);

void wn_engine_start(wn_engine_t *engine, const wn_call_t *call);

/* WN_IN_PROGRESS until the call is over; after that, no other rank needs anything from this one.
 * WN_ERR_MISMATCH comes to all ranks alike, with their targets unwritten. Any other error is this
 * rank's own, and gives WN_ERR_PEER to each rank that still needed it, as far as the network lets
 * it be told. The engine remains fit for use after those two, WN_ERR_DEVICE and
 * WN_ERR_AGGREGATOR; after any other, every later call gives it again. */
wn_status_t wn_engine_progress(wn_engine_t *engine, wn_activity_t *activity);

/* Tells an idle engine the time, by which it notices a silent aggregator. */
void wn_engine_tick(wn_engine_t *engine, uint64_t now);

/* For a call that has stalled. The first two are as in keepalive.h. After the third, this call and
 * every later one ends with WN_ERR_TIMEOUT, without waiting for its last messages to leave: others
 * may have finished the call just then, and nothing would tell whether we are still in step. */
void wn_engine_ping(wn_engine_t *engine);
size_t wn_engine_list_silent(const wn_engine_t *engine, int *ranks, size_t most);
void wn_engine_time_out(wn_engine_t *engine);

/* Whether the agreement has shown that every rank is in this call. */
bool wn_engine_has_gathered(const wn_engine_t *engine);

/* Of the call that is over. */
wn_outcome_t wn_engine_outcome(const wn_engine_t *engine);

#endif
