#include "unit_tests/agg/trial.h"

#include "unit_tests/agg/judge.h"

#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

void trial_fail(const trial_t *trial, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fprintf(stderr, "%s: ", trial->name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(EXIT_FAILURE); /* a report of leaks would only bury the cause */
}

static void call_dissent(wn_call_t *call, const trial_call_t *spec)
{
    if (spec->dissent == TRIAL_OTHER_COUNT) {
        call->count = spec->other_count;
    } else if (spec->dissent == TRIAL_OTHER_TYPE) {
        call->type = (spec->type + 1 + (spec->seed + 1) % (WN_TYPE_COUNT - 1)) % WN_TYPE_COUNT;
    } else if (spec->dissent == TRIAL_DECLINES) {
        call->failure = WN_ERR_DEVICE;
    }
}

static void part_prepare(trial_t *trial, size_t index, const trial_call_t *spec)
{
    int rank = (int)(index % trial->shape.ranks);
    trial_habits_t habits = spec->habits[spec->eccentrics >> rank % 64 & 1];
    trial_input_t input = {spec->data, spec->rarity, spec->dense_tail,
                           spec->seed, rank,         trial->shape.ranks};
    bool is_in_place =
        spec->place == TRIAL_IN_PLACE || (spec->place == TRIAL_MIXED && rank % 2 == 1);
    trial_part_t *buffers = &trial->buffers[index];
    wn_call_t *call = &trial->parts[index].call;

    *call = (wn_call_t){.type = spec->type,
                        .count = spec->count,
                        .lossless = habits.lossless,
                        .aid = spec->aid,
                        .patience = SIM_PATIENCE,
                        .aid_window = habits.aid_window,
                        .defers = habits.defers,
                        .flags = habits.flags};
    if (rank == spec->dissenter) {
        call_dissent(call, spec);
    }
    trial_part_init(buffers, call, input, is_in_place, habits.skew);
    if (habits.hint_block > 0) {
        call->hint = trial_input_hint(buffers->input, buffers->size,
                                      habits.hint_block * wn_type_size(call->type));
    }
}

static trial_result_t trial_measure(const trial_t *trial, size_t count)
{
    trial_result_t result = {0};
    sim_traffic_t *most = &result.traffic;

    for (int rank = 0; rank < trial->shape.ranks; rank++) {
        const sim_traffic_t *own = sim_network_traffic(trial->cluster.network, rank);
        uint64_t claimed = trial->sent_before[rank];

        for (size_t call = 0; call < count; call++) {
            claimed += trial->parts[call * trial->shape.ranks + rank].outcome.bytes_sent;
        }
        trial_require(trial, claimed == sim_cluster_bytes(&trial->cluster, rank),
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
        const trial_part_t *part = &trial->buffers[i * trial->shape.ranks];

        for (size_t byte = 0, bytes = WN_MIN(part->size, WN_MIB); byte < bytes; byte++) {
            result.digest = result.digest * 31 + part->target[byte];
        }
    }
    return result;
}

wn_plan_t trial_plan(trial_shape_t shape)
{
    int *host_of = sim_hosts(shape.layout, shape.ranks);
    wn_plan_t plan;

    sim_must(wn_plan_init(&plan, shape.ranks, host_of, shape.radix));
    free(host_of);
    return plan;
}

void trial_plan_classes(wn_plan_t *plan, const wn_class_t *class)
{
    plan->class_count = 0;
    do {
        sim_must(wn_plan_add_class(plan, class->up_to, class->span_max, class->weights));
    } while (class ++->up_to != SIZE_MAX);
}

void trial_plan_classes_random(wn_plan_t *plan, uint64_t *random)
{
    static const size_t limits[] = {4 * WN_KIB, 48 * WN_KIB, SIZE_MAX};
    uint8_t *weights = sim_zeros(plan->ranks, 1);

    plan->class_count = 0;
    for (size_t i = sim_below(random, WN_COUNT_OF(limits)); i < WN_COUNT_OF(limits); i++) {
        size_t most = (WN_WIRE_SPAN_MAX - WN_WIRE_SPAN_MIN) / WN_LINE_BYTES;
        size_t lines = sim_one_in(random, 2) ? 0 : sim_below(random, most + 1);
        unsigned kind = sim_below(random, 4);

        for (int rank = 0; rank < plan->ranks; rank++) {
            bool has_weight = kind == 1 || (kind == 2 && sim_one_in(random, 3));

            weights[rank] = has_weight ? sim_below(random, UINT8_MAX + 1) : 0;
        }
        sim_must(wn_plan_add_class(plan, limits[i], WN_WIRE_SPAN_MIN + lines * WN_LINE_BYTES,
                                   kind == 0 ? NULL : weights));
    }
    free(weights);
}

void trial_cluster_init(sim_cluster_t *cluster, trial_shape_t shape)
{
    wn_plan_t plan = trial_plan(shape);

    sim_must(sim_cluster_adopt(cluster, &plan, shape.seed));
}

void trial_open(trial_t *trial, trial_shape_t shape, const wn_plan_t *plan)
{
    *trial = (trial_t){.shape = shape, .sent_before = sim_zeros(shape.ranks, sizeof(uint64_t))};
    snprintf(trial->name, sizeof trial->name, "seed %" PRIu64 ", %d ranks, layout %d, radix %d",
             shape.seed, shape.ranks, shape.layout, shape.radix);
    sim_must(sim_cluster_adopt(&trial->cluster, plan, shape.seed));
}

void trial_open_aided(trial_t *trial, trial_shape_t shape, size_t aggregators)
{
    wn_plan_t plan = trial_plan(shape);

    plan.may_be_aided = true;
    trial_open(trial, shape, &plan);
    sim_must(sim_cluster_attach(&trial->cluster, aggregators));
}

static void trial_free_parts(trial_t *trial)
{
    for (size_t i = 0; i < trial->count * trial->shape.ranks; i++) {
        free((void *)trial->parts[i].call.hint.bitmap);
        trial_part_cleanup(&trial->buffers[i]);
    }
    free(trial->parts);
    free(trial->buffers);
}

void trial_close(trial_t *trial)
{
    unsigned leaked = sim_cluster_cleanup(&trial->cluster);

    trial_require(trial, leaked == 0, "%u packets leaked", leaked);
    trial_free_parts(trial);
    free(trial->sent_before);
}

sim_verdict_t trial_attempt(trial_t *trial, const trial_call_t *calls, size_t count)
{
    size_t parts = count * trial->shape.ranks;

    trial_free_parts(trial);
    trial->count = count;
    trial->parts = sim_zeros(parts, sizeof *trial->parts);
    trial->buffers = sim_zeros(parts, sizeof *trial->buffers);
    for (size_t i = 0; i < parts; i++) {
        part_prepare(trial, i, &calls[i / trial->shape.ranks]);
    }
    for (int rank = 0; rank < trial->shape.ranks; rank++) {
        trial->sent_before[rank] = sim_cluster_bytes(&trial->cluster, rank);
    }
    return sim_cluster_run(&trial->cluster, trial->parts, count);
}

trial_result_t trial_make(trial_t *trial, const trial_call_t *calls, size_t count)
{
    sim_verdict_t verdict = trial_attempt(trial, calls, count);

    trial_require(trial, verdict == SIM_FINISHED, "%s",
                  verdict == SIM_DEADLOCKED ? "deadlock" : "a rank failed");
    for (size_t i = 0; i < count; i++) {
        trial_judge_sound(trial, i, &calls[i]);
    }
    return trial_measure(trial, count);
}

trial_result_t trial_run(trial_shape_t shape, const trial_call_t *calls, size_t count)
{
    wn_plan_t plan = trial_plan(shape);
    trial_t trial;

    trial_open(&trial, shape, &plan);

    trial_result_t result = trial_make(&trial, calls, count);
    trial_close(&trial);
    return result;
}

trial_call_t trial_call_random(uint64_t *random, int ranks, size_t bytes)
{
    trial_call_t call = {.type = sim_below(random, WN_TYPE_COUNT)};
    size_t most = bytes / wn_type_size(call.type);

    most >>= sim_below(random, 2) == 0 ? 0 : sim_below(random, 16);
    call.count = sim_below(random, most + 1);
    call.data = sim_below(random, TRIAL_DATA_COUNT);
    call.place = sim_below(random, TRIAL_PLACE_COUNT);
    if (ranks > 1 && sim_below(random, 5) == 0) {
        call.dissenter = (int)sim_below(random, ranks);
        call.other_count = sim_below(random, most + 1);
        call.dissent = call.other_count % 2 == 0 && call.other_count != call.count
                           ? TRIAL_OTHER_COUNT
                           : TRIAL_OTHER_TYPE;
    }
    return call;
}

trial_shape_t trial_shape_random(uint64_t *random, int ranks)
{
    static const int radixes[] = {2, 3, WN_PLAN_RADIX};
    trial_shape_t shape = {.ranks = ranks, .seed = *random};

    shape.layout = sim_below(random, SIM_LAYOUT_COUNT);
    shape.radix = radixes[sim_below(random, WN_COUNT_OF(radixes))];
    return shape;
}
