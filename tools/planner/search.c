#include "tools/planner/search.h"

#include "agg/topo/schedule.h"
#include "base/median.h"
#include "tools/planner/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HOSTS_MAX = WN_TOPOLOGY_HOSTS_MAX, WEIGHT_MAX = 16 };

/* A rate within this factor of the median is treated as equal to it, because measurements vary that
 * much. */
static const double jitter = 0.65;
/* A choice replaces the best so far only if it takes at most this share of that one's time. */
static const double clear_gain = 0.9;
static const double dense = 0.9;

static const struct {
    size_t bytes; /* the size at which the class's time is predicted */
    size_t up_to;
} sizes[WN_PROPOSAL_SIZES] = {
    {32 * WN_KIB, 64 * WN_KIB}, {256 * WN_KIB, 512 * WN_KIB}, {WN_MIB, 2 * WN_MIB},
    {8 * WN_MIB, 16 * WN_MIB},  {32 * WN_MIB, SIZE_MAX},
};

typedef struct {
    size_t chunk_max;
    uint8_t weights[HOSTS_MAX];
} choice_t;

typedef struct {
    wn_topology_t smoothed; /* the topology without its jitter */
    wn_host_t hosts[HOSTS_MAX];
    wn_switch_t switches[2 * HOSTS_MAX];
    double rates[2 * HOSTS_MAX];
    wn_model_t model;
    wn_plan_t default_plan;

    /* The class being chosen. */
    const wn_plan_t *plan;
    size_t bytes;
    choice_t best, last;
    double time;
} search_t;

static double snap(double rate, double usual)
{
    return rate > usual * jitter && rate * jitter < usual ? usual : rate;
}

/* Copies @topology to search->smoothed, with rates near the median set to the median. Returns
 * whether the cluster is uniform: all hosts are alike, and no uplink is a bottleneck. */
static bool search_smooth(search_t *search, const wn_topology_t *topology)
{
    bool is_even = true;

    search->smoothed = *topology;
    search->smoothed.hosts = search->hosts;
    search->smoothed.switches = search->switches;
    for (int i = 0; i < topology->host_count; i++) {
        search->hosts[i] = topology->hosts[i];
        search->rates[i] = topology->hosts[i].link_rate;
    }

    double link = wn_median_high(search->rates, topology->host_count);
    for (int i = 0; i < topology->host_count; i++) {
        search->hosts[i].link_rate = snap(search->hosts[i].link_rate, link);
        is_even &= search->hosts[i].link_rate == link && search->hosts[i].may_add;
    }
    for (int i = 0; i < topology->switch_count; i++) {
        search->switches[i] = topology->switches[i];
        search->rates[i] = topology->switches[i].uplink_rate;
    }

    double uplink = wn_median_high(search->rates + 1, topology->switch_count - 1);
    for (int i = 1; i < topology->switch_count; i++) {
        is_even &= search->switches[i].uplink_rate > jitter * link * search->switches[i].hosts;
        search->switches[i].uplink_rate = snap(search->switches[i].uplink_rate, uplink);
    }
    return is_even;
}

static bool is_uniform(const choice_t *choice, int hosts)
{
    return memcmp(choice->weights, choice->weights + 1, hosts - 1) == 0;
}

static bool is_same(const choice_t *a, const choice_t *b, int hosts)
{
    return a->chunk_max == b->chunk_max && memcmp(a->weights, b->weights, hosts) == 0;
}

static void search_try(search_t *search, choice_t *choice)
{
    int hosts = search->smoothed.host_count;
    wn_class_t class = {0, choice->chunk_max, is_uniform(choice, hosts) ? NULL : choice->weights};

    if (search->time < INFINITY &&
        (is_same(choice, &search->last, hosts) || is_same(choice, &search->best, hosts))) {
        return;
    }

    double time = wn_model_predict(&search->model, search->plan, &class, search->bytes,
                                   search->smoothed.density);
    search->last = *choice;
    if (time <= clear_gain * search->time) {
        search->best = *choice;
        search->time = time;
    }
}

/* Returns the rate of a host's link or, with @shares_uplinks, its share of the slowest uplink above
 * it if that is less. */
static double host_capacity(const wn_topology_t *topology, const wn_host_t *host,
                            bool shares_uplinks)
{
    double rate = host->may_add ? host->link_rate : 0;

    for (int at = host->behind; shares_uplinks && at != 0; at = topology->switches[at].parent) {
        rate = fmin(rate, topology->switches[at].uplink_rate / topology->switches[at].hosts);
    }
    return rate;
}

/* Tries weights that balance the links. Each link must carry its own host's data whichever host
 * adds, so a weight should follow the capacity that is left above some reserve. Several reserves
 * are tried. */
static void search_weights(search_t *search, bool shares_uplinks)
{
    const wn_topology_t *topology = &search->smoothed;
    choice_t choice = {.chunk_max = WN_WIRE_CHUNK_MAX};
    double most = 0;

    for (int host = 0; host < topology->host_count; host++) {
        search->rates[host] = host_capacity(topology, &topology->hosts[host], shares_uplinks);
        most = fmax(most, search->rates[host]);
    }
    for (int quarters = 3; quarters >= 0; quarters--) {
        double reserve = most * quarters / 4;

        for (int host = 0; host < topology->host_count; host++) {
            double excess = fmax(search->rates[host] - reserve, 0);

            choice.weights[host] = (uint8_t)lround(WEIGHT_MAX * excess / (most - reserve));
        }
        search_try(search, &choice);
    }
}

/* Tries halving the number of roots, again and again. With fewer roots, a small sum is cut into
 * fewer and longer chunks. */
static void search_roots(search_t *search)
{
    choice_t choice = search->best;
    int roots;

    do {
        roots = 0;
        for (int host = 0; host < search->smoothed.host_count; host++) {
            if (choice.weights[host] > 0 && roots++ % 2 == 1) {
                choice.weights[host] = 0;
            }
        }
        search_try(search, &choice);
    } while (roots > 2);
}

static void search_class(search_t *search, const wn_plan_t *plan, size_t bytes)
{
    choice_t choice = {.chunk_max = WN_WIRE_CHUNK_MAX};

    search->plan = plan;
    search->bytes = bytes;
    search->time = INFINITY;
    for (int host = 0; host < plan->ranks; host++) {
        choice.weights[host] = search->hosts[host].may_add ? WEIGHT_MAX : 0;
    }
    search_try(search, &choice);
    search_weights(search, false);
    search_weights(search, true);
    if (bytes <= WN_MIB) {
        search_roots(search);
    }
    choice = search->best;
    for (size_t chunk = 16 * WN_KIB; chunk >= WN_WIRE_CHUNK_MIN && bytes <= 8 * WN_MIB;
         chunk /= 2) {
        choice.chunk_max = chunk;
        search_try(search, &choice);
    }
}

/* Chooses the size classes of @plan. Returns the geometric mean of their times, or infinity on
 * failure. */
static double search_classes(search_t *search, wn_plan_t *plan)
{
    choice_t before = {0};
    double product = 1;

    for (size_t i = 0; i < WN_PROPOSAL_SIZES; i++) {
        choice_t *best = &search->best;

        search_class(search, plan, sizes[i].bytes);
        product *= search->time;
        if (i > 0 && is_same(best, &before, plan->ranks)) {
            plan->classes[plan->class_count - 1].up_to = sizes[i].up_to;
        } else if (wn_plan_add_class(plan, sizes[i].up_to, best->chunk_max,
                                     is_uniform(best, plan->ranks) ? NULL : best->weights) !=
                   WN_OK) {
            return INFINITY;
        }
        before = *best;
    }
    return pow(product, 1.0 / WN_PROPOSAL_SIZES);
}

/* Adds levels to @plan until all hosts behind each switch of @depth form one group. */
static bool tree_gather(wn_plan_t *plan, const wn_topology_t *topology, int depth, int radix)
{
    int items = plan->levels == 0 ? plan->ranks : plan->level[plan->levels - 1].groups;
    int first[2 * HOSTS_MAX] = {0}; /* the first item behind each switch, plus 1 */
    int group_of[HOSTS_MAX];
    wn_plan_t part;

    for (int item = 0; item < items; item++) {
        int host = item;

        for (int level = plan->levels - 1; level >= 0; level--) {
            host = wn_plan_member(plan, level, host, 0);
        }

        int at = topology->hosts[host].behind;
        while (wn_switch_depth(topology, at) > depth) {
            at = topology->switches[at].parent;
        }
        first[at] = first[at] == 0 ? item + 1 : first[at];
        group_of[item] = wn_switch_depth(topology, at) == depth ? first[at] - 1 : item;
    }
    wn_plan_begin(&part, items, 0);

    bool is_sound = wn_plan_group_hosts(&part, group_of, radix) == WN_OK;
    for (int level = 0; level < part.levels && is_sound; level++) {
        is_sound = wn_plan_add_level(plan, part.level[level].group_of) == WN_OK;
    }
    wn_plan_cleanup(&part);
    return is_sound;
}

/* Whether a job's limits on depth, period and fan-out still hold once the ranks of each host are
 * added below the tree. */
static bool tree_is_feasible(const wn_plan_t *plan, const wn_topology_t *topology)
{
    double period = 8; /* allows for the resolution of the weights */
    size_t ranks = 1;
    int others = 0;

    for (int host = 0; host < topology->host_count; host++) {
        ranks = WN_MAX(ranks, topology->hosts[host].ranks);
    }
    for (; ranks > 1; ranks = wn_div_up(ranks, WN_PLAN_RADIX)) {
        period *= (double)WN_MIN(ranks, WN_PLAN_RADIX);
        others += WN_PLAN_RADIX - 1;
    }
    for (int level = 0; level < plan->levels; level++) {
        period *= plan->level[level].widest;
        others += plan->level[level].widest - 1;
    }
    return plan->levels <= WN_PLAN_FILE_DEPTH_MAX && period <= WN_PERIOD_MAX &&
           others <= WN_FANOUT_MAX;
}

/* Builds a tree whose groups follow the switches down to @depth. */
static bool tree_build(wn_plan_t *plan, const wn_topology_t *topology, int depth, int radix)
{
    bool is_sound = true;

    wn_plan_begin(plan, topology->host_count, topology->host_count);
    for (; depth >= 0 && is_sound; depth--) {
        is_sound = tree_gather(plan, topology, depth, radix);
    }
    return is_sound && wn_plan_is_complete(plan) && tree_is_feasible(plan, topology);
}

/* The default tree comes first, so any other has to beat it. */
static void search_trees(search_t *search, wn_proposal_t *proposal)
{
    double best = INFINITY;
    int deepest = 0;

    for (int at = 1; at < search->smoothed.switch_count; at++) {
        deepest = WN_MAX(deepest, wn_switch_depth(&search->smoothed, at));
    }
    for (int radix = WN_PLAN_RADIX; radix <= 2 * WN_PLAN_RADIX; radix *= 2) {
        for (int depth = radix == WN_PLAN_RADIX ? 0 : deepest; depth <= deepest; depth++) {
            wn_plan_t plan;
            double time = tree_build(&plan, &search->smoothed, depth, radix)
                              ? search_classes(search, &plan)
                              : INFINITY;

            if (time < clear_gain * best) {
                wn_plan_cleanup(&proposal->plan);
                proposal->plan = plan;
                proposal->is_default = depth == 0 && radix == WN_PLAN_RADIX &&
                                       plan.class_count == 1 && plan.classes[0].weights == NULL &&
                                       plan.classes[0].chunk_max == WN_WIRE_CHUNK_MAX;
                best = time;
            } else {
                wn_plan_cleanup(&plan);
            }
        }
    }
}

static wn_prediction_t predict(search_t *search, const wn_plan_t *plan, size_t bytes,
                               double density)
{
    const wn_class_t *class = plan->classes;

    while (bytes > class->up_to) {
        class += 1;
    }
    return (wn_prediction_t){bytes, wn_model_predict(&search->model, plan, class, bytes, density),
                             wn_model_predict(&search->model, &search->default_plan,
                                              search->default_plan.classes, bytes, density)};
}

static int compare_timings(const void *a, const void *b)
{
    size_t left = ((const wn_timing_t *)a)->bytes;
    size_t right = ((const wn_timing_t *)b)->bytes;

    return (left > right) - (left < right);
}

/* Makes a hybrid rule from the longest run of timed sizes at which the real MPI is clearly faster.
 * The probe timed Winnow with the default plan, so those times are first scaled by the new plan's
 * gain. */
static bool search_hybrid(search_t *search, wn_proposal_t *proposal)
{
    size_t count = proposal->topology->timing_count;
    wn_timing_t *timings = calloc(count + 1, sizeof *timings);
    size_t from = 0;
    size_t run = 0;
    size_t longest = 0;

    if (timings == NULL) {
        return false;
    }
    memcpy(timings, proposal->topology->timings, count * sizeof *timings);
    qsort(timings, count, sizeof *timings, compare_timings);
    for (const wn_timing_t *timing = timings; timing < timings + count; timing++) {
        if (timing->density < dense) {
            continue;
        }

        wn_prediction_t times = predict(search, &proposal->plan, timing->bytes, timing->density);
        double winnow_time = timing->winnow_time * times.time / times.default_time;

        run = timing->mpi_time < clear_gain * clear_gain * winnow_time ? run + 1 : 0;
        from = run == 1 ? timing->bytes : from;
        if (run > 0 && run >= longest) {
            longest = run;
            proposal->hybrid = (wn_hybrid_rule_t){from, timing->bytes, dense};
        }
    }
    free(timings);
    return true;
}

static bool search_run(search_t *search, wn_proposal_t *proposal)
{
    const wn_topology_t *topology = proposal->topology;
    int host_of[HOSTS_MAX];

    for (int host = 0; host < topology->host_count; host++) {
        host_of[host] = host;
    }
    if (wn_plan_init(&search->default_plan, topology->host_count, host_of, WN_PLAN_RADIX) !=
            WN_OK ||
        wn_plan_init(&proposal->plan, topology->host_count, host_of, WN_PLAN_RADIX) != WN_OK) {
        return false;
    }
    if (!search_smooth(search, topology)) {
        search->model.topology = &search->smoothed;
        search_trees(search, proposal);
    }
    search->model.topology = topology;
    for (size_t i = 0; i < WN_PROPOSAL_SIZES; i++) {
        proposal->prediction[i] =
            predict(search, &proposal->plan, sizes[i].bytes, topology->density);
    }
    return true;
}

bool wn_proposal_search(wn_proposal_t *proposal, const wn_topology_t *topology, bool wants_hybrid)
{
    search_t *search = calloc(1, sizeof *search);

    *proposal = (wn_proposal_t){.topology = topology, .is_default = true};
    if (search == NULL) {
        return false;
    }

    bool is_done =
        search_run(search, proposal) && (!wants_hybrid || search_hybrid(search, proposal));
    wn_plan_cleanup(&search->default_plan);
    free(search);
    return is_done;
}

void wn_proposal_cleanup(wn_proposal_t *proposal)
{
    wn_plan_cleanup(&proposal->plan);
}
