/* The algorithm switch decides how long a group keeps to a direct exchange.
 *
 * Where the members' non-zeros seldom overlap, sending them to everyone takes fewer bytes, half
 * the messages and one hop less than the tree pipeline. So a call starts that way, and goes over to
 * the tree pipeline at the first chunk where its own packed sizes show a loss. Every member sees
 * the same packed chunks, so all find the same chunk with no vote. A member whose input alone
 * settles the matter sends a veto in place of the packed chunk, and dense data is never sent twice.
 */
#ifndef WN_AGG_COLL_ALGO_SWITCH_H
#define WN_AGG_COLL_ALGO_SWITCH_H

#include "codec/codec.h"

typedef struct {
    unsigned members;
    uint64_t unevenness; /* packed bytes by which interleaving may put one member ahead */
    size_t end;       /* the first chunk left to the tree pipeline; SIZE_MAX until one is known */
    uint64_t offered; /* our packed bytes that have been sent */
    uint64_t summed;  /* the packed bytes of the sums so far */
    uint64_t added[WN_SUM_MAX_TERMS]; /* those of each member's packed chunks in them */
} wn_algo_switch_t;

/* @stripe_bytes is 0 unless the buffer is interleaved. */
void wn_algo_switch_begin(wn_algo_switch_t *algo_switch, unsigned members, size_t stripe_bytes);

static inline void wn_algo_switch_end_at(wn_algo_switch_t *algo_switch, size_t chunk)
{
    algo_switch->end = chunk < algo_switch->end ? chunk : algo_switch->end;
}

/* Whether we may send @chunk yet. All that we send beyond the end is wasted, so we stay only a
 * little ahead of the chunks that have been added. */
bool wn_algo_switch_may_offer(const wn_algo_switch_t *algo_switch, unsigned position, size_t chunk);

/* Counts our next chunk, which packs to @size bytes and ends at @covered bytes of input. Returns
 * false if our input alone rules out the direct exchange, so that we must send a veto instead. */
bool wn_algo_switch_offer(wn_algo_switch_t *algo_switch, size_t size, uint64_t covered);

/* Weighs the sizes of the members' @operands of @chunk against the size of their sum. */
void wn_algo_switch_update(wn_algo_switch_t *algo_switch, size_t chunk, const wn_packed_t *operands,
                           size_t sum_size);

#endif
