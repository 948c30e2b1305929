/* Any bytes as a charter, and then any messages to an aggregator on its plan. It must come to rest
 * after each, hold no more than its credits and routes allow, send only what is well formed, and
 * let go of everything.
 *
 *   the charter's size (2 bytes), and the charter
 *   for each message: its sender (2), flags (1), its header's size (1), the header,
 *                     and perhaps a packet's size (2) and the packet */
#include "agg/aggregator.h"
#include "agg/charter.h"
#include "unit_tests/agg/network.h"
#include "unit_tests/fuzz/fuzz.h"

#include <stdlib.h>

enum { FLAG_PACKET = 1, FLAG_HELD = 2, ROUNDS_MAX = 1000 };

enum { SEED_RANKS = 4, SEED_SEATS = 2, SEED_SPANS = 4 };

typedef struct {
    wn_aggregator_t aggregator;
    sim_network_t *network; /* the ranks, a stranger, and the aggregator */
    int own;
} rig_t;

static void put_message(FILE *seed, int rank, wn_header_t header, const wn_packet_t *packet)
{
    header.type = WN_TYPE_FLOAT32;
    header.count = (size_t)SEED_SPANS * WN_WIRE_SPAN_MIN / sizeof(float);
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

/* One word in each of the first seat's spans, from the rank that speaks for @position. */
static void put_inputs(FILE *seed, const wn_deal_t *deal, int position, uint32_t sequence)
{
    static const uint32_t body[] = {1, 0, 1, 0x3f800000};
    const wn_piece_t piece = {.size = sizeof body, .packing = WN_PACKING_WORDS, .pages = 1};
    int top = deal->plan->levels - 1;

    for (size_t span = 0; span < SEED_SPANS; span++) {
        uint8_t data[2 * WN_LINE_BYTES];
        wn_packet_t packet = {.data = data};

        if (wn_deal_parent(deal, top, 0, span) == deal->plan->level[top].widest) {
            memcpy(wn_wire_append(&packet, span, &piece), body, sizeof body);
            put_message(seed, wn_deal_speaker(deal, top, 0, position, span),
                        (wn_header_t){.kind = WN_FLOW_UP, .sequence = sequence}, &packet);
        }
    }
}

/* Two whole calls, with one member's data ahead of the briefing. */
static void write_seed(const wn_plan_t *plan)
{
    uint8_t charter[256] = {0};
    size_t size = wn_charter_cards_offset(plan) + plan->ranks * sizeof(wn_card_t);
    wn_header_t briefing = {.kind = WN_KIND_BRIEFING, .briefing = {0, WN_AID_DENSE, SEED_SEATS}};
    FILE *seed = fuzz_seed();
    wn_deal_t deal;

    wn_charter_write(charter, plan, 0, sizeof(wn_card_t));
    fuzz_put(seed, size, 2);
    fwrite(charter, size, 1, seed);
    fuzz_require(wn_deal_init(&deal, plan, plan->classes[plan->class_count - 1].weights) == WN_OK);
    wn_deal_aid(&deal, SEED_SEATS, WN_AID_DENSE);
    for (briefing.sequence = 1; briefing.sequence <= 2; briefing.sequence++) {
        put_inputs(seed, &deal, 0, briefing.sequence);
        put_message(seed, 0, briefing, NULL);
        for (int position = 1; position < plan->level[plan->levels - 1].widest; position++) {
            put_inputs(seed, &deal, position, briefing.sequence);
        }
        put_message(seed, 1, (wn_header_t){.kind = WN_KIND_PING, .consumed = {0, 0, 1}}, NULL);
    }
    wn_deal_cleanup(&deal);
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
        fuzz_require(wn_plan_add_class(&plan, SIZE_MAX, WN_WIRE_SPAN_MIN, weights) == WN_OK);
        write_seed(&plan);
        wn_plan_cleanup(&plan);
    }
}

static void rig_inspect(void *context, wn_message_t *message)
{
    const rig_t *rig = context;
    wn_header_t header;
    wn_piece_t piece;
    size_t span;

    if (message->source != rig->own) {
        return;
    }
    fuzz_require(wn_wire_read_header(message, &header));
    for (size_t offset = 0; message->packet != NULL && offset < message->packet->size;) {
        fuzz_require(wn_wire_read_record(message->packet, &offset, &span, &piece));
        fuzz_require(rig->aggregator.codec->check(&piece, WN_SPAN_LINES) ||
                     piece.packing == WN_PACKING_RAW);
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
    wn_status_t status = WN_IN_PROGRESS;

    for (unsigned round = 0; status == WN_IN_PROGRESS; round++) {
        fuzz_require(round < ROUNDS_MAX);
        status = wn_aggregator_progress(&rig->aggregator, may_add);
    }
    fuzz_require(status != WN_OK ||
                 sim_network_traffic(rig->network, rig->own)->packets <=
                     (size_t)schedule->ranks * WN_CREDITS_MAX + schedule->fanout_count);
    return status;
}

static void serve(wn_charter_t *charter, fuzz_input_t *input)
{
    rig_t rig = {.own = charter->plan.ranks + 1};

    rig.network = sim_network_create(rig.own + 1, 0);
    sim_network_hurry(rig.network, true);
    sim_network_tamper(rig.network, rig_inspect, &rig);

    wn_status_t status =
        wn_aggregator_init(&rig.aggregator, &charter->plan, charter->sequence, wn_codec_at(0),
                           sim_network_channel(rig.network, rig.own));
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
    wn_charter_t charter;
    wn_cause_t cause;
    wn_card_t card;

    if (wn_charter_read(&charter, bytes, size, &cause) == WN_OK) {
        for (int rank = 0; rank < charter.plan.ranks; rank++) {
            const uint8_t *start = charter.cards + rank * charter.card_size;
            const uint8_t *address = wn_card_read(&card, start, charter.card_size);

            fuzz_require(address == NULL || card.address_size <= (size_t)(bytes + size - address));
        }
        serve(&charter, &input);
        wn_plan_cleanup(&charter.plan);
    }
    free(bytes);
}
