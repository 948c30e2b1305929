#include "sparsify/select.h"

#include "base/util.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

/* The cut between selected keys and the rest. A key is selected if its bits under @mask exceed
 * @prefix, or if it is among the first @ties keys whose bits equal @prefix. */
typedef struct {
    uint64_t mask;
    uint64_t prefix;
    size_t ties;
} cut_t;

/* Extends the cut by the digit at @shift. Returns the number of keys that match the new prefix. */
static size_t refine(cut_t *cut, const uint64_t *keys, size_t count, int shift)
{
    size_t histogram[DIGITS] = {0};
    uint64_t digit = DIGITS - 1;

    for (size_t i = 0; i < count; i++) {
        if ((keys[i] & cut->mask) == cut->prefix) {
            histogram[(keys[i] >> shift) % DIGITS]++;
        }
    }
    while (digit > 0 && histogram[digit] < cut->ties) {
        cut->ties -= histogram[digit--];
    }
    cut->mask |= (uint64_t)(DIGITS - 1) << shift;
    cut->prefix |= digit << shift;
    return histogram[digit];
}

void wn_select_largest(const uint64_t *keys, size_t count, size_t k, uint64_t *marks)
{
    cut_t cut = {.ties = WN_MIN(k, count)};
    size_t equals = count;

    for (int shift = 64 - DIGIT_BITS; shift >= 0 && cut.ties > 0 && cut.ties < equals;
         shift -= DIGIT_BITS) {
        equals = refine(&cut, keys, count, shift);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t prefix = keys[i] & cut.mask;

        if (prefix > cut.prefix) {
            marks[i] = UINT64_MAX;
        } else if (prefix == cut.prefix && cut.ties > 0) {
            marks[i] = UINT64_MAX;
            cut.ties--;
        }
    }
}
