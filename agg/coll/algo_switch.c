#include "agg/coll/algo_switch.h"

#include "base/assert.h"

#include <string.h>

/* With k members, of which the busiest packs p bytes, and sums that pack to s, an exchange takes
 * (k - 1) p of that member's link and the tree pipeline (k - 1) (p + s) / k. So the exchange is
 * ahead while (k - 1) p < s. */

enum {
    LEAD_MIN = 48 * 1024,
    /* Early on, one member is ahead of the others by chance. The allowance is this times k^2. */
    ALLOWANCE = 1024,
    STRIPES_AHEAD = 3,
};

void wn_algo_switch_begin(wn_algo_switch_t *algo_switch, unsigned members, size_t stripe_bytes)
{
    algo_switch->unevenness = STRIPES_AHEAD * stripe_bytes;
    algo_switch->members = members;
    algo_switch->end = SIZE_MAX;
    algo_switch->offered = 0;
    algo_switch->summed = 0;
    memset(algo_switch->added, 0, members * sizeof *algo_switch->added);
}

bool wn_algo_switch_may_offer(const wn_algo_switch_t *algo_switch, unsigned position, size_t chunk)
{
    return chunk < algo_switch->end &&
           algo_switch->offered < LEAD_MIN + 2 * algo_switch->added[position];
}

bool wn_algo_switch_offer(wn_algo_switch_t *algo_switch, size_t size, uint64_t covered)
{
    algo_switch->offered += size;
    covered += (algo_switch->members - 1) * algo_switch->unevenness;
    /* A group of two may switch only if it has aggregators, which cost dense data no more bytes. */
    return algo_switch->members == 2 ? 16 * algo_switch->offered <= 15 * covered
                                     : (algo_switch->members - 1) * algo_switch->offered <= covered;
}

void wn_algo_switch_update(wn_algo_switch_t *algo_switch, size_t chunk, const wn_packed_t *operands,
                           size_t sum_size)
{
    uint64_t members = algo_switch->members;
    uint64_t busiest = 0;
    uint64_t total = 0;

    wn_assert(members >= 2, "a group has %u members", algo_switch->members);
    algo_switch->summed += sum_size;
    for (unsigned i = 0; i < members; i++) {
        algo_switch->added[i] += operands[i].size;
        busiest = WN_MAX(busiest, algo_switch->added[i]);
        total += algo_switch->added[i];
    }
    busiest = WN_MAX(busiest - WN_MIN(busiest, algo_switch->unevenness), total / members);
    if ((members - 1) * busiest > algo_switch->summed + members * members * ALLOWANCE) {
        wn_algo_switch_end_at(algo_switch, chunk + 1);
    }
}
