#include "tools/probe/infer.h"

#include "base/median.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

/* Other traffic can only lower a rate, so each figure is the best of several tries. Reporting a
 * switch that does not exist does the most harm, so the test for a shared uplink gets the most
 * tries. */
enum { PAIR_TRIES = 2, LINK_TRIES = 4, CUT_TRIES = 6, FAN_IN = 3, SWEEPS = 16 };

#define SLOW_SHARE 0.6  /* a host below this share of the median link rate is slow */
#define NEAR_SHARE 0.8  /* a pair with this share of its hosts' best rate is near */
#define CUT_SHARE  0.75 /* a group below this share of its links' rates shares an uplink */

typedef struct {
    int hosts;
    wn_probe_round_t *round;
    void *context;
    wn_probe_shape_t *shape;
    double *pairs; /* hosts x hosts, each measured while all other hosts were busy too */
    /* The following arrays have one entry for each host. */
    double *best; /* the highest rate among the host's pairs */
    double *rates;
    double *scratch;
    int *order; /* shuffled, so that every pairing is likely to cross the uplinks */
    int *targets;
    int *group; /* identified by a host's number; WN_PROBE_NONE for a slow host */
    int *members;
} inference_t;

int wn_probe_pairing_count(int hosts)
{
    return hosts + hosts % 2 - 1;
}

int wn_probe_partner(int hosts, int pairing, int host)
{
    int pivot = wn_probe_pairing_count(hosts);
    int partner = host == pairing ? pivot : (2 * pairing - host + pivot) % pivot;

    if (host == pivot) {
        return pairing;
    }
    return partner < hosts ? partner : WN_PROBE_NONE;
}

static double *pair(const inference_t *inference, int a, int b)
{
    return &inference
                ->pairs[(size_t)WN_MIN(a, b) * (size_t)inference->hosts + (size_t)WN_MAX(a, b)];
}

static void fill_none(int *list, int length)
{
    for (int i = 0; i < length; i++) {
        list[i] = WN_PROBE_NONE;
    }
}

static void shuffle(int *order, int length)
{
    uint64_t state = 1;

    for (int i = 0; i < length; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        int other = (int)((state >> 33) % (uint64_t)(i + 1));

        order[i] = order[other];
        order[other] = i;
    }
}

/* Returns the highest total rate that all hosts receive in up to @tries rounds. It stops early once
 * the total reaches @enough. */
static double best_total(inference_t *inference, const char *stage, int tries, double enough)
{
    double best = 0;

    for (int i = 0; i < tries && (i == 0 || best < enough); i++) {
        double total = 0;

        inference->round(inference->context, stage, inference->targets, inference->rates);
        for (int host = 0; host < inference->hosts; host++) {
            total += inference->rates[host];
        }
        best = WN_MAX(best, total);
    }
    return best;
}

static void note_pairs(inference_t *inference)
{
    for (int host = 0; host < inference->hosts; host++) {
        int partner = inference->targets[host];

        if (partner != WN_PROBE_NONE) {
            double rate = (inference->rates[host] + inference->rates[partner]) / 2;

            *pair(inference, host, partner) = WN_MAX(*pair(inference, host, partner), rate);
            inference->best[host] = WN_MAX(inference->best[host], rate);
        }
    }
}

/* Measures every pair of hosts. A pairing is repeated only after all the others, so that one burst
 * of other traffic cannot spoil both of its tries. */
static void measure_pairs(inference_t *inference)
{
    int pairings = wn_probe_pairing_count(inference->hosts);

    for (int i = 0; i < PAIR_TRIES * pairings; i++) {
        for (int seat = 0; seat < inference->hosts; seat++) {
            int other = wn_probe_partner(inference->hosts, i % pairings, seat);

            inference->targets[inference->order[seat]] =
                other < 0 ? other : inference->order[other];
        }
        inference->round(inference->context, "all pairs under load", inference->targets,
                         inference->rates);
        note_pairs(inference);
    }
}

static void aim_best_partners(inference_t *inference, int host)
{
    fill_none(inference->targets, inference->hosts);
    for (int i = 0; i < WN_MIN(FAN_IN, inference->hosts - 1); i++) {
        int best = WN_PROBE_NONE;

        for (int other = 0; other < inference->hosts; other++) {
            if (other != host && inference->targets[other] == WN_PROBE_NONE &&
                (best < 0 || *pair(inference, host, other) > *pair(inference, host, best))) {
                best = other;
            }
        }
        inference->targets[best] = host;
    }
}

/* Measures each host's link with several senders at once, because the link may be faster than that
 * of any one sender. */
static void measure_links(inference_t *inference)
{
    double *links = inference->shape->link_mbit;

    for (int i = 0; i < LINK_TRIES * inference->hosts; i++) {
        int host = i % inference->hosts;

        aim_best_partners(inference, host);
        double rate = best_total(inference, "each host's link", 1, 0);

        links[host] = WN_MAX(links[host], rate);
    }
}

static void set_slow_hosts_aside(inference_t *inference)
{
    const double *links = inference->shape->link_mbit;

    memcpy(inference->scratch, links, (size_t)inference->hosts * sizeof(*links));

    double usual = wn_median_high(inference->scratch, (size_t)inference->hosts);
    for (int host = 0; host < inference->hosts; host++) {
        bool is_slow = links[host] < SLOW_SHARE * usual;

        inference->group[host] = is_slow ? WN_PROBE_NONE : host;
    }
}

static double nearness(const inference_t *inference, int a, int b)
{
    double most = WN_MIN(inference->best[a], inference->best[b]);

    return most > 0 ? *pair(inference, a, b) / most : 0;
}

/* Returns the nearness above which two hosts count as behind one switch. It is lower where most
 * pairs are far below their best rate, which leaves more margin for noise. */
static double near_threshold(const inference_t *inference)
{
    double sum = 0;

    for (int a = 0; a < inference->hosts; a++) {
        for (int b = 0; b < a; b++) {
            sum += nearness(inference, a, b);
        }
    }
    return WN_MIN(NEAR_SHARE, 0.5 + sum / inference->hosts / (inference->hosts - 1));
}

/* Returns the group that @host is nearest to. Every member of a group votes, so a few badly
 * measured pairs do no harm. */
static int nearest_group(inference_t *inference, int host, double threshold)
{
    double *votes = inference->scratch;
    int best = inference->group[host];

    memset(votes, 0, (size_t)inference->hosts * sizeof(*votes));
    for (int other = 0; other < inference->hosts; other++) {
        if (other != host && inference->group[other] != WN_PROBE_NONE) {
            votes[inference->group[other]] += nearness(inference, host, other) - threshold;
        }
    }
    for (int group = 0; group < inference->hosts; group++) {
        if (votes[group] > votes[best]) {
            best = group;
        }
    }
    return best;
}

static void form_groups(inference_t *inference)
{
    double threshold = near_threshold(inference);

    for (int i = 0; i < SWEEPS * inference->hosts; i++) {
        int host = i % inference->hosts;

        if (inference->group[host] != WN_PROBE_NONE) {
            inference->group[host] = nearest_group(inference, host, threshold);
        }
    }
}

static int list_members(inference_t *inference, int group)
{
    int size = 0;

    for (int host = 0; host < inference->hosts; host++) {
        if (inference->group[host] == group) {
            inference->members[size++] = host;
        }
    }
    return size;
}

static int aim_outsiders(inference_t *inference, int group, int size, bool slow_ones)
{
    int senders = 0;

    for (int seat = 0; seat < inference->hosts && senders < 2 * size; seat++) {
        int host = inference->order[seat];

        if (inference->group[host] != group &&
            (inference->group[host] == WN_PROBE_NONE) == slow_ones) {
            inference->targets[host] = inference->members[senders++ % size];
        }
    }
    return senders;
}

/* Directs streams into @group from outside, and returns the total rate that the hosts' own links
 * would allow. A slow host may really be inside the group, so slow hosts send only if no other host
 * can. */
static double aim_at_group(inference_t *inference, int group, int size)
{
    const double *links = inference->shape->link_mbit;
    double allowed = 0;

    fill_none(inference->targets, inference->hosts);
    if (aim_outsiders(inference, group, size, false) == 0) {
        aim_outsiders(inference, group, size, true);
    }
    for (int i = 0; i < size; i++) {
        double offered = 0;

        for (int host = 0; host < inference->hosts; host++) {
            offered += inference->targets[host] == inference->members[i] ? links[host] : 0;
        }
        allowed += WN_MIN(offered, links[inference->members[i]]);
    }
    return allowed;
}

/* Finds the slow hosts that are behind switch @index. While the uplink is saturated, one more
 * sender raises the group's total only if it is behind the same switch. A very slow host adds too
 * little to be noticed. */
static void adopt_slow_hosts(inference_t *inference, int index)
{
    wn_probe_shape_t *shape = inference->shape;

    for (int host = 0; host < inference->hosts; host++) {
        double uplink = shape->uplink_mbit[index];
        double enough = uplink + WN_MAX(shape->link_mbit[host] / 2, uplink / 10);

        if (inference->group[host] != WN_PROBE_NONE || shape->switch_of[host] != WN_PROBE_NONE ||
            inference->targets[host] != WN_PROBE_NONE) {
            continue;
        }
        inference->targets[host] = inference->members[0];
        if (best_total(inference, "the places of slow hosts", PAIR_TRIES, enough) >= enough) {
            shape->switch_of[host] = index;
        }
        inference->targets[host] = WN_PROBE_NONE;
    }
}

/* Records a switch for @group, but only if streams into the group show a shared bottleneck. */
static void test_group(inference_t *inference, int group, bool adopt)
{
    wn_probe_shape_t *shape = inference->shape;
    int size = list_members(inference, group);
    double enough = size < 2 ? 0 : CUT_SHARE * aim_at_group(inference, group, size);
    double total = enough > 0 ? best_total(inference, "shared uplinks", CUT_TRIES, enough) : 0;

    if (total >= enough) {
        return;
    }
    for (int i = 0; i < size; i++) {
        shape->switch_of[inference->members[i]] = shape->switches;
    }
    shape->uplink_mbit[shape->switches] = total;
    if (adopt) {
        adopt_slow_hosts(inference, shape->switches);
    }
    shape->switches++;
}

static void find_switches(inference_t *inference)
{
    wn_probe_shape_t *shape = inference->shape;
    int slow = list_members(inference, WN_PROBE_NONE);
    int groups = 0;

    for (int group = 0; group < inference->hosts; group++) {
        groups += list_members(inference, group) > 1;
    }
    /* Slow hosts are placed only if there are few of them, because trying each in each group could
     * take quadratic time. */
    for (int group = 0; group < inference->hosts; group++) {
        test_group(inference, group, slow * groups <= 2 * inference->hosts);
    }
    if (shape->switches != 1) {
        return;
    }
    /* If only one switch was found, the other hosts may be a second rack whose rates differed too
     * much to be grouped. Test them as one group. */
    for (int host = 0; host < inference->hosts; host++) {
        inference->group[host] = shape->switch_of[host] == WN_PROBE_NONE;
    }
    test_group(inference, 1, false);
}

static void run_inference(inference_t *inference)
{
    fill_none(inference->shape->switch_of, inference->hosts);
    if (inference->hosts < 2) {
        return;
    }
    shuffle(inference->order, inference->hosts);
    measure_pairs(inference);
    measure_links(inference);
    set_slow_hosts_aside(inference);
    form_groups(inference);
    find_switches(inference);
}

bool wn_probe_infer(int hosts, wn_probe_round_t *round, void *context, wn_probe_shape_t *shape)
{
    size_t n = (size_t)hosts;
    double *reals = calloc((n + 3) * n, sizeof(*reals));
    int *numbers = calloc(4 * n, sizeof(*numbers));

    *shape = (wn_probe_shape_t){.hosts = hosts,
                                .link_mbit = calloc(n, sizeof(double)),
                                .switch_of = calloc(n, sizeof(int)),
                                .uplink_mbit = calloc(n, sizeof(double))};
    bool has_memory = reals != NULL && numbers != NULL && shape->link_mbit != NULL &&
                      shape->switch_of != NULL && shape->uplink_mbit != NULL;

    if (has_memory) {
        run_inference(&(inference_t){.hosts = hosts,
                                     .round = round,
                                     .context = context,
                                     .shape = shape,
                                     .best = reals,
                                     .rates = reals + n,
                                     .scratch = reals + 2 * n,
                                     .pairs = reals + 3 * n,
                                     .order = numbers,
                                     .targets = numbers + n,
                                     .group = numbers + 2 * n,
                                     .members = numbers + 3 * n});
    }
    free(reals);
    free(numbers);
    return has_memory;
}

void wn_probe_shape_free(wn_probe_shape_t *shape)
{
    free(shape->link_mbit);
    free(shape->switch_of);
    free(shape->uplink_mbit);
}
