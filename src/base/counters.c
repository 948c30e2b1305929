#include "base/counters.h"

atomic_uint_least64_t wn_counters[WN_COUNTER_COUNT];

uint64_t wn_counters_calls_passed(void)
{
    uint64_t calls = 0;

    for (wn_counter_t reason = 0; reason < WN_PASSED_COUNT; reason++) {
        calls += wn_counter_read(reason);
    }
    return calls;
}
