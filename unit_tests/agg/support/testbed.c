#include "unit_tests/agg/support/testbed.h"

#include "unit_tests/agg/support/verify.h"

#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

void testbed_fail(const testbed_t *testbed, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fprintf(stderr, "%s: ", testbed->name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(EXIT_FAILURE); /* a report of leaks would only bury the cause */
}

static void args_dissent(wn_coll_args_t *args, const testbed_call_t *spec)
{
    if (spec->dissent == TESTBED_OTHER_COUNT) {
        args->call.count = spec->other_count;
    } else if (spec->dissent == TESTBED_OTHER_TYPE) {
        args->call.type = (spec->type + 1 + (spec->seed + 1) % (WN_TYPE_COUNT - 1)) % WN_TYPE_COUNT;
    } else if (spec->dissent == TESTBED_DECLINES) {
        args->failure = WN_ERR_DEVICE;
    }
}

/* The target is as long as the source, so that a write outside the rank's block shows. */
static void call_set_recipients(wn_call_t *call, const testbed_call_t *spec, int rank, int ranks)
{
    wn_recipients_t *recipients = &call->recipients;
    uint64_t random = spec->seed;

    *recipients = (wn_recipients_t){spec->collective, rank, ranks, spec->root, NULL};
    if (spec->dissent == TESTBED_OTHER_RECIPIENTS && rank == spec->dissenter) {
        recipients->root = (spec->root + 1) % ranks;
        recipients->collective =
            spec->seed % 2 == 0 || spec->collective == WN_ALLREDUCE ? WN_REDUCE : WN_ALLREDUCE;
    }
    if (recipients->collective == WN_REDUCE_SCATTER &&
        (spec->has_uneven_blocks || call->count % ranks != 0)) {
        size_t *ends = sim_zeros(ranks, sizeof *ends);

        for (size_t i = 0, end = 0; i < (size_t)ranks; i++) {
            end += sim_one_in(&random, 4) ? 0 : sim_below(&random, 2 * call->count / ranks + 2);
            ends[i] = WN_MIN(i + 1 < (size_t)ranks ? end : SIZE_MAX, call->count) *
                      wn_type_size(call->type);
        }
        recipients->ends = ends;
    }
}

static void part_prepare(testbed_t *testbed, size_t index, const testbed_call_t *spec)
{
    int rank = (int)(index % testbed->shape.ranks);
    testbed_habits_t habits = spec->habits[spec->eccentrics >> rank % 64 & 1];
    testbed_input_t input = {spec->data, spec->rarity, spec->dense_tail,
                             spec->seed, rank,         testbed->shape.ranks};
    bool is_in_place =
        spec->place == TESTBED_IN_PLACE || (spec->place == TESTBED_MIXED && rank % 2 == 1);
    testbed_part_t *buffers = &testbed->buffers[index];
    sim_call_t *part = &testbed->parts[index];
    wn_call_t *call = &part->args.call;

    *part = (sim_call_t){.args = {.call = {.type = spec->type, .count = spec->count},
                                  .lossless = habits.lossless,
                                  .defers = habits.defers,
                                  .flags = habits.flags},
                         .share = spec->agg,
                         .agg_window = habits.agg_window};
    if (rank == spec->dissenter) {
        args_dissent(&part->args, spec);
    }
    call_set_recipients(call, spec, rank, testbed->shape.ranks);
    testbed_part_init(buffers, call, input, is_in_place, habits.skew);
    if (habits.is_in_order && !testbed->cluster.plan.may_use_aggregators) {
        call->mem = &testbed->cluster.rank[rank].team.workspace.host_mem.super;
    }
    if (habits.hint_block > 0) {
        call->hint = testbed_input_hint(buffers->input, buffers->size,
                                        habits.hint_block * wn_type_size(call->type));
    }
}

static testbed_result_t testbed_measure(const testbed_t *testbed, size_t count)
{
    testbed_result_t result = {0};
    sim_traffic_t *most = &result.traffic;

    for (int rank = 0; rank < testbed->shape.ranks; rank++) {
        const sim_traffic_t *own = sim_network_traffic(testbed->cluster.network, rank);
        uint64_t claimed = testbed->sent_before[rank];

        for (size_t call = 0; call < count; call++) {
            claimed += testbed->parts[call * testbed->shape.ranks + rank].outcome.bytes_sent;
        }
        testbed_require(testbed, claimed == sim_cluster_bytes(&testbed->cluster, rank),
                        "rank %d miscounts its bytes", rank);
        most->bytes = WN_MAX(most->bytes, claimed);
        most->messages = WN_MAX(most->messages, own->messages);
        most->peers = WN_MAX(most->peers, own->peers);
        most->peak_packets = WN_MAX(most->peak_packets, own->peak_packets);
        for (int flow = 0; flow < WN_FLOW_COUNT; flow++) {
            most->flow_bytes[flow] = WN_MAX(most->flow_bytes[flow], own->flow_bytes[flow]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const testbed_part_t *part = &testbed->buffers[i * testbed->shape.ranks];

        for (size_t byte = 0, bytes = WN_MIN(part->size, WN_MIB); byte < bytes; byte++) {
            result.digest = result.digest * 31 + part->target[byte];
        }
    }
    return result;
}

wn_plan_t testbed_plan(testbed_shape_t shape)
{
    int *host_of = sim_hosts(shape.layout, shape.ranks);
    wn_plan_t plan;

    sim_must(wn_plan_init(&plan, shape.ranks, host_of, shape.radix));
    free(host_of);
    return plan;
}

void testbed_plan_classes(wn_plan_t *plan, const wn_class_t *class)
{
    plan->class_count = 0;
    do {
        sim_must(wn_plan_add_class(plan, class->up_to, class->chunk_max, class->weights));
    } while (class ++->up_to != SIZE_MAX);
}

void testbed_plan_classes_random(wn_plan_t *plan, uint64_t *random)
{
    static const size_t limits[] = {4 * WN_KIB, 48 * WN_KIB, SIZE_MAX};
    uint8_t *weights = sim_zeros(plan->ranks, 1);

    plan->class_count = 0;
    for (size_t i = sim_below(random, WN_COUNT_OF(limits)); i < WN_COUNT_OF(limits); i++) {
        size_t most = (WN_WIRE_CHUNK_MAX - WN_WIRE_CHUNK_MIN) / WN_LINE_BYTES;
        size_t lines = sim_one_in(random, 2) ? 0 : sim_below(random, most + 1);
        unsigned kind = sim_below(random, 4);

        for (int rank = 0; rank < plan->ranks; rank++) {
            bool has_weight = kind == 1 || (kind == 2 && sim_one_in(random, 3));

            weights[rank] = has_weight ? sim_below(random, UINT8_MAX + 1) : 0;
        }
        sim_must(wn_plan_add_class(plan, limits[i], WN_WIRE_CHUNK_MIN + lines * WN_LINE_BYTES,
                                   kind == 0 ? NULL : weights));
    }
    free(weights);
}

void testbed_cluster_init(sim_cluster_t *cluster, testbed_shape_t shape)
{
    wn_plan_t plan = testbed_plan(shape);

    sim_must(sim_cluster_adopt(cluster, &plan, shape.seed));
}

void testbed_open(testbed_t *testbed, testbed_shape_t shape, const wn_plan_t *plan)
{
    *testbed = (testbed_t){.shape = shape, .sent_before = sim_zeros(shape.ranks, sizeof(uint64_t))};
    snprintf(testbed->name, sizeof testbed->name, "seed %" PRIu64 ", %d ranks, layout %d, radix %d",
             shape.seed, shape.ranks, shape.layout, shape.radix);
    sim_must(sim_cluster_adopt(&testbed->cluster, plan, shape.seed));
}

void testbed_open_aggregated(testbed_t *testbed, testbed_shape_t shape, size_t aggregators)
{
    wn_plan_t plan = testbed_plan(shape);

    plan.may_use_aggregators = true;
    testbed_open(testbed, shape, &plan);
    sim_must(sim_cluster_attach(&testbed->cluster, aggregators));
}

static void testbed_free_parts(testbed_t *testbed)
{
    for (size_t i = 0; i < testbed->count * testbed->shape.ranks; i++) {
        free((void *)testbed->parts[i].args.call.hint.bitmap);
        free((void *)testbed->parts[i].args.call.recipients.ends);
        free(testbed->parts[i].target_at_loss);
        testbed_part_cleanup(&testbed->buffers[i]);
    }
    free(testbed->parts);
    free(testbed->buffers);
}

void testbed_close(testbed_t *testbed)
{
    unsigned leaked = sim_cluster_cleanup(&testbed->cluster);

    testbed_require(testbed, leaked == 0, "%u packets leaked", leaked);
    testbed_free_parts(testbed);
    free(testbed->sent_before);
}

sim_verdict_t testbed_attempt(testbed_t *testbed, const testbed_call_t *calls, size_t count)
{
    size_t parts = count * testbed->shape.ranks;

    testbed_free_parts(testbed);
    testbed->count = count;
    testbed->parts = sim_zeros(parts, sizeof *testbed->parts);
    testbed->buffers = sim_zeros(parts, sizeof *testbed->buffers);
    for (size_t i = 0; i < parts; i++) {
        part_prepare(testbed, i, &calls[i / testbed->shape.ranks]);
    }
    for (int rank = 0; rank < testbed->shape.ranks; rank++) {
        testbed->sent_before[rank] = sim_cluster_bytes(&testbed->cluster, rank);
    }
    return sim_cluster_run(&testbed->cluster, testbed->parts, count);
}

testbed_result_t testbed_make(testbed_t *testbed, const testbed_call_t *calls, size_t count)
{
    sim_verdict_t verdict = testbed_attempt(testbed, calls, count);

    testbed_require(testbed, verdict == SIM_FINISHED, "%s",
                    verdict == SIM_DEADLOCKED ? "deadlock" : "a rank failed");
    for (size_t i = 0; i < count; i++) {
        testbed_verify_sound(testbed, i, &calls[i]);
    }
    return testbed_measure(testbed, count);
}

testbed_result_t testbed_run(testbed_shape_t shape, const testbed_call_t *calls, size_t count)
{
    wn_plan_t plan = testbed_plan(shape);
    testbed_t testbed;

    testbed_open(&testbed, shape, &plan);

    testbed_result_t result = testbed_make(&testbed, calls, count);
    testbed_close(&testbed);
    return result;
}

testbed_call_t testbed_call_random(uint64_t *random, int ranks, size_t bytes)
{
    testbed_call_t call = {.type = sim_below(random, WN_TYPE_COUNT)};
    size_t most = bytes / wn_type_size(call.type);

    most >>= sim_below(random, 2) == 0 ? 0 : sim_below(random, 16);
    call.count = sim_below(random, most + 1);
    call.data = sim_below(random, TESTBED_DATA_COUNT);
    call.place = sim_below(random, TESTBED_PLACE_COUNT);
    if (ranks > 1 && sim_below(random, 5) == 0) {
        call.dissenter = (int)sim_below(random, ranks);
        call.other_count = sim_below(random, most + 1);
        call.dissent = call.other_count % 2 == 0 && call.other_count != call.count
                           ? TESTBED_OTHER_COUNT
                           : TESTBED_OTHER_TYPE;
    }
    return call;
}

testbed_shape_t testbed_shape_random(uint64_t *random, int ranks)
{
    static const int radixes[] = {2, 3, WN_PLAN_RADIX};
    testbed_shape_t shape = {.ranks = ranks, .seed = *random};

    shape.layout = sim_below(random, SIM_LAYOUT_COUNT);
    shape.radix = radixes[sim_below(random, WN_COUNT_OF(radixes))];
    return shape;
}
