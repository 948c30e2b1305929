#include "unit_tests/agg/sim/coverage.h"

#include <inttypes.h>

enum { MANY_CHUNKS = 8 };

static const struct {
    const char *name;
    coverage_outcome_t usual;
} troubles[COVERAGE_TROUBLE_COUNT] = {
    [FAULT_NONE] = {"no failure", COVERAGE_ALL_SUCCEED},
    [FAULT_PACKET] = {"a packet is refused", COVERAGE_NONE_SUCCEED},
    [FAULT_PACKETS] = {"packets run out", COVERAGE_NONE_SUCCEED},
    [FAULT_MALLOC] = {"a malloc fails", COVERAGE_NONE_SUCCEED},
    [FAULT_SEND] = {"a send fails", COVERAGE_NONE_SUCCEED},
    [FAULT_CUT] = {"a rank's network fails", COVERAGE_NONE_SUCCEED},
    [FAULT_TIMEOUT] = {"a rank times out", COVERAGE_NONE_SUCCEED},
    [FAULT_DEVICE] = {"a rank's GPU fails", COVERAGE_NONE_SUCCEED},
    [FAULT_AGG_DIES] = {"an aggregator dies", COVERAGE_RECOVERED},
    [FAULT_AGG_FALLS_SILENT] = {"an aggregator falls silent", COVERAGE_RECOVERED},
    [FAULT_AGG_PACKET] = {"an aggregator lacks a packet", COVERAGE_RECOVERED},
    [FAULT_AGG_SEND] = {"an aggregator's link fails", COVERAGE_RECOVERED},
    [COVERAGE_OTHER_COUNT] = {"counts differ", COVERAGE_NONE_SUCCEED},
    [COVERAGE_OTHER_TYPE] = {"types differ", COVERAGE_NONE_SUCCEED},
    [COVERAGE_OTHER_RECIPIENTS] = {"roots or collectives differ", COVERAGE_NONE_SUCCEED},
    [COVERAGE_DECLINES] = {"a rank cannot take part", COVERAGE_NONE_SUCCEED},
    [COVERAGE_AFTERMATH] = {"after a lasting error", COVERAGE_NONE_SUCCEED},
};

static const char *const ways[COVERAGE_WAY_COUNT] = {
    [COVERAGE_EMPTY] = "collectives of no elements",
    [COVERAGE_MANY_CHUNKS] = "collectives of 8 chunks or more",
    [COVERAGE_BEYOND_WINDOW] = "collectives beyond the window",
    [COVERAGE_IN_PLACE] = "collectives in place on some rank",
    [COVERAGE_HINTED] = "collectives with a hint",
    [COVERAGE_COMPRESSED] = "collectives with lossless packing",
    [COVERAGE_DEFERRED] = "collectives that all ranks deferred",
    [COVERAGE_AGGREGATED] = "collectives on aggregators' routes",
    [COVERAGE_REDUCE] = "reduces",
    [COVERAGE_REDUCE_SCATTER] = "reduce-scatters",
    [COVERAGE_EXCHANGES] = "packets of a direct exchange",
    [COVERAGE_CREDITS] = "messages of credits alone",
    [COVERAGE_PINGS] = "pings",
    [COVERAGE_NO_CREDIT] = "series of calls that ran out of credit",
    [COVERAGE_SLEEPS] = "pauses that held up all ranks",
};

unsigned coverage_trouble_of(const testbed_call_t *call)
{
    return call->dissent == TESTBED_AGREE
               ? FAULT_NONE
               : COVERAGE_OTHER_COUNT + call->dissent - TESTBED_OTHER_COUNT;
}

const char *coverage_name(unsigned trouble)
{
    return troubles[trouble].name;
}

static coverage_outcome_t outcome_of(const sim_call_t *parts, int ranks)
{
    int successes = 0;

    for (int rank = 0; rank < ranks; rank++) {
        successes += parts[rank].status == WN_OK;
    }
    if (parts->outcome.lost_aggregator) {
        return COVERAGE_RECOVERED;
    }
    if (successes == 0) {
        return COVERAGE_NONE_SUCCEED;
    }
    return successes == ranks ? COVERAGE_ALL_SUCCEED : COVERAGE_SOME_SUCCEED;
}

/* A bit for each way. Those of a failed part would say little. */
static unsigned ways_of(const sim_call_t *part)
{
    const wn_outcome_t *outcome = &part->outcome;

    if (part->status != WN_OK) {
        return 0;
    }
    return (part->args.call.count == 0) << COVERAGE_EMPTY |
           (outcome->finished.base >= MANY_CHUNKS) << COVERAGE_MANY_CHUNKS |
           (outcome->finished.base > WN_RING_SLOTS) << COVERAGE_BEYOND_WINDOW |
           (part->args.call.source == part->args.call.target) << COVERAGE_IN_PLACE |
           (part->args.call.hint.bitmap != NULL) << COVERAGE_HINTED |
           (outcome->saved_bytes > 0) << COVERAGE_COMPRESSED |
           outcome->is_deferred << COVERAGE_DEFERRED |
           outcome->used_aggregators << COVERAGE_AGGREGATED |
           (part->args.call.recipients.collective == WN_REDUCE) << COVERAGE_REDUCE |
           (part->args.call.recipients.collective == WN_REDUCE_SCATTER) << COVERAGE_REDUCE_SCATTER;
}

void coverage_enter(coverage_t *coverage, const testbed_t *testbed, size_t call, unsigned trouble)
{
    const sim_call_t *parts = &testbed->parts[call * testbed->shape.ranks];
    unsigned taken = 0;

    coverage->collectives++;
    coverage->by_trouble[trouble][outcome_of(parts, testbed->shape.ranks)]++;
    for (int rank = 0; rank < testbed->shape.ranks; rank++) {
        taken |= ways_of(&parts[rank]);
    }
    for (unsigned way = 0; way < COVERAGE_WAY_COUNT; way++) {
        coverage->by_way[way] += taken >> way & 1;
    }
}

void coverage_see_message(void *coverage, wn_message_t *message)
{
    uint64_t *by_way = ((coverage_t *)coverage)->by_way;
    uint8_t kind = message->header[offsetof(wn_header_t, kind)];

    by_way[COVERAGE_EXCHANGES] += kind == WN_FLOW_ACROSS;
    by_way[COVERAGE_CREDITS] += kind == WN_KIND_CREDIT;
    by_way[COVERAGE_PINGS] += kind == WN_KIND_PING;
}

void coverage_add(coverage_t *sum, const coverage_t *term)
{
    sum->scenarios += term->scenarios;
    sum->collectives += term->collectives;
    for (unsigned trouble = 0; trouble < COVERAGE_TROUBLE_COUNT; trouble++) {
        for (unsigned outcome = 0; outcome < COVERAGE_OUTCOME_COUNT; outcome++) {
            sum->by_trouble[trouble][outcome] += term->by_trouble[trouble][outcome];
        }
    }
    for (unsigned way = 0; way < COVERAGE_WAY_COUNT; way++) {
        sum->by_way[way] += term->by_way[way];
    }
}

void coverage_print(const coverage_t *coverage)
{
    printf("%-30s %12s %12s %12s %12s\n", "collectives", "all succeed", "some do", "none does",
           "recovered");
    for (unsigned trouble = 0; trouble < COVERAGE_TROUBLE_COUNT; trouble++) {
        printf("%-30s", troubles[trouble].name);
        for (unsigned outcome = 0; outcome < COVERAGE_OUTCOME_COUNT; outcome++) {
            printf(" %12" PRIu64, coverage->by_trouble[trouble][outcome]);
        }
        putchar('\n');
    }
    putchar('\n');
    for (unsigned way = 0; way < COVERAGE_WAY_COUNT; way++) {
        printf("%12" PRIu64 " %s\n", coverage->by_way[way], ways[way]);
    }
    printf("\n%" PRIu64 " collectives in %" PRIu64 " scenarios\n", coverage->collectives,
           coverage->scenarios);
    fflush(stdout);
}

const char *coverage_find_gap(const coverage_t *coverage)
{
    for (unsigned trouble = 0; trouble < COVERAGE_TROUBLE_COUNT; trouble++) {
        if (coverage->by_trouble[trouble][troubles[trouble].usual] == 0) {
            return troubles[trouble].name;
        }
    }
    for (unsigned way = 0; way < COVERAGE_WAY_COUNT; way++) {
        if (coverage->by_way[way] == 0) {
            return ways[way];
        }
    }
    return NULL;
}
