#include "tools/planner/model.h"

#include "agg/proto/wire.h"
#include "agg/topo/owner_map.h"
#include "base/util.h"

#include <math.h>
#include <string.h>

static const double message_time = 1.5; /* microseconds for a core to send or receive one */
static const double header_bytes = 64;

/* Works out the share of zeros in each partial sum, assuming that the ranks have their zeros in
 * independent places. */
static void model_fill_in(wn_model_t *model, const wn_plan_t *plan, double density)
{
    for (int host = 0; host < plan->ranks; host++) {
        model->zeros[0][host] = pow(1 - density, (double)model->topology->hosts[host].ranks);
    }
    for (int level = 0; level < plan->levels; level++) {
        for (int group = 0; group < plan->level[level].groups; group++) {
            double zeros = 1;

            for (int i = 0; i < wn_plan_group_size(plan, level, group); i++) {
                zeros *= model->zeros[level][wn_plan_member(plan, level, group, i)];
            }
            model->zeros[level + 1][group] = zeros;
        }
    }
}

static void load_add(wn_load_t *load, double out, double in, double messages)
{
    load->out += out;
    load->in += in;
    load->messages += messages;
}

/* Charges @count messages each way, with @there bytes in all from @a to @b, and @back in return. */
static void model_charge(wn_model_t *model, int a, int b, double there, double back, double count)
{
    const wn_switch_t *switches = model->topology->switches;
    int near = model->topology->hosts[a].behind;
    int far = model->topology->hosts[b].behind;

    load_add(&model->link[a], there, back, 2 * count);
    load_add(&model->link[b], back, there, 2 * count);
    /* Climb to the common switch. The smaller of the two cannot hold the other, so it is the one
     * that moves up. */
    while (near != far) {
        if (switches[near].hosts <= switches[far].hosts) {
            load_add(&model->uplink[near], there, back, 2 * count);
            near = switches[near].parent;
        } else {
            load_add(&model->uplink[far], back, there, 2 * count);
            far = switches[far].parent;
        }
    }
}

static bool is_exchange(const wn_plan_t *plan, int level)
{
    return level == plan->levels - 1 && plan->level[level].widest == 2;
}

/* Charges the messages of @chunk, which stands for @count chunks of @bytes in all. The owner array
 * is updated in place: groups are numbered in the order of their first members, so a group's entry
 * only overwrites one that is no longer needed. */
static void model_follow(wn_model_t *model, const wn_owner_map_t *map, size_t chunk, double bytes,
                         double count)
{
    const wn_plan_t *plan = map->plan;
    double sum = 1 - model->zeros[plan->levels][0];

    for (int host = 0; host < plan->ranks; host++) {
        model->owner[host] = host;
    }
    for (int level = 0; level < plan->levels; level++) {
        const wn_plan_level_t *tier = &plan->level[level];
        const double *zeros = model->zeros[level];

        for (int group = 0; group < tier->groups; group++) {
            int parent =
                wn_plan_member(plan, level, group, wn_owner_map_parent(map, level, group, chunk));
            double answer = is_exchange(plan, level) ? 1 - zeros[parent] : sum;

            for (int i = tier->first[group]; i < tier->first[group + 1]; i++) {
                int child = tier->members[i];

                if (child != parent) {
                    model_charge(model, model->owner[child], model->owner[parent],
                                 bytes * (1 - zeros[child]), bytes * answer, count);
                }
            }
            model->owner[group] = model->owner[parent];
        }
    }
}

static double load_time(const wn_load_t *load, double rate)
{
    return (WN_MAX(load->out, load->in) + load->messages / 2 * header_bytes) / rate;
}

/* Returns the processor time of one rank of @host. The rank passes over its buffer, handles its
 * share of the host's messages, and exchanges chunks with the host's other ranks. */
static double core_time(const wn_host_t *host, const wn_load_t *load, double bytes, double sum)
{
    double ranks = (double)host->ranks;

    return (bytes + (load->out + load->in) / ranks) / host->copy_rate +
           load->messages * message_time / ranks +
           2 * (ranks - 1) / ranks * (bytes * sum / host->local_rate + host->local_latency);
}

/* Returns the time of the busiest link or core, plus the time to fill the pipeline. Filling costs
 * one latency for each hop of the first chunk, and on average half a chunk's transmission time for
 * each hop but the first. */
static double model_time(const wn_model_t *model, const wn_plan_t *plan, double bytes, double chunk)
{
    const wn_topology_t *topology = model->topology;
    double sum = 1 - model->zeros[plan->levels][0];
    int hops = plan->ranks == 1 ? 0 : 2 * plan->levels - is_exchange(plan, plan->levels - 1);
    double busiest = 0;
    double latency = 0;
    double slowest = INFINITY;

    for (int i = 0; i < topology->host_count; i++) {
        const wn_host_t *host = &topology->hosts[i];

        busiest = fmax(busiest, load_time(&model->link[i], host->link_rate));
        busiest = fmax(busiest, core_time(host, &model->link[i], bytes, sum));
        latency = fmax(latency, host->latency);
        slowest = fmin(slowest, host->link_rate);
    }

    double farthest = latency;
    for (int i = 1; i < topology->switch_count; i++) {
        busiest = fmax(busiest, load_time(&model->uplink[i], topology->switches[i].uplink_rate));
        farthest = fmax(farthest, topology->switches[i].latency);
    }
    return busiest + hops * latency + WN_MIN(hops, 2) * (farthest - latency) +
           WN_MAX(hops - 1, 0) * chunk * sum / slowest / 2;
}

/* Returns the chunk size that wn_buffer_cut() would choose, counting one root for each host that
 * has a weight. */
static size_t chunk_bytes(const wn_topology_t *topology, const wn_class_t *class, size_t bytes)
{
    size_t roots = 0;

    for (int host = 0; host < topology->host_count; host++) {
        roots += class->weights == NULL || class->weights[host] > 0;
    }
    roots = WN_MAX(roots, 1);

    size_t turns = WN_MAX(wn_div_up(bytes, roots * class->chunk_max), 1);
    return WN_MAX(wn_round_up(wn_div_up(bytes, roots * turns), WN_LINE_BYTES), WN_WIRE_CHUNK_MIN);
}

double wn_model_predict(wn_model_t *model, const wn_plan_t *plan, const wn_class_t *class,
                        size_t bytes, double density)
{
    size_t length = chunk_bytes(model->topology, class, bytes);
    size_t chunks = wn_div_up(bytes, length);
    wn_owner_map_t map;

    if (wn_owner_map_init(&map, plan, class->weights) != WN_OK) {
        return INFINITY;
    }
    memset(model->link, 0, plan->ranks * sizeof *model->link);
    memset(model->uplink, 0, model->topology->switch_count * sizeof *model->uplink);
    model_fill_in(model, plan, density);
    for (size_t chunk = 0; chunk < WN_MIN(chunks, map.period); chunk++) {
        double count = (double)wn_div_up(chunks - chunk, map.period);

        model_follow(model, &map, chunk, count * (double)bytes / (double)chunks, count);
    }
    wn_owner_map_cleanup(&map);
    return model_time(model, plan, (double)bytes, (double)bytes / (double)chunks);
}
