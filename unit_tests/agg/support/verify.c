#include "unit_tests/agg/support/verify.h"

#include "unit_tests/agg/support/oracle.h"

#include <string.h>

/* One call on all ranks. */
typedef struct {
    const testbed_t *testbed;
    size_t call;
    int ranks;
    const sim_call_t *parts;
    const testbed_part_t *buffers;
    bool is_deferred; /* by all */
    uint16_t flags;   /* of any */
    uint8_t *sum;     /* NULL if there must be none */
} audit_t;

#define audit_require(audit, rank, condition, what)                                              \
    testbed_require((audit)->testbed, condition, "call %zu, rank %d (%s): " what, (audit)->call, \
                    rank, wn_status_string((audit)->parts[rank].status))

static uint8_t *audit_sum(const audit_t *audit)
{
    const wn_call_t *call = &audit->parts->args.call;
    uint8_t **inputs = sim_zeros(audit->ranks, sizeof *inputs);
    uint8_t *sum = sim_zeros(audit->buffers->size, 1);

    for (int rank = 0; rank < audit->ranks; rank++) {
        inputs[rank] = audit->buffers[rank].input;
    }
    sim_oracle_sum(&audit->testbed->cluster.plan, call->type, call->count, inputs, sum);
    free((void *)inputs);
    return sum;
}

static audit_t audit_open(const testbed_t *testbed, size_t call, const testbed_call_t *spec)
{
    size_t first = call * testbed->shape.ranks;
    audit_t audit = {.testbed = testbed,
                     .call = call,
                     .ranks = testbed->shape.ranks,
                     .parts = &testbed->parts[first],
                     .buffers = &testbed->buffers[first],
                     .is_deferred = true};

    for (int rank = 0; rank < audit.ranks; rank++) {
        audit.is_deferred &= audit.parts[rank].args.defers;
        audit.flags |= audit.parts[rank].args.flags;
    }
    if (spec->dissent == TESTBED_AGREE && !audit.is_deferred) {
        audit.sum = audit_sum(&audit);
    }
    return audit;
}

static void check_safety(const audit_t *audit, int rank, const testbed_call_t *spec)
{
    const sim_call_t *part = &audit->parts[rank];
    const testbed_part_t *buffers = &audit->buffers[rank];
    wn_range_t block = wn_call_block(&part->args.call);

    audit_require(audit, rank, testbed_part_is_unharmed(buffers),
                  "written out of bounds, or to the source");
    audit_require(audit, rank,
                  audit->sum != NULL ||
                      testbed_part_is_untouched(buffers, buffers->target, 0, buffers->size),
                  "target written, though there is no sum");
    audit_require(audit, rank,
                  testbed_part_is_untouched(buffers, buffers->target, 0, block.start) &&
                      testbed_part_is_untouched(buffers, buffers->target, block.end,
                                                buffers->size - block.end),
                  "target written outside the rank's block");
    audit_require(audit, rank, part->status != WN_ERR_PROTOCOL, "blames a correct peer");
    if (part->status != WN_OK) {
        return;
    }
    audit_require(audit, rank, spec->dissent == TESTBED_AGREE, "though a rank dissented");
    audit_require(audit, rank,
                  part->outcome.is_deferred == audit->is_deferred &&
                      part->outcome.flags == audit->flags,
                  "wrong result of the agreement");
    audit_require(audit, rank,
                  audit->sum == NULL ||
                      memcmp(buffers->target + block.start, audit->sum + block.start,
                             block.end - block.start) == 0,
                  "wrong sum");
}

static bool signature_is_true(const audit_t *audit, wn_signature_t signature)
{
    return signature.rank >= 0 && signature.rank < audit->ranks &&
           wn_call_shape(&audit->parts[signature.rank].args.call) == signature.shape &&
           audit->parts[signature.rank].args.call.type == signature.type;
}

static void check_summary(const audit_t *audit, int rank, int dissenter)
{
    const wn_summary_t *first = &audit->parts->outcome.abort;
    wn_summary_t summary = audit->parts[rank].outcome.abort;

    audit_require(audit, rank,
                  signature_is_true(audit, summary.least) &&
                      signature_is_true(audit, summary.greatest) &&
                      summary.least.shape <= summary.greatest.shape &&
                      (summary.least.rank == dissenter) != (summary.greatest.rank == dissenter),
                  "wrong summary");
    audit_require(audit, rank,
                  memcmp(&first->least, &summary.least, sizeof summary.least) == 0 &&
                      memcmp(&first->greatest, &summary.greatest, sizeof summary.greatest) == 0,
                  "another summary than rank 0's");
}

wn_status_t testbed_expected_status(const testbed_call_t *spec, int rank)
{
    if (spec->dissent == TESTBED_DECLINES) {
        return rank == spec->dissenter ? WN_ERR_DEVICE : WN_ERR_PEER;
    }
    return spec->dissent == TESTBED_AGREE ? WN_OK : WN_ERR_MISMATCH;
}

static void check_soundness(const audit_t *audit, int rank, const testbed_call_t *spec)
{
    const sim_call_t *part = &audit->parts[rank];
    const wn_outcome_t *outcome = &part->outcome;

    audit_require(audit, rank,
                  part->status == testbed_expected_status(spec, rank) &&
                      !part->outcome.lost_aggregator,
                  "not the status that the call should have");
    if (part->status == WN_OK) {
        audit_require(audit, rank,
                      outcome->used_aggregators == audit->parts->outcome.used_aggregators,
                      "out of step with rank 0");
    } else if (part->status == WN_ERR_MISMATCH) {
        check_summary(audit, rank, spec->dissenter);
    } else {
        audit_require(audit, rank,
                      outcome->abort.ballot.objector == spec->dissenter &&
                          outcome->abort.ballot.value == WN_ERR_DEVICE,
                      "names the wrong culprit");
    }
}

void testbed_verify_sound(const testbed_t *testbed, size_t call, const testbed_call_t *spec)
{
    audit_t audit = audit_open(testbed, call, spec);

    for (int rank = 0; rank < audit.ranks; rank++) {
        check_safety(&audit, rank, spec);
        check_soundness(&audit, rank, spec);
    }
    free(audit.sum);
}

void testbed_verify_safe(const testbed_t *testbed, size_t call, const testbed_call_t *spec)
{
    audit_t audit = audit_open(testbed, call, spec);

    for (int rank = 0; rank < audit.ranks; rank++) {
        check_safety(&audit, rank, spec);
    }
    free(audit.sum);
}

static size_t least_base(const audit_t *audit)
{
    size_t least = SIZE_MAX;

    for (int rank = 0; rank < audit->ranks; rank++) {
        least = WN_MIN(least, audit->parts[rank].finished_at_loss.base);
    }
    return least;
}

/* Gives the number of chunks that the rank has finished. */
static size_t check_chunks(const audit_t *audit, int rank)
{
    const sim_call_t *part = &audit->parts[rank];
    size_t limit = least_base(audit) + WN_RING_CHUNKS;
    size_t count = 0;
    wn_buffer_t buffer;

    wn_buffer_cut(&buffer, &part->args.call, part->finished_at_loss.cut);
    for (size_t chunk = 0; chunk < buffer.chunks; chunk++) {
        size_t start = wn_buffer_offset(&buffer, chunk);
        size_t size = wn_buffer_offset(&buffer, chunk + 1) - start;

        if (wn_finished_has(&part->finished_at_loss, chunk)) {
            audit_require(audit, rank,
                          chunk < limit && audit->sum != NULL &&
                              memcmp(part->target_at_loss + start, audit->sum + start, size) == 0,
                          "a chunk is wrongly called finished");
            count++;
        } else {
            audit_require(
                audit, rank,
                testbed_part_is_untouched(&audit->buffers[rank], part->target_at_loss, start, size),
                "a chunk is wrongly called unfinished");
        }
    }
    return count;
}

size_t testbed_verify_lost(const testbed_t *testbed, size_t call, const testbed_call_t *spec)
{
    audit_t audit = audit_open(testbed, call, spec);
    size_t finished = 0;

    for (int rank = 0; rank < audit.ranks; rank++) {
        check_safety(&audit, rank, spec);
        audit_require(&audit, rank, audit.parts[rank].outcome.lost_aggregator,
                      "the vote shows no loss");
        audit_require(&audit, rank, audit.parts[rank].status == WN_OK, "the sum was not redone");
        finished += check_chunks(&audit, rank);
    }
    free(audit.sum);
    return finished;
}
