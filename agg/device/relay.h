/* A relay adds the device buffers of a host's ranks on their GPUs. Each rank packs a part of its
 * input into its arena, which the others have mapped, and each then adds straight from all the
 * arenas. An arena has two halves, so one round packs a part and adds the one before:
 *
 *   round 0        round 1              round 2
 *   pack 0    |    add 0, pack 1   |    add 1       | ...
 *
 * The owner must see that all members have done a round before any starts the next. */
#ifndef WN_AGG_DEVICE_RELAY_H
#define WN_AGG_DEVICE_RELAY_H

#include "agg/device/batch.h"

enum { WN_ARENA_SPANS = 2048 };

typedef struct {
    struct {
        uint8_t data[WN_ARENA_SPANS * WN_WIRE_SPAN_MAX];
        wn_entry_t entries[WN_ARENA_SPANS];
    } half[2];
    wn_job_totals_t totals;
} wn_arena_t;

typedef struct {
    wn_arena_t *arenas[WN_JOB_TERMS_MAX]; /* by position, as we address them */
    unsigned members;
    unsigned position;

    /* Other groups have yet to be added. So each member makes only its share of the spans, and
     * clears the rest: the engine then finds the group's sum already made, with the same bits. */
    bool is_partial;
} wn_relay_t;

static inline size_t wn_relay_rounds(const wn_buffer_t *buffer)
{
    return wn_div_up(buffer->spans, WN_ARENA_SPANS) + 1;
}

/* Queues a round's work on @device. */
void wn_relay_queue(const wn_relay_t *relay, wn_device_t *device, const wn_buffer_t *buffer,
                    size_t round);

#endif
