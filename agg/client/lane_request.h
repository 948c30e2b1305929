/* A lane request is what a team sends to an aggregator: its plan, and how to reach its ranks.
 *
 *   wn_lane_request_head_t
 *   for each level, a uint16_t for each of its members: its group
 *   if there are weights, a byte for each rank
 *   for each rank, address_size bytes: the address of its channel, and padding
 *
 * The aggregator's reply is the address of its own channel. */
#ifndef WN_AGG_CLIENT_LANE_REQUEST_H
#define WN_AGG_CLIENT_LANE_REQUEST_H

#include "agg/topo/plan.h"
#include "base/log.h"

#include <assert.h>

enum { WN_LANE_REQUEST_RANKS_MAX = 1024, WN_LANE_ADDRESS_MAX = 4096 };

typedef struct {
    uint16_t version; /* of the wire format */
    uint16_t ranks;
    uint16_t chunk_max;
    uint16_t address_size;
    uint32_t sequence; /* of the team's latest round */
    uint8_t levels;
    uint8_t has_weights;
    uint16_t reserved; /* zero */
} wn_lane_request_head_t;

static_assert(sizeof(wn_lane_request_head_t) == 16, "wire layout");

typedef struct {
    wn_plan_t plan;
    uint32_t sequence;
    size_t address_size;
    const uint8_t *addresses; /* in the bytes that were read */
} wn_lane_request_t;

/* Returns the offset at which the addresses start. */
size_t wn_lane_request_addresses_offset(const wn_plan_t *plan);

/* Writes all that comes before the addresses. */
void wn_lane_request_write(void *bytes, const wn_plan_t *plan, uint32_t sequence,
                           size_t address_size);

/* Checks all but the addresses. The caller cleans up the plan. */
wn_status_t wn_lane_request_read(wn_lane_request_t *parsed, const void *bytes, size_t size,
                                 wn_cause_t *cause);

#endif
