#include "agg/mem/recipients.h"

#include <inttypes.h>
#include <stdio.h>

/* The largest prime that fits in a shape's detail. */
enum { DETAIL_MODULUS = 262139 };

static size_t block_end(const wn_recipients_t *recipients, size_t bytes, int rank)
{
    return recipients->ends != NULL ? recipients->ends[rank]
                                    : bytes / recipients->ranks * (rank + 1);
}

wn_range_t wn_recipients_block(const wn_recipients_t *recipients, size_t bytes, int rank)
{
    if (recipients->collective == WN_REDUCE_SCATTER) {
        return (wn_range_t){rank > 0 ? block_end(recipients, bytes, rank - 1) : 0,
                            block_end(recipients, bytes, rank)};
    }
    return (wn_range_t){
        0, recipients->collective == WN_ALLREDUCE || rank == recipients->root ? bytes : 0};
}

/* Returns the rank whose block holds the byte at @offset. */
static int block_find(const wn_recipients_t *recipients, size_t bytes, size_t offset)
{
    int low = 0;
    int high = recipients->ranks - 1;

    while (low < high) {
        int middle = low + (high - low) / 2;

        if (block_end(recipients, bytes, middle) > offset) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

wn_range_t wn_recipients_find(const wn_recipients_t *recipients, size_t bytes, wn_range_t part)
{
    if (recipients->collective == WN_REDUCE) {
        return (wn_range_t){recipients->root, recipients->root + 1};
    }
    return (wn_range_t){block_find(recipients, bytes, part.start),
                        block_find(recipients, bytes, part.end - 1) + 1};
}

uint64_t wn_recipients_shape(const wn_recipients_t *recipients, size_t count, size_t bytes)
{
    uint64_t detail = recipients->collective == WN_REDUCE ? recipients->root % DETAIL_MODULUS : 0;

    for (int rank = 0; recipients->collective == WN_REDUCE_SCATTER && rank < recipients->ranks;
         rank++) {
        detail = (detail * 40503 + block_end(recipients, bytes, rank)) % DETAIL_MODULUS;
    }
    return count | detail << WN_SHAPE_DETAIL_SHIFT |
           (uint64_t)recipients->collective << WN_SHAPE_COLLECTIVE_SHIFT;
}

wn_shape_text_t wn_shape_text(uint64_t shape, const char *what)
{
    wn_collective_t collective = wn_shape_collective(shape);
    wn_shape_text_t result;
    int length =
        snprintf(result.text, sizeof result.text, "%" PRIu64 " %.20s", wn_shape_count(shape), what);

    if (collective != WN_ALLREDUCE) {
        snprintf(result.text + length, sizeof result.text - length, " in a %s %u",
                 collective == WN_REDUCE ? "reduce to root"
                                         : "reduce-scatter with blocks of checksum",
                 wn_shape_detail(shape));
    }
    return result;
}
