#include "unit_tests/agg/support/part.h"

#include "unit_tests/agg/support/support.h"

#include <string.h>

enum { JUNK = 0xa5, LOWER_FENCE = 128 };

#ifdef __SANITIZE_ADDRESS__
enum { UPPER_FENCE = 0 };
#else
enum { UPPER_FENCE = LOWER_FENCE };
#endif

static bool is_junk(const uint8_t *bytes, size_t size)
{
    return size == 0 || (bytes[0] == JUNK && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static uint8_t *buffer_create(const testbed_part_t *part)
{
    size_t size = part->lead + part->size + UPPER_FENCE;

    return (uint8_t *)memset(sim_zeros(size, 1), JUNK, size) + part->lead;
}

static bool buffer_is_fenced(const testbed_part_t *part, const uint8_t *buffer)
{
    return is_junk(buffer - part->lead, part->lead) && is_junk(buffer + part->size, UPPER_FENCE);
}

void testbed_part_init(testbed_part_t *part, wn_call_t *call, testbed_input_t input,
                       bool is_in_place, size_t skew)
{
    part->size = call->count * wn_type_size(call->type);
    part->lead = LOWER_FENCE + skew;
    part->input = sim_zeros(part->size, 1);
    testbed_input_fill(part->input, call, input);
    call->source = part->source = memcpy(buffer_create(part), part->input, part->size);
    call->target = part->target = is_in_place ? part->source : buffer_create(part);
}

void testbed_part_cleanup(testbed_part_t *part)
{
    if (part->source != part->target) {
        free(part->source - part->lead);
    }
    free(part->target - part->lead);
    free(part->input);
}

bool testbed_part_is_unharmed(const testbed_part_t *part)
{
    return buffer_is_fenced(part, part->source) && buffer_is_fenced(part, part->target) &&
           (part->source == part->target || memcmp(part->source, part->input, part->size) == 0);
}

bool testbed_part_is_untouched(const testbed_part_t *part, const uint8_t *target, size_t start,
                               size_t size)
{
    return part->source == part->target ? memcmp(target + start, part->input + start, size) == 0
                                        : is_junk(target + start, size);
}
