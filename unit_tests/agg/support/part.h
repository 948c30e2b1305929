/* One rank's buffers for one call of a testbed. They lie between fences, which show a stray write;
 * under AddressSanitizer, which shows reads too, the upper fence is left to it. */
#ifndef WN_UNIT_AGG_SUPPORT_PART_H
#define WN_UNIT_AGG_SUPPORT_PART_H

#include "unit_tests/agg/support/input.h"

typedef struct {
    size_t size;
    size_t lead;    /* of the lower fence, which sets the alignment */
    uint8_t *input; /* a copy, which Winnow never sees */
    uint8_t *source;
    uint8_t *target; /* the source, when in place */
} testbed_part_t;

/* Makes buffers for the count and type of @call, @skew bytes off alignment, and points it there. */
void testbed_part_init(testbed_part_t *part, wn_call_t *call, testbed_input_t input,
                       bool is_in_place, size_t skew);
void testbed_part_cleanup(testbed_part_t *part);

/* Whether the fences stand, and the source is as it was unless it is the target. */
bool testbed_part_is_unharmed(const testbed_part_t *part);

/* Whether @size bytes of the @target or of a copy of it, from @start, are as they were before the
 * call. */
bool testbed_part_is_untouched(const testbed_part_t *part, const uint8_t *target, size_t start,
                               size_t size);

#endif
