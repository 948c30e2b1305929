#include "agg/trial.h"

#include "base/util.h"

#include <string.h>

/* With k members, of which the busiest packs p bytes, and sums that pack to s, an exchange takes
 * (k - 1) p of that member's link and the forest (k - 1) (p + s) / k. So the exchange is ahead
 * while (k - 1) p < s. */

enum {
    LEAD_MIN = 48 * 1024,
    /* Early on, one member is ahead of the others by chance. The allowance is this times k^2. */
    ALLOWANCE = 1024,
};

void wn_trial_begin(wn_trial_t *trial, unsigned members)
{
    trial->members = members;
    trial->end = SIZE_MAX;
    trial->offered = 0;
    trial->summed = 0;
    memset(trial->added, 0, members * sizeof *trial->added);
}

bool wn_trial_may_offer(const wn_trial_t *trial, unsigned position, size_t span)
{
    return span < trial->end && trial->offered < LEAD_MIN + 2 * trial->added[position];
}

bool wn_trial_offer(wn_trial_t *trial, size_t size, uint64_t covered)
{
    trial->offered += size;
    /* Two have a trial only if there are aggregators, which cost dense data no more bytes. */
    return trial->members == 2 ? 16 * trial->offered <= 15 * covered
                               : (trial->members - 1) * trial->offered <= covered;
}

void wn_trial_judge(wn_trial_t *trial, size_t span, const wn_piece_t *pieces, size_t sum_size)
{
    uint64_t members = trial->members;
    uint64_t busiest = 0;

    trial->summed += sum_size;
    for (unsigned i = 0; i < members; i++) {
        trial->added[i] += pieces[i].size;
        busiest = WN_MAX(busiest, trial->added[i]);
    }
    if ((members - 1) * busiest > trial->summed + members * members * ALLOWANCE) {
        wn_trial_end_at(trial, span + 1);
    }
}
