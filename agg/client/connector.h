/* A connector is a team's way to reach aggregators. The real one talks to winnow-aggd (see
 * daemon_connector.h), and the simulator has its own. No operation blocks. */
#ifndef WN_AGG_CLIENT_CONNECTOR_H
#define WN_AGG_CLIENT_CONNECTOR_H

#include "agg/client/lane_request.h"
#include "agg/proto/wire.h"

/* The lanes that aggregators have granted to a team. A lane is one team's share of an aggregator,
 * and has nothing to do with UCX's lanes. */
typedef struct {
    uint64_t count;
    struct {
        uint32_t index; /* of the aggregator, among those that are named */
        uint32_t address_size;
        uint8_t address[WN_LANE_ADDRESS_MAX];
    } lane[WN_AGGREGATORS_MAX];
} wn_grants_t;

typedef struct wn_connector wn_connector_t;

typedef struct {
    /* On every rank: looks for the connections of another team of the same @group of ranks, and
     * returns whether open() can share them. */
    bool (*find)(wn_connector_t *connector, uint64_t group);

    /* On every rank: opens the channel that the aggregators will connect to. It is on what find()
     * has found only if @shares, which all ranks must agree on. */
    wn_status_t (*open)(wn_connector_t *connector, bool shares, wn_channel_t **channel_p,
                        wn_cause_t *cause);

    /* On rank 0: sends the lane request to each aggregator whose bit is not in @skipped, and lists
     * those that grant it in the zeroed @grants. A refusal is logged, and is no error. */
    wn_status_t (*request)(wn_connector_t *connector, const void *request, size_t size,
                           uint32_t skipped, wn_grants_t *grants, wn_cause_t *cause);

    /* On every rank: connects to those lanes, which the channel numbers from @first_rank. */
    wn_status_t (*connect)(wn_connector_t *connector, const wn_grants_t *grants, int first_rank,
                           wn_cause_t *cause);

    /* At any time: gives up the lanes and closes the channel, if there are any. @is_lost ends
     * the connections too, so that the teams that share them do not each wait to find that out. */
    void (*close)(wn_connector_t *connector, bool is_lost);
} wn_connector_ops_t;

struct wn_connector {
    const wn_connector_ops_t *ops;
    size_t named; /* aggregators that the user has asked for */
};

#endif
