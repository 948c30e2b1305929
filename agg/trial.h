/* The trial decides how long a group keeps to a direct exchange.
 *
 * Where the members' non-zeros seldom overlap, sending them to everyone takes fewer bytes, half
 * the messages and one hop less than the forest. So a call starts that way, and goes over to the
 * forest at the first span where its own packed sizes show a loss. Every member sees the same
 * pieces, so all find the same span with no vote. A member whose input alone settles the matter
 * sends a veto in place of the piece, and dense data is never sent twice. */
#ifndef WN_AGG_TRIAL_H
#define WN_AGG_TRIAL_H

#include "codec/codec.h"

typedef struct {
    unsigned members;
    size_t end;       /* the first span left to the forest; SIZE_MAX until one is known */
    uint64_t offered; /* our packed bytes that have been sent */
    uint64_t summed;  /* the packed bytes of the sums so far */
    uint64_t added[WN_SUM_MAX_PIECES]; /* those of each member's pieces in them */
} wn_trial_t;

void wn_trial_begin(wn_trial_t *trial, unsigned members);

static inline void wn_trial_end_at(wn_trial_t *trial, size_t span)
{
    trial->end = span < trial->end ? span : trial->end;
}

/* What we send beyond the end is wasted, so we stay only a little ahead of what has been judged. */
bool wn_trial_may_offer(const wn_trial_t *trial, unsigned position, size_t span);

/* Counts our next piece, of @size bytes, which brings us to @covered bytes of input. False if it
 * must be a veto instead. */
bool wn_trial_offer(wn_trial_t *trial, size_t size, uint64_t covered);

/* Weighs the sizes of the members' @pieces of @span against the size of their sum. */
void wn_trial_judge(wn_trial_t *trial, size_t span, const wn_piece_t *pieces, size_t sum_size);

#endif
