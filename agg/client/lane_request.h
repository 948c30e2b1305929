/* A lane request is what a communicator asks of an aggregator: its plan, and how to reach its
 * ranks.
 *
 *   wn_lane_request_head_t
 *   for each level, a uint16_t for each of its members: its group
 *   if there are weights, a byte for each rank
 *   for each rank, card_size bytes: a wn_card_t, then the address of its net
 *
 * The aggregator's reply is its own card. */
#ifndef WN_AGG_CLIENT_LANE_REQUEST_H
#define WN_AGG_CLIENT_LANE_REQUEST_H

#include "agg/topo/plan.h"
#include "base/log.h"

#include <assert.h>

enum { WN_LANE_REQUEST_RANKS_MAX = 1024, WN_CARD_MAX = 4096 };

typedef struct {
    uint16_t version; /* of the wire format */
    uint16_t ranks;
    uint16_t chunk_max;
    uint16_t card_size;
    uint32_t sequence; /* of the communicator's latest call */
    uint8_t levels;
    uint8_t has_weights;
    uint16_t reserved; /* zero */
} wn_lane_request_head_t;

typedef struct {
    uint64_t channel_id;
    uint64_t address_size;
} wn_card_t;

static_assert(sizeof(wn_lane_request_head_t) == 16 && sizeof(wn_card_t) == 16, "wire layout");

typedef struct {
    wn_plan_t plan;
    uint32_t sequence;
    size_t card_size;
    const uint8_t *cards; /* in the bytes that were read */
} wn_lane_request_t;

/* Where the cards start. */
size_t wn_lane_request_cards_offset(const wn_plan_t *plan);

/* Writes all that comes before the cards. */
void wn_lane_request_write(void *bytes, const wn_plan_t *plan, uint32_t sequence, size_t card_size);

/* Checks all but the cards. The caller cleans up the plan. */
wn_status_t wn_lane_request_read(wn_lane_request_t *lane_request, const void *bytes, size_t size,
                                 wn_cause_t *cause);

/* Gives the address that follows the card in the @size bytes at @bytes, or NULL if it overruns. */
const void *wn_card_read(wn_card_t *card, const void *bytes, size_t size);

#endif
