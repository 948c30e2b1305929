#include "unit_tests/agg/sim/ledger.h"

#include <inttypes.h>

enum { MANY_SPANS = 8 };

static const struct {
    const char *name;
    ledger_outcome_t usual;
} troubles[LEDGER_TROUBLE_COUNT] = {
    [MISHAP_NONE] = {"no failure", LEDGER_ALL_SUCCEED},
    [MISHAP_PACKET] = {"a packet is refused", LEDGER_NONE_SUCCEED},
    [MISHAP_PACKETS] = {"packets run out", LEDGER_NONE_SUCCEED},
    [MISHAP_MALLOC] = {"a malloc fails", LEDGER_NONE_SUCCEED},
    [MISHAP_SEND] = {"a send fails", LEDGER_NONE_SUCCEED},
    [MISHAP_CUT] = {"a rank's network fails", LEDGER_NONE_SUCCEED},
    [MISHAP_TIMEOUT] = {"a rank times out", LEDGER_NONE_SUCCEED},
    [MISHAP_AID_DIES] = {"an aggregator dies", LEDGER_RECOVERABLE},
    [MISHAP_AID_FALLS_SILENT] = {"an aggregator falls silent", LEDGER_RECOVERABLE},
    [MISHAP_AID_PACKET] = {"an aggregator lacks a packet", LEDGER_RECOVERABLE},
    [MISHAP_AID_SEND] = {"an aggregator's link fails", LEDGER_RECOVERABLE},
    [LEDGER_OTHER_COUNT] = {"counts differ", LEDGER_NONE_SUCCEED},
    [LEDGER_OTHER_TYPE] = {"types differ", LEDGER_NONE_SUCCEED},
    [LEDGER_DECLINES] = {"a rank cannot take part", LEDGER_NONE_SUCCEED},
    [LEDGER_AFTERMATH] = {"after a lasting error", LEDGER_NONE_SUCCEED},
};

static const char *const ways[LEDGER_WAY_COUNT] = {
    [LEDGER_EMPTY] = "collectives of no elements",
    [LEDGER_MANY_SPANS] = "collectives of 8 spans or more",
    [LEDGER_BEYOND_WINDOW] = "collectives beyond the window",
    [LEDGER_IN_PLACE] = "collectives in place on some rank",
    [LEDGER_HINTED] = "collectives with a hint",
    [LEDGER_SQUEEZED] = "collectives with lossless packing",
    [LEDGER_DEFERRED] = "collectives that all ranks deferred",
    [LEDGER_AIDED] = "collectives on aggregators' routes",
    [LEDGER_EXCHANGES] = "packets of a direct exchange",
    [LEDGER_CREDITS] = "messages of credits alone",
    [LEDGER_PINGS] = "pings",
    [LEDGER_NO_CREDIT] = "series of calls that ran out of credit",
    [LEDGER_SLEEPS] = "pauses that held up all ranks",
};

unsigned ledger_trouble_of(const trial_call_t *call)
{
    return call->dissent == TRIAL_AGREE ? MISHAP_NONE
                                        : LEDGER_OTHER_COUNT + call->dissent - TRIAL_OTHER_COUNT;
}

const char *ledger_name(unsigned trouble)
{
    return troubles[trouble].name;
}

static ledger_outcome_t outcome_of(const sim_call_t *parts, int ranks)
{
    int successes = 0;

    for (int rank = 0; rank < ranks; rank++) {
        successes += parts[rank].status == WN_OK;
    }
    if (parts->is_lost) {
        return LEDGER_RECOVERABLE;
    }
    if (successes == 0) {
        return LEDGER_NONE_SUCCEED;
    }
    return successes == ranks ? LEDGER_ALL_SUCCEED : LEDGER_SOME_SUCCEED;
}

/* A bit for each way. Those of a failed part would say little. */
static unsigned ways_of(const sim_call_t *part)
{
    const wn_outcome_t *outcome = &part->outcome;

    if (part->status != WN_OK) {
        return 0;
    }
    return (part->call.count == 0) << LEDGER_EMPTY |
           (outcome->finished.base >= MANY_SPANS) << LEDGER_MANY_SPANS |
           (outcome->finished.base > WN_WINDOW_SLOTS) << LEDGER_BEYOND_WINDOW |
           (part->call.source == part->call.target) << LEDGER_IN_PLACE |
           (part->call.hint.bitmap != NULL) << LEDGER_HINTED |
           (outcome->saved_bytes > 0) << LEDGER_SQUEEZED | outcome->is_deferred << LEDGER_DEFERRED |
           outcome->was_aided << LEDGER_AIDED;
}

void ledger_enter(ledger_t *ledger, const trial_t *trial, size_t call, unsigned trouble)
{
    const sim_call_t *parts = &trial->parts[call * trial->shape.ranks];
    unsigned taken = 0;

    ledger->collectives++;
    ledger->by_trouble[trouble][outcome_of(parts, trial->shape.ranks)]++;
    for (int rank = 0; rank < trial->shape.ranks; rank++) {
        taken |= ways_of(&parts[rank]);
    }
    for (unsigned way = 0; way < LEDGER_WAY_COUNT; way++) {
        ledger->by_way[way] += taken >> way & 1;
    }
}

void ledger_see_message(void *ledger, wn_message_t *message)
{
    uint64_t *by_way = ((ledger_t *)ledger)->by_way;
    uint8_t kind = message->header[offsetof(wn_header_t, kind)];

    by_way[LEDGER_EXCHANGES] += kind == WN_FLOW_ACROSS;
    by_way[LEDGER_CREDITS] += kind == WN_KIND_CREDIT;
    by_way[LEDGER_PINGS] += kind == WN_KIND_PING;
}

void ledger_add(ledger_t *sum, const ledger_t *term)
{
    sum->scenarios += term->scenarios;
    sum->collectives += term->collectives;
    for (unsigned trouble = 0; trouble < LEDGER_TROUBLE_COUNT; trouble++) {
        for (unsigned outcome = 0; outcome < LEDGER_OUTCOME_COUNT; outcome++) {
            sum->by_trouble[trouble][outcome] += term->by_trouble[trouble][outcome];
        }
    }
    for (unsigned way = 0; way < LEDGER_WAY_COUNT; way++) {
        sum->by_way[way] += term->by_way[way];
    }
}

void ledger_print(const ledger_t *ledger)
{
    printf("%-30s %12s %12s %12s %12s\n", "collectives", "all succeed", "some do", "none does",
           "recoverable");
    for (unsigned trouble = 0; trouble < LEDGER_TROUBLE_COUNT; trouble++) {
        printf("%-30s", troubles[trouble].name);
        for (unsigned outcome = 0; outcome < LEDGER_OUTCOME_COUNT; outcome++) {
            printf(" %12" PRIu64, ledger->by_trouble[trouble][outcome]);
        }
        putchar('\n');
    }
    putchar('\n');
    for (unsigned way = 0; way < LEDGER_WAY_COUNT; way++) {
        printf("%12" PRIu64 " %s\n", ledger->by_way[way], ways[way]);
    }
    printf("\n%" PRIu64 " collectives in %" PRIu64 " scenarios\n", ledger->collectives,
           ledger->scenarios);
    fflush(stdout);
}

const char *ledger_find_gap(const ledger_t *ledger)
{
    for (unsigned trouble = 0; trouble < LEDGER_TROUBLE_COUNT; trouble++) {
        if (ledger->by_trouble[trouble][troubles[trouble].usual] == 0) {
            return troubles[trouble].name;
        }
    }
    for (unsigned way = 0; way < LEDGER_WAY_COUNT; way++) {
        if (ledger->by_way[way] == 0) {
            return ways[way];
        }
    }
    return NULL;
}
