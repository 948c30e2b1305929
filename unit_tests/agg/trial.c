#include "unit_tests/agg/trial.h"

#include "unit_tests/agg/oracle.h"

#include <inttypes.h>
#include <string.h>

enum { JUNK = 0xa5, BLOCK_BYTES = 256, PATCH_BYTES = 20000 };

static uint64_t sign_bit(wn_type_t type)
{
    return UINT64_C(1) << (8 * wn_type_size(type) - 1);
}

/* Floats are of like magnitudes and use all their digits, so that any other order shows. */
static uint64_t value_ordinary(uint64_t *random, wn_type_t type)
{
    uint64_t bits = unit_random(random);

    switch (type) {
    case WN_TYPE_FLOAT32:
        return (bits & 0x83ffffff) | 0x3c000000;
    case WN_TYPE_FLOAT64:
        return (bits & 0x807fffffffffffff) | 0x3f80000000000000;
    case WN_TYPE_FLOAT16:
        return (bits & 0x8fff) | 0x3000;
    case WN_TYPE_BFLOAT16:
        return (bits & 0x83ff) | 0x3c00;
    default:
        return bits;
    }
}

static uint64_t value_awkward(uint64_t *random, wn_type_t type)
{
    static const uint64_t singles[] = {0x7f800000, 0x7f800001, 0x7fc12345, 0x7f7fffff, 1, 0};
    static const uint64_t doubles[] = {0x7ff0000000000000, 0x7ff0000000000001, 0x7ff8000012345678,
                                       0x7fefffffffffffff, 0x80000000,         0};
    static const uint64_t halves[][WN_COUNT_OF(singles)] = {{0x7c00, 0x7c01, 0x7e45, 0x7bff, 1, 0},
                                                            {0x7f80, 0x7f81, 0x7fc5, 0x7f7f, 1, 0}};
    const uint64_t *whole = wn_type_size(type) == 8 ? doubles : singles;
    const uint64_t *values = wn_type_is_half(type) ? halves[type == WN_TYPE_BFLOAT16] : whole;
    uint64_t value = values[sim_below(random, WN_COUNT_OF(singles))];

    return sim_below(random, 2) == 0 ? value : value | sign_bit(type);
}

/* One element in how many is set in the block at @offset; 0 for none. */
static unsigned block_rarity(uint64_t *random, trial_data_t data, int rank, bool is_last,
                             size_t offset)
{
    static const unsigned patches[] = {0, 1, 500, 0, 0, 2, 20};
    size_t block = offset / BLOCK_BYTES;
    bool is_own = block % 64 == (size_t)rank % 64;

    switch (data) {
    case TRIAL_EMPTY:
        return 0;
    case TRIAL_ELEMENTS:
    case TRIAL_NEGATIVE_ZERO:
        return 100;
    case TRIAL_BLOCKS:
        return sim_below(random, 100) == 0;
    case TRIAL_PATCHES:
        return patches[(offset / PATCH_BYTES + is_last) % WN_COUNT_OF(patches)];
    case TRIAL_ONE_DENSE:
        return is_last;
    case TRIAL_AWKWARD:
        return 10;
    case TRIAL_DISJOINT:
        return is_own;
    case TRIAL_SHARED:
        return block % 16 == 0;
    case TRIAL_ONE_HEAVY:
        return is_last ? block % 10 == 0 : is_own;
    default:
        return 1;
    }
}

static void input_fill(uint8_t *input, const wn_call_t *call, const trial_call_t *spec, int rank,
                       int ranks)
{
    trial_data_t data = spec->data;
    bool negates = data == TRIAL_CANCELLING && rank % 2 == 1;
    uint64_t random = (call->count << 20) + rank - negates;
    size_t size = wn_type_size(call->type);
    unsigned rarity = 0;

    for (size_t offset = 0; offset < call->count * size; offset += size) {
        uint64_t value = data == TRIAL_NEGATIVE_ZERO ? sign_bit(call->type) : 0;

        if (offset % BLOCK_BYTES == 0) {
            rarity = block_rarity(&random, data, rank, rank == ranks - 1, offset);
        }
        if (offset / size + spec->dense_tail >= call->count) {
            rarity = 1;
        }
        if (rarity > 0 && sim_below(&random, rarity) == 0) {
            value = (data == TRIAL_AWKWARD ? value_awkward : value_ordinary)(&random, call->type);
        }
        if (negates) {
            value = call->type >= WN_TYPE_FLOAT32 ? value ^ sign_bit(call->type) : -value;
        }
        if (value != 0) {
            memcpy(input + offset, &value, size);
        }
    }
}

static size_t call_bytes(const wn_call_t *call)
{
    return call->count * wn_type_size(call->type);
}

static void part_prepare(trial_t *trial, size_t index, const trial_call_t *spec)
{
    int rank = (int)(index % trial->shape.ranks);
    wn_call_t *call = &trial->parts[index].call;

    *call = (wn_call_t){
        .type = spec->type, .count = spec->count, .aid = spec->aid, .patience = SIM_PATIENCE};
    /* These need not be the same on all ranks, and change no sum. */
    if (trial->shape.seed % 4 == 3 && rank % 2 == 0 && spec->count < 100000) {
        call->lossless = WN_LOSSLESS_ALWAYS;
        call->aid_window = 8 * WN_KIB;
    }
    if (rank == spec->dissenter && spec->dissent == TRIAL_OTHER_COUNT) {
        call->count = spec->other_count;
    } else if (rank == spec->dissenter && spec->dissent == TRIAL_OTHER_TYPE) {
        call->type = (spec->type + 2) % WN_TYPE_COUNT;
    }

    size_t bytes = call_bytes(call);
    trial->inputs[index] = sim_zeros(bytes, 1);
    input_fill(trial->inputs[index], call, spec, rank, trial->shape.ranks);
    call->source = call->target = memcpy(sim_zeros(bytes, 1), trial->inputs[index], bytes);
    if (spec->place == TRIAL_APART || (spec->place == TRIAL_MIXED && rank % 2 == 0)) {
        call->target = memset(sim_zeros(bytes, 1), JUNK, bytes);
    }
}

static void part_free(trial_t *trial, size_t index)
{
    wn_call_t *call = &trial->parts[index].call;

    if (call->source != call->target) {
        free((void *)call->source);
    }
    free(call->target);
    free(trial->inputs[index]);
}

static bool source_is_intact(const sim_call_t *part, const uint8_t *input)
{
    return memcmp(part->call.source, input, call_bytes(&part->call)) == 0;
}

bool trial_is_untouched(const trial_t *trial, size_t part, size_t start, size_t size)
{
    const wn_call_t *call = &trial->parts[part].call;
    const uint8_t *target = (const uint8_t *)call->target + start;

    if (call->source == call->target) {
        return memcmp(target, trial->inputs[part] + start, size) == 0;
    }
    return size == 0 || (target[0] == JUNK && memcmp(target, target + 1, size - 1) == 0);
}

static void check_sums(const trial_t *trial, size_t call)
{
    const sim_call_t *parts = &trial->parts[call * trial->shape.ranks];
    uint8_t *const *inputs = &trial->inputs[call * trial->shape.ranks];
    size_t bytes = call_bytes(&parts->call);
    uint8_t *sum = sim_zeros(bytes, 1);

    sim_oracle_sum(&trial->cluster.plan, parts->call.type, parts->call.count, inputs, sum);
    for (int rank = 0; rank < trial->shape.ranks; rank++) {
        const sim_call_t *part = &parts[rank];

        trial_require(trial, part->status == WN_OK, "call %zu, rank %d: %s", call, rank,
                      wn_status_string(part->status));
        trial_require(trial, part->outcome.was_aided == parts->outcome.was_aided && !part->is_lost,
                      "call %zu, rank %d: out of step with rank 0", call, rank);
        trial_require(trial, memcmp(part->call.target, sum, bytes) == 0,
                      "call %zu, rank %d: wrong sum", call, rank);
        trial_require(
            trial, part->call.source == part->call.target || source_is_intact(part, inputs[rank]),
            "call %zu, rank %d: source written", call, rank);
    }
    free(sum);
}

static bool claim_is_true(const trial_t *trial, const sim_call_t *parts, wn_claim_t claim)
{
    return claim.rank >= 0 && claim.rank < trial->shape.ranks &&
           parts[claim.rank].call.count == claim.count && parts[claim.rank].call.type == claim.type;
}

static void check_mismatch(const trial_t *trial, size_t call, int dissenter)
{
    const sim_call_t *parts = &trial->parts[call * trial->shape.ranks];
    uint8_t *const *inputs = &trial->inputs[call * trial->shape.ranks];
    wn_tally_t tally = parts->outcome.tally;

    trial_require(trial,
                  claim_is_true(trial, parts, tally.least) &&
                      claim_is_true(trial, parts, tally.greatest) &&
                      tally.least.count <= tally.greatest.count &&
                      (tally.least.rank == dissenter) != (tally.greatest.rank == dissenter),
                  "call %zu: wrong tally", call);
    for (int rank = 0; rank < trial->shape.ranks; rank++) {
        const sim_call_t *part = &parts[rank];

        trial_require(trial, part->status == WN_ERR_MISMATCH, "call %zu, rank %d: %s", call, rank,
                      wn_status_string(part->status));
        trial_require(trial, memcmp(&part->outcome.tally, &tally, sizeof tally) == 0,
                      "call %zu, rank %d: another tally than rank 0's", call, rank);
        trial_require(
            trial,
            source_is_intact(part, inputs[rank]) &&
                trial_is_untouched(trial, part - trial->parts, 0, call_bytes(&part->call)),
            "call %zu, rank %d: buffer written", call, rank);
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
        const wn_call_t *call = &trial->parts[i * trial->shape.ranks].call;

        for (size_t byte = 0, bytes = WN_MIN(call_bytes(call), WN_MIB); byte < bytes; byte++) {
            result.digest = result.digest * 31 + ((const uint8_t *)call->target)[byte];
        }
    }
    return result;
}

wn_plan_t trial_plan(trial_shape_t shape)
{
    int *host_of = sim_hosts(shape.layout, shape.ranks);
    wn_plan_t plan;

    ck_assert_int_eq(wn_plan_init(&plan, shape.ranks, host_of, shape.radix), WN_OK);
    free(host_of);
    return plan;
}

void trial_plan_classes(wn_plan_t *plan, const wn_class_t *class)
{
    plan->class_count = 0;
    do {
        ck_assert_int_eq(wn_plan_add_class(plan, class->up_to, class->span_max, class->weights),
                         WN_OK);
    } while (class ++->up_to != SIZE_MAX);
}

void trial_cluster_init(sim_cluster_t *cluster, trial_shape_t shape)
{
    wn_plan_t plan = trial_plan(shape);

    ck_assert_int_eq(sim_cluster_adopt(cluster, &plan, shape.seed), WN_OK);
}

void trial_open(trial_t *trial, trial_shape_t shape, const wn_plan_t *plan)
{
    *trial = (trial_t){.shape = shape, .sent_before = sim_zeros(shape.ranks, sizeof(uint64_t))};
    snprintf(trial->name, sizeof trial->name, "seed %" PRIu64 ", %d ranks, layout %d, radix %d",
             shape.seed, shape.ranks, shape.layout, shape.radix);
    ck_assert_int_eq(sim_cluster_adopt(&trial->cluster, plan, shape.seed), WN_OK);
}

void trial_open_aided(trial_t *trial, trial_shape_t shape, size_t aggregators)
{
    wn_plan_t plan = trial_plan(shape);

    plan.may_be_aided = true;
    trial_open(trial, shape, &plan);
    ck_assert_int_eq(sim_cluster_attach(&trial->cluster, aggregators), WN_OK);
}

static void trial_free_parts(trial_t *trial)
{
    for (size_t i = 0; i < trial->count * trial->shape.ranks; i++) {
        part_free(trial, i);
    }
    free(trial->parts);
    free(trial->inputs);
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
    trial->inputs = sim_zeros(parts, sizeof *trial->inputs);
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
        if (calls[i].dissent == TRIAL_AGREE) {
            check_sums(trial, i);
        } else {
            check_mismatch(trial, i, calls[i].dissenter);
        }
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
    trial_call_t call = {.type = unit_below(random, WN_TYPE_COUNT)};
    size_t most = bytes / wn_type_size(call.type);

    most >>= unit_below(random, 2) == 0 ? 0 : unit_below(random, 16);
    call.count = unit_below(random, most + 1);
    call.data = unit_below(random, TRIAL_DATA_COUNT);
    call.place = unit_below(random, TRIAL_PLACE_COUNT);
    if (ranks > 1 && unit_below(random, 5) == 0) {
        call.dissenter = (int)unit_below(random, ranks);
        call.other_count = unit_below(random, most + 1);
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

    shape.layout = unit_below(random, SIM_LAYOUT_COUNT);
    shape.radix = radixes[unit_below(random, WN_COUNT_OF(radixes))];
    return shape;
}

void trial_run_random(uint64_t seed, int ranks, size_t calls, size_t bytes)
{
    uint64_t random = seed;
    trial_shape_t shape = trial_shape_random(&random, ranks);
    trial_call_t *list = sim_zeros(calls, sizeof *list);

    for (size_t i = 0; i < calls; i++) {
        list[i] = trial_call_random(&random, ranks, bytes);
    }
    trial_run(shape, list, calls);
    free(list);
}
