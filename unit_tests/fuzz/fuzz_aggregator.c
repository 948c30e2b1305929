/* Any bytes as a lane request, and then any messages to an aggregator on its plan. It must come to
 * rest after each, hold no more than its credits and routes allow, send only what is well formed,
 * and let go of everything.
 *
 *   the lane request's size (2 bytes), and the lane request
 *   for each message: its sender (2), flags (1), its header's size (1), the header,
 *                     and perhaps a packet's size (2) and the packet */
#include "agg/client/lane_request.h"
#include "agg/daemon/aggregator.h"
#include "net/mux/address.h"
#include "unit_tests/agg/support/network.h"
#include "unit_tests/fuzz/fuzz.h"

#include <stdlib.h>

enum { FLAG_PACKET = 1, FLAG_HELD = 2, ROUNDS_MAX = 1000 };

enum { SEED_RANKS = 4, SEED_SEATS = 2, SEED_CHUNKS = 4 };

typedef struct {
    wn_aggregator_t aggregator;
    sim_network_t *network; /* the ranks, a stranger, and the aggregator */
    int own;
} rig_t;

static void put_message(FILE *seed, int rank, wn_header_t header, const wn_packet_t *packet)
{
    header.type = WN_TYPE_FLOAT32;
    header.shape = (size_t)SEED_CHUNKS * WN_WIRE_CHUNK_MIN / sizeof(float);
    header.credits = WN_CREDITS_MAX;
    fuzz_put(seed, rank, 2);
    fuzz_put(seed, packet != NULL ? FLAG_PACKET : 0, 1);
    fuzz_put(seed, wn_wire_header_size(&header), 1);
    fwrite(&header, wn_wire_header_size(&header), 1, seed);
    if (packet != NULL) {
        fuzz_put(seed, packet->size, 2);
        fwrite(packet->data, packet->size, 1, seed);
    }
}

/* One word in each of the first aggregator's chunks, from the rank that speaks for @position. */
static void put_inputs(FILE *seed, const wn_owner_map_t *map, int position, uint32_t sequence)
{
    static const uint32_t body[] = {1, 0, 1, 0x3f800000};
    const wn_packed_t packed = {.size = sizeof body, .packing = WN_PACKING_WORDS, .pages = 1};
    int top = map->plan->levels - 1;

    for (size_t chunk = 0; chunk < SEED_CHUNKS; chunk++) {
        uint8_t data[2 * WN_LINE_BYTES];
        wn_packet_t packet = {.data = data};

        if (wn_owner_map_parent(map, top, 0, chunk) == map->plan->level[top].widest) {
            memcpy(wn_wire_append(&packet, chunk, &packed), body, sizeof body);
            put_message(seed, wn_owner_map_leader(map, top, 0, position, chunk),
                        (wn_header_t){.kind = WN_FLOW_UP, .sequence = sequence}, &packet);
        }
    }
}

/* Two whole calls, with one member's data ahead of the announcement. */
static void write_seed(const wn_plan_t *plan)
{
    uint8_t lane_request[256] = {0};
    size_t size =
        wn_lane_request_addresses_offset(plan) + plan->ranks * sizeof(wn_channel_address_t);
    wn_header_t announcement = {.kind = WN_KIND_ANNOUNCEMENT,
                                .announcement = {0, WN_AGG_SHARE_DENSE, SEED_SEATS}};
    FILE *seed = fuzz_seed();
    wn_owner_map_t map;

    wn_lane_request_write(lane_request, plan, 0, sizeof(wn_channel_address_t));
    fuzz_put(seed, size, 2);
    fwrite(lane_request, size, 1, seed);
    fuzz_require(wn_owner_map_init(&map, plan, plan->classes[plan->class_count - 1].weights) ==
                 WN_OK);
    wn_owner_map_add_aggregators(&map, SEED_SEATS, WN_AGG_SHARE_DENSE);
    for (announcement.sequence = 1; announcement.sequence <= 2; announcement.sequence++) {
        put_inputs(seed, &map, 0, announcement.sequence);
        put_message(seed, 0, announcement, NULL);
        for (int position = 1; position < plan->level[plan->levels - 1].widest; position++) {
            put_inputs(seed, &map, position, announcement.sequence);
        }
        put_message(seed, 1, (wn_header_t){.kind = WN_KIND_PING, .consumed = {0, 0, 1}}, NULL);
    }
    wn_owner_map_cleanup(&map);
    fclose(seed);
}

void fuzz_write_seeds(void)
{
    static const int hosts[][SEED_RANKS] = {{0, 1, 2, 3}, {0, 0, 1, 1}, {0, 1, 1, 2}};
    static const uint8_t weights[SEED_RANKS] = {1, 0, 2, 3};

    for (size_t i = 0; i < WN_COUNT_OF(hosts); i++) {
        wn_plan_t plan;

        fuzz_require(wn_plan_init(&plan, SEED_RANKS, hosts[i], WN_PLAN_RADIX) == WN_OK);
        write_seed(&plan);
        fuzz_require(wn_plan_add_class(&plan, SIZE_MAX, WN_WIRE_CHUNK_MIN, weights) == WN_OK);
        write_seed(&plan);
        wn_plan_cleanup(&plan);
    }
}

static void rig_inspect(void *context, wn_message_t *message)
{
    const rig_t *rig = context;
    wn_header_t header;
    wn_packed_t packed;
    size_t chunk;

    if (message->source != rig->own) {
        return;
    }
    fuzz_require(wn_wire_read_header(message, &header));
    for (size_t offset = 0; message->packet != NULL && offset < message->packet->size;) {
        fuzz_require(wn_wire_read_record(message->packet, &offset, &chunk, &packed));
        fuzz_require(rig->aggregator.codec->check(&packed, WN_CHUNK_LINES) ||
                     packed.packing == WN_PACKING_RAW);
    }
}

/* Gives the message's flags. */
static unsigned rig_send(rig_t *rig, fuzz_input_t *input)
{
    wn_channel_t *channel =
        sim_network_channel(rig->network, (int)(fuzz_number(input, 2) % rig->own));
    unsigned flags = fuzz_number(input, 1);
    size_t size = fuzz_number(input, 1) % (WN_HEADER_MAX + 1);
    uint8_t header[WN_HEADER_MAX];
    wn_packet_t *packet = NULL;

    fuzz_read(input, header, size);
    if (flags & FLAG_PACKET) {
        packet = channel->ops->allocate(channel);
        packet->size = fuzz_number(input, 2) % (WN_PACKET_MAX + 1);
        fuzz_read(input, packet->data, packet->size);
    }
    fuzz_require(channel->ops->send(channel, rig->own, header, size, packet) == WN_OK);
    wn_packet_release(packet);
    channel->ops->progress(channel);
    return flags;
}

static wn_status_t rig_settle(rig_t *rig, bool may_add)
{
    const wn_schedule_t *schedule = &rig->aggregator.schedule;
    uint64_t events = UINT64_MAX;
    wn_status_t status = WN_OK;

    for (unsigned round = 0; status == WN_OK && events != wn_aggregator_events(&rig->aggregator);
         round++) {
        fuzz_require(round < ROUNDS_MAX);
        events = wn_aggregator_events(&rig->aggregator);
        status = wn_aggregator_progress(&rig->aggregator, may_add);
    }
    fuzz_require(status != WN_OK ||
                 sim_network_traffic(rig->network, rig->own)->packets <=
                     (size_t)schedule->ranks * WN_CREDITS_MAX + schedule->fanout_count);
    return status;
}

static void serve(wn_lane_request_t *lane_request, fuzz_input_t *input)
{
    rig_t rig = {.own = lane_request->plan.ranks + 1};

    rig.network = sim_network_create(rig.own + 1, 0);
    sim_network_hurry(rig.network, true);
    sim_network_tamper(rig.network, rig_inspect, &rig);

    wn_status_t status =
        wn_aggregator_init(&rig.aggregator, &lane_request->plan, lane_request->sequence,
                           wn_codec_at(0), sim_network_channel(rig.network, rig.own));
    while (status == WN_OK && input->left > 0) {
        status = rig_settle(&rig, !(rig_send(&rig, input) & FLAG_HELD));
    }
    wn_aggregator_cleanup(&rig.aggregator);
    fuzz_require(sim_network_destroy(rig.network) == 0);
}

void fuzz_try(fuzz_input_t input)
{
    size_t size = fuzz_number(&input, 2);
    uint8_t *bytes = fuzz_take(&input, size);
    wn_lane_request_t lane_request;
    wn_cause_t cause;
    wn_address_t address;

    if (wn_lane_request_read(&lane_request, bytes, size, &cause) == WN_OK) {
        for (int rank = 0; rank < lane_request.plan.ranks; rank++) {
            const uint8_t *start = lane_request.addresses + rank * lane_request.address_size;

            fuzz_require(!wn_address_read(&address, start, lane_request.address_size) ||
                         (size_t)address.mux.driver_size + address.mux.pool_size <=
                             (size_t)(bytes + size - address.driver));
        }
        serve(&lane_request, &input);
        wn_plan_cleanup(&lane_request.plan);
    }
    free(bytes);
}
