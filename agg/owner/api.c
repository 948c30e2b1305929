#include "agg/owner/api.h"

#include "base/util.h"

static_assert((int)WINNOW_INT8 == WN_TYPE_INT8 && (int)WINNOW_INT16 == WN_TYPE_INT16 &&
                  (int)WINNOW_INT32 == WN_TYPE_INT32 && (int)WINNOW_INT64 == WN_TYPE_INT64 &&
                  (int)WINNOW_FLOAT32 == WN_TYPE_FLOAT32 &&
                  (int)WINNOW_FLOAT64 == WN_TYPE_FLOAT64 &&
                  (int)WINNOW_FLOAT16 == WN_TYPE_FLOAT16 &&
                  (int)WINNOW_BFLOAT16 == WN_TYPE_BFLOAT16,
              "the API's types are the codec's");

const char *wn_api_check_input(winnow_type_t type, size_t count, const winnow_blocks_t *blocks)
{
    if ((unsigned)type >= WN_TYPE_COUNT) {
        return "the type is no winnow_type_t";
    }
    if (count > WN_COUNT_MAX) {
        return "the count is over 2^42";
    }
    if (blocks != NULL &&
        (blocks->bitmap == NULL || blocks->block_size == 0 || blocks->block_size > WN_COUNT_MAX)) {
        return "blocks needs a bitmap, and a block_size of 1 to 2^42";
    }
    return NULL;
}

uint64_t wn_api_counter(winnow_counter_t counter)
{
    static const wn_counter_t counters[] = {
        [WINNOW_CALLS_OFFLOADED] = WN_CALLS_OFFLOADED,   [WINNOW_BYTES_REDUCED] = WN_BYTES_REDUCED,
        [WINNOW_BYTES_NONZERO] = WN_BYTES_LIVE,          [WINNOW_BYTES_SENT] = WN_BYTES_SENT,
        [WINNOW_BYTES_DENSE_RING] = WN_BYTES_DENSE_RING, [WINNOW_NANOSECONDS] = WN_NANOSECONDS,
    };

    if (counter == WINNOW_CALLS_PASSED) {
        return wn_counters_calls_passed();
    }
    return (size_t)counter < WN_COUNT_OF(counters) ? wn_counter_read(counters[counter]) : 0;
}
