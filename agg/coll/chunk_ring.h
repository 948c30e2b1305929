/* The chunk ring holds, for the chunks now under way, the packed chunks that wait to be added. It
 * is a ring, which is why Winnow's memory does not grow with the buffer.
 *
 * A rank reads its input at most WN_RING_CHUNKS beyond its first unfinished chunk. No neighbour
 * can finish a chunk that we have not read, so none sends us a chunk twice that far ahead. */
#ifndef WN_AGG_COLL_CHUNK_RING_H
#define WN_AGG_COLL_CHUNK_RING_H

#include "agg/proto/recv_queue.h"

enum {
    WN_RING_CHUNKS = 1024,
    WN_RING_SLOTS = 2 * WN_RING_CHUNKS,
};

/* A slot has a stage for each tier, and one more for a direct exchange. */
enum { WN_STAGE_ACROSS = WN_PLAN_MAX_LEVELS, WN_STAGE_COUNT };

typedef struct {
    uint8_t arrived[WN_STAGE_COUNT];
    bool is_finished;
} wn_slot_t;

typedef struct {
    wn_recv_desc_t *desc; /* held; NULL if nothing has arrived */
    wn_packed_t packed;
} wn_input_t;

typedef struct {
    size_t base;  /* the first unfinished chunk */
    size_t reach; /* no packed chunk has come for this chunk or a later one */
    wn_slot_t *slots;
    wn_input_t *inputs;
    unsigned inputs_per_slot;
    struct {
        uint16_t start;
        uint16_t size;
    } stage[WN_STAGE_COUNT];
} wn_ring_t;

/* The chunks of a sum that were finished when its round ended. */
typedef struct {
    wn_cut_t cut;
    size_t base;
    uint8_t ahead[WN_RING_CHUNKS / 8]; /* a bit for each chunk from the base on */
} wn_finished_t;

static inline bool wn_finished_has(const wn_finished_t *finished, size_t chunk)
{
    size_t i = chunk - finished->base;

    return chunk < finished->base || (i < WN_RING_CHUNKS && finished->ahead[i / 8] >> i % 8 & 1);
}

wn_status_t wn_ring_init(wn_ring_t *ring, const wn_schedule_t *schedule);
void wn_ring_cleanup(wn_ring_t *ring);

static inline wn_slot_t *wn_ring_slot(const wn_ring_t *ring, size_t chunk)
{
    return &ring->slots[chunk % WN_RING_SLOTS];
}

/* Returns the operands of a chunk on one stage, indexed by their senders' positions. */
static inline wn_input_t *wn_ring_inputs(const wn_ring_t *ring, size_t chunk, unsigned stage)
{
    return &ring->inputs[chunk % WN_RING_SLOTS * ring->inputs_per_slot + ring->stage[stage].start];
}

/* Stores @packed, and holds its descriptor. Returns false if the chunk is outside the ring, or the
 * sender has already sent it. */
bool wn_ring_put(wn_ring_t *ring, size_t chunk, unsigned stage, wn_recv_desc_t *desc,
                 const wn_packed_t *packed);

/* Releases the operands of a chunk on one stage. */
void wn_ring_drop(wn_ring_t *ring, size_t chunk, unsigned stage);

/* Releases the operands of all chunks on one stage. */
void wn_ring_drop_stage(wn_ring_t *ring, unsigned stage);

/* Notes that the whole sum of @chunk is stored. */
void wn_ring_finish(wn_ring_t *ring, size_t chunk);

void wn_ring_list_finished(const wn_ring_t *ring, size_t chunks, wn_finished_t *finished);

/* Empties the chunk ring of a call that had @chunks, however far it got. */
void wn_ring_reset(wn_ring_t *ring, size_t chunks);

#endif
