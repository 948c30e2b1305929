/* Finishes a sum that has lost an aggregator, among the ranks alone.
 *
 * A chunk of the target is only ever written with its whole sum. So where no rank has finished a
 * chunk, all still have their input; and where one has, its copy plus the others' zeros is the same
 * sum. The chunks in doubt all lie within one ring's length, because a rank can finish only what
 * every other has read. They are added first, and then the untouched rest of the buffer. */
#include "agg/coll/phase/phases.h"
#include "agg/core/exchange.h"
#include "base/assert.h"

typedef enum { STEP_GATHER, STEP_ADD_DOUBTFUL, STEP_ADD_REST } redo_step_t;

static wn_status_t redo_gather(wn_coll_t *coll)
{
    const wn_team_t *team = coll->team;

    memset(team->redo_table, 0, team->params.ranks * sizeof *team->redo_table);
    team->redo_table[team->params.rank] = coll->outcome.finished;
    return wn_exchange_allgather(coll, team->redo_table, sizeof *team->redo_table);
}

/* Returns a rank that has the sum of @chunk, or -1. */
static int find_holder(const wn_team_t *team, size_t chunk)
{
    int rank = team->params.ranks - 1;

    while (rank >= 0 && !wn_finished_has(&team->redo_table[rank], chunk)) {
        rank--;
    }
    return rank;
}

/* Puts in the target what this rank must now add to @chunk. */
static void redo_prepare_chunk(const wn_coll_t *coll, const wn_buffer_t *buffer, size_t chunk)
{
    static const uint8_t zeros[WN_WIRE_CHUNK_MAX];
    size_t start = wn_buffer_offset(buffer, chunk);
    size_t size = wn_buffer_offset(buffer, chunk + 1) - start;
    int holder = find_holder(coll->team, chunk);

    if (holder >= 0 && holder != coll->team->params.rank) {
        wn_mem_copy(coll->call.mem, buffer->target + start, zeros, size);
    } else if (holder < 0 && buffer->source != buffer->target) {
        wn_mem_copy(coll->call.mem, buffer->target + start, buffer->source + start, size);
    }
}

/* Starts the sum of the bytes from @start to @end of @call. */
static wn_status_t redo_add(wn_coll_t *coll, wn_call_t call, size_t start, size_t end)
{
    call.count = (end - start) / wn_type_size(call.type);
    call.source = (const uint8_t *)call.source + start;
    call.target = (uint8_t *)call.target + start;
    call.hint = (wn_hint_t){0};
    call.share = WN_AGG_SHARE_NONE;
    return wn_exchange_sum(coll, &call, wn_ballot(WN_VOTE_PIPELINE));
}

static wn_status_t redo_add_doubtful(wn_coll_t *coll)
{
    const wn_team_t *team = coll->team;
    wn_call_t in_place = coll->call;
    size_t first = SIZE_MAX;
    wn_buffer_t buffer;

    wn_buffer_cut(&buffer, &coll->call, coll->outcome.finished.cut);
    for (int rank = 0; rank < team->params.ranks; rank++) {
        first = WN_MIN(first, team->redo_table[rank].base);
    }

    size_t end = WN_MIN(first + WN_RING_CHUNKS, buffer.chunks);
    wn_assert(coll->outcome.finished.base <= end, "we have finished %zu chunks, and another %zu",
              coll->outcome.finished.base, first);
    wn_debug("chunks %zu to %zu of %zu are in doubt", first, end, buffer.chunks);
    for (size_t chunk = first; chunk < end; chunk++) {
        redo_prepare_chunk(coll, &buffer, chunk);
    }
    coll->redo_end = wn_buffer_offset(&buffer, end);
    in_place.source = in_place.target;
    in_place.drop_limit = 0; /* some of these are whole sums, which must not be dropped */
    return redo_add(coll, in_place, wn_buffer_offset(&buffer, first), coll->redo_end);
}

static bool redo_is_needed(const wn_coll_t *coll)
{
    return coll->needs_redo;
}

static wn_status_t redo_progress(wn_coll_t *coll)
{
    size_t bytes = wn_call_bytes(&coll->call);
    redo_step_t step = coll->step++;

    if (step == STEP_GATHER) {
        return redo_gather(coll);
    }
    if (step == STEP_ADD_DOUBTFUL) {
        return redo_add_doubtful(coll);
    }
    if (step == STEP_ADD_REST && coll->redo_end < bytes) {
        return redo_add(coll, coll->call, coll->redo_end, bytes);
    }
    coll->needs_redo = false;
    return WN_OK;
}

const wn_phase_t wn_phase_redo = {
    .name = "redo", .is_needed = redo_is_needed, .progress = redo_progress};
