/* The types of winnow_types.h, in the core's terms, for both C APIs. */
#ifndef WN_AGG_OWNER_API_H
#define WN_AGG_OWNER_API_H

#include "agg/mem/call.h"
#include "base/counters.h"
#include "include/winnow_types.h"

/* Returns what is wrong with a sum's input, or NULL. It checks the arguments in their order. */
const char *wn_api_check_input(winnow_type_t type, size_t count, const winnow_blocks_t *blocks);

static inline wn_hint_t wn_api_hint(const winnow_blocks_t *blocks, wn_type_t type)
{
    return blocks != NULL ? (wn_hint_t){blocks->bitmap, blocks->block_size * wn_type_size(type)}
                          : (wn_hint_t){0};
}

uint64_t wn_api_counter(winnow_counter_t counter);

#endif
