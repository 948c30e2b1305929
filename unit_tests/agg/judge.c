#include "unit_tests/agg/judge.h"

#include "unit_tests/agg/oracle.h"

#include <string.h>

/* One call on all ranks. */
typedef struct {
    const trial_t *trial;
    size_t call;
    int ranks;
    const sim_call_t *parts;
    const trial_part_t *buffers;
    bool is_deferred; /* by all */
    uint16_t flags;   /* of any */
    uint8_t *sum;     /* NULL if there must be none */
} hearing_t;

#define hearing_require(hearing, rank, condition, what)                                          \
    trial_require((hearing)->trial, condition, "call %zu, rank %d (%s): " what, (hearing)->call, \
                  rank, wn_status_string((hearing)->parts[rank].status))

static uint8_t *hearing_sum(const hearing_t *hearing)
{
    const wn_call_t *call = &hearing->parts->call;
    uint8_t **inputs = sim_zeros(hearing->ranks, sizeof *inputs);
    uint8_t *sum = sim_zeros(hearing->buffers->size, 1);

    for (int rank = 0; rank < hearing->ranks; rank++) {
        inputs[rank] = hearing->buffers[rank].input;
    }
    sim_oracle_sum(&hearing->trial->cluster.plan, call->type, call->count, inputs, sum);
    free((void *)inputs);
    return sum;
}

static hearing_t hearing_open(const trial_t *trial, size_t call, const trial_call_t *spec)
{
    size_t first = call * trial->shape.ranks;
    hearing_t hearing = {.trial = trial,
                         .call = call,
                         .ranks = trial->shape.ranks,
                         .parts = &trial->parts[first],
                         .buffers = &trial->buffers[first],
                         .is_deferred = true};

    for (int rank = 0; rank < hearing.ranks; rank++) {
        hearing.is_deferred &= hearing.parts[rank].call.defers;
        hearing.flags |= hearing.parts[rank].call.flags;
    }
    if (spec->dissent == TRIAL_AGREE && !hearing.is_deferred) {
        hearing.sum = hearing_sum(&hearing);
    }
    return hearing;
}

static void check_safety(const hearing_t *hearing, int rank, const trial_call_t *spec)
{
    const sim_call_t *part = &hearing->parts[rank];
    const trial_part_t *buffers = &hearing->buffers[rank];

    hearing_require(hearing, rank, trial_part_is_unharmed(buffers),
                    "written out of bounds, or to the source");
    hearing_require(hearing, rank,
                    hearing->sum != NULL || trial_part_is_untouched(buffers, 0, buffers->size),
                    "target written, though there is no sum");
    hearing_require(hearing, rank, part->status != WN_ERR_PROTOCOL && part->vote != WN_ERR_PROTOCOL,
                    "blames a correct peer");
    if (part->status != WN_OK) {
        return;
    }
    hearing_require(hearing, rank, spec->dissent == TRIAL_AGREE, "though a rank dissented");
    hearing_require(hearing, rank,
                    part->outcome.is_deferred == hearing->is_deferred &&
                        part->outcome.flags == hearing->flags,
                    "wrong result of the roll call");
    hearing_require(hearing, rank,
                    hearing->sum == NULL ||
                        memcmp(buffers->target, hearing->sum, buffers->size) == 0,
                    "wrong sum");
}

static bool claim_is_true(const hearing_t *hearing, wn_claim_t claim)
{
    return claim.rank >= 0 && claim.rank < hearing->ranks &&
           hearing->parts[claim.rank].call.count == claim.count &&
           hearing->parts[claim.rank].call.type == claim.type;
}

static void check_tally(const hearing_t *hearing, int rank, int dissenter)
{
    wn_tally_t tally = hearing->parts[rank].outcome.tally;

    hearing_require(hearing, rank,
                    claim_is_true(hearing, tally.least) && claim_is_true(hearing, tally.greatest) &&
                        tally.least.count <= tally.greatest.count &&
                        (tally.least.rank == dissenter) != (tally.greatest.rank == dissenter),
                    "wrong tally");
    hearing_require(hearing, rank,
                    memcmp(&hearing->parts->outcome.tally, &tally, sizeof tally) == 0,
                    "another tally than rank 0's");
}

wn_status_t trial_expected_status(const trial_call_t *spec, int rank)
{
    if (spec->dissent == TRIAL_DECLINES) {
        return rank == spec->dissenter ? WN_ERR_DEVICE : WN_ERR_PEER;
    }
    return spec->dissent == TRIAL_AGREE ? WN_OK : WN_ERR_MISMATCH;
}

static void check_soundness(const hearing_t *hearing, int rank, const trial_call_t *spec)
{
    const sim_call_t *part = &hearing->parts[rank];
    const wn_outcome_t *outcome = &part->outcome;

    hearing_require(hearing, rank,
                    part->status == trial_expected_status(spec, rank) && !part->is_lost,
                    "not the status that the call should have");
    if (part->status == WN_OK) {
        hearing_require(hearing, rank, outcome->was_aided == hearing->parts->outcome.was_aided,
                        "out of step with rank 0");
    } else if (part->status == WN_ERR_MISMATCH) {
        check_tally(hearing, rank, spec->dissenter);
    } else {
        hearing_require(hearing, rank,
                        outcome->culprit == spec->dissenter && outcome->cause == WN_ERR_DEVICE,
                        "names the wrong culprit");
    }
}

void trial_judge_sound(const trial_t *trial, size_t call, const trial_call_t *spec)
{
    hearing_t hearing = hearing_open(trial, call, spec);

    for (int rank = 0; rank < hearing.ranks; rank++) {
        check_safety(&hearing, rank, spec);
        check_soundness(&hearing, rank, spec);
    }
    free(hearing.sum);
}

void trial_judge_safe(const trial_t *trial, size_t call, const trial_call_t *spec)
{
    hearing_t hearing = hearing_open(trial, call, spec);

    for (int rank = 0; rank < hearing.ranks; rank++) {
        check_safety(&hearing, rank, spec);
    }
    free(hearing.sum);
}

static size_t least_base(const hearing_t *hearing)
{
    size_t least = SIZE_MAX;

    for (int rank = 0; rank < hearing->ranks; rank++) {
        least = WN_MIN(least, hearing->parts[rank].outcome.finished.base);
    }
    return least;
}

/* Gives the number of spans that the rank has finished. */
static size_t check_spans(const hearing_t *hearing, int rank)
{
    const sim_call_t *part = &hearing->parts[rank];
    size_t limit = least_base(hearing) + WN_WINDOW_SPANS;
    size_t count = 0;
    wn_buffer_t buffer;

    wn_buffer_cut(&buffer, &part->call, hearing->parts->outcome.finished.cut);
    for (size_t span = 0; span < buffer.spans; span++) {
        size_t start = wn_buffer_offset(&buffer, span);
        size_t size = wn_buffer_offset(&buffer, span + 1) - start;

        if (wn_finished_has(&part->outcome.finished, span)) {
            hearing_require(hearing, rank,
                            span < limit && hearing->sum != NULL &&
                                memcmp(buffer.target + start, hearing->sum + start, size) == 0,
                            "a span is wrongly called finished");
            count++;
        } else {
            hearing_require(hearing, rank,
                            trial_part_is_untouched(&hearing->buffers[rank], start, size),
                            "a span is wrongly called unfinished");
        }
    }
    return count;
}

size_t trial_judge_lost(const trial_t *trial, size_t call, const trial_call_t *spec)
{
    hearing_t hearing = hearing_open(trial, call, spec);
    size_t finished = 0;

    for (int rank = 0; rank < hearing.ranks; rank++) {
        check_safety(&hearing, rank, spec);
        hearing_require(&hearing, rank, hearing.parts[rank].is_lost, "the vote shows no loss");
        finished += check_spans(&hearing, rank);
    }
    free(hearing.sum);
    return finished;
}
