#include "unit_tests/agg/support/scale.h"

#include "base/util.h"
#include "unit_tests/agg/support/cluster.h"
#include "unit_tests/agg/support/heap.h"
#include "unit_tests/agg/support/oracle.h"
#include "unit_tests/agg/support/support.h"

#include <string.h>

enum { BLOCK_FLOATS = 64, BLOCK_RARITY = 100 };

/* Weighs a twin of the rank's team. That counts the plan too, which a team keeps only if it has
 * aggregators, so a copy of the plan alone is weighed and taken off. */
static size_t heap_bytes(sim_cluster_t *cluster, int rank)
{
    wn_team_t team;
    wn_plan_t plan;
    size_t start = sim_heap.allocated;

    sim_must(sim_plan_copy(&plan, &cluster->plan));
    wn_plan_cleanup(&plan);

    size_t plan_bytes = sim_heap.allocated - start;
    sim_must(sim_cluster_build_team(cluster, rank, &team));
    wn_team_cleanup(&team);
    return sim_heap.allocated - start - 2 * plan_bytes + sizeof team;
}

static void *input_create(scale_case_t spec, int rank)
{
    size_t count = spec.bytes / sizeof(float);
    float *input = sim_zeros(spec.bytes, 1);
    uint64_t places = spec.data == SCALE_SAME ? 0 : rank;
    uint64_t values = ~(uint64_t)rank;

    for (size_t first = 0; first < count; first += BLOCK_FLOATS) {
        bool is_set = spec.data == SCALE_DENSE || sim_below(&places, BLOCK_RARITY) == 0;

        for (size_t i = first; is_set && i < WN_MIN(first + BLOCK_FLOATS, count); i++) {
            input[i] = 1 + (float)sim_below(&values, 1 << 24);
        }
    }
    return input;
}

static bool call_is_right(sim_cluster_t *cluster, scale_case_t spec)
{
    size_t count = spec.bytes / sizeof(float);
    uint8_t **buffers = sim_zeros(spec.ranks, sizeof *buffers);
    sim_call_t *parts = sim_zeros(spec.ranks, sizeof *parts);
    uint8_t *sum = sim_zeros(spec.bytes, 1);

    for (int rank = 0; rank < spec.ranks; rank++) {
        buffers[rank] = input_create(spec, rank);
        parts[rank].args.call = (wn_call_t){.type = WN_TYPE_FLOAT32,
                                            .count = count,
                                            .source = buffers[rank],
                                            .target = buffers[rank]};
    }
    sim_oracle_sum(&cluster->plan, WN_TYPE_FLOAT32, count, buffers, sum);

    bool is_right = sim_cluster_run(cluster, parts, 1) == SIM_FINISHED;
    for (int rank = 0; rank < spec.ranks; rank++) {
        is_right &= parts[rank].status == WN_OK && memcmp(buffers[rank], sum, spec.bytes) == 0;
        free(buffers[rank]);
    }
    free(sum);
    free(parts);
    free(buffers);
    return is_right;
}

static void figure_add(scale_figure_t *figure, uint64_t value, int ranks)
{
    figure->mean += (double)value / ranks;
    figure->worst = WN_MAX(figure->worst, (double)value);
}

scale_result_t scale_run(scale_case_t spec)
{
    int *host_of = sim_zeros(spec.ranks, sizeof *host_of);
    sim_cluster_t cluster;
    wn_plan_t plan;

    for (int rank = 0; rank < spec.ranks; rank++) {
        host_of[rank] = rank / spec.ranks_a_host;
    }
    sim_must(wn_plan_init(&plan, spec.ranks, host_of, WN_PLAN_RADIX));
    sim_must(sim_cluster_adopt(&cluster, &plan, 1));
    free(host_of);

    scale_result_t result = {.levels = cluster.plan.levels};
    result.is_right = call_is_right(&cluster, spec);
    for (int rank = 0; rank < spec.ranks; rank++) {
        const sim_traffic_t *traffic = sim_network_traffic(cluster.network, rank);
        size_t heap = heap_bytes(&cluster, rank);

        figure_add(&result.sent, traffic->bytes, spec.ranks);
        figure_add(&result.peers, traffic->peers, spec.ranks);
        figure_add(&result.heap, heap, spec.ranks);
        figure_add(&result.memory, heap + (size_t)traffic->peak_packets * WN_PACKET_MAX,
                   spec.ranks);
    }
    result.is_right &= sim_cluster_cleanup(&cluster) == 0;
    return result;
}
