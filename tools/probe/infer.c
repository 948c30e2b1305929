#include "tools/probe/infer.h"

#include "base/median.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

/* Other load only lowers a rate, so each figure is the best of some tries. A false switch costs
 * the most, so that test gets the most. */
enum { PAIR_TRIES = 2, LINK_TRIES = 4, CUT_TRIES = 6, FAN_IN = 3, SWEEPS = 16 };

#define SLOW_SHARE 0.6  /* of the median link: below it, pairs say little of a host's place */
#define NEAR_SHARE 0.8  /* of its hosts' best: a pair that gets this much is not held back */
#define CUT_SHARE  0.75 /* of what the links allow: below it, a group has a shared bottleneck */

typedef struct {
    int hosts;
    wn_probe_round_t *round;
    void *context;
    wn_probe_shape_t *shape;
    double *pairs; /* hosts x hosts, each measured while all other hosts were busy too */
    /* The rest are by host. */
    double *best; /* of its pairs */
    double *rates;
    double *scratch;
    int *order; /* shuffled, so that no way of naming hosts keeps a turn off the uplinks */
    int *targets;
    int *group; /* named by a host's number; slow hosts have WN_PROBE_NONE */
    int *members;
} study_t;

int wn_probe_turns(int hosts)
{
    return hosts + hosts % 2 - 1;
}

int wn_probe_partner(int hosts, int turn, int host)
{
    int pivot = wn_probe_turns(hosts);
    int partner = host == turn ? pivot : (2 * turn - host + pivot) % pivot;

    if (host == pivot) {
        return turn;
    }
    return partner < hosts ? partner : WN_PROBE_NONE;
}

static double *pair(const study_t *study, int a, int b)
{
    return &study->pairs[(size_t)WN_MIN(a, b) * (size_t)study->hosts + (size_t)WN_MAX(a, b)];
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

/* The most that all hosts receive together. It stops early at @enough. */
static double best_total(study_t *study, const char *stage, int tries, double enough)
{
    double best = 0;

    for (int i = 0; i < tries && (i == 0 || best < enough); i++) {
        double total = 0;

        study->round(study->context, stage, study->targets, study->rates);
        for (int host = 0; host < study->hosts; host++) {
            total += study->rates[host];
        }
        best = WN_MAX(best, total);
    }
    return best;
}

static void note_pairs(study_t *study)
{
    for (int host = 0; host < study->hosts; host++) {
        int partner = study->targets[host];

        if (partner != WN_PROBE_NONE) {
            double rate = (study->rates[host] + study->rates[partner]) / 2;

            *pair(study, host, partner) = WN_MAX(*pair(study, host, partner), rate);
            study->best[host] = WN_MAX(study->best[host], rate);
        }
    }
}

/* A turn's tries lie a whole pass apart, so that one burst of other load does not spoil both. */
static void survey_pairs(study_t *study)
{
    int turns = wn_probe_turns(study->hosts);

    for (int i = 0; i < PAIR_TRIES * turns; i++) {
        for (int seat = 0; seat < study->hosts; seat++) {
            int other = wn_probe_partner(study->hosts, i % turns, seat);

            study->targets[study->order[seat]] = other < 0 ? other : study->order[other];
        }
        study->round(study->context, "all pairs under load", study->targets, study->rates);
        note_pairs(study);
    }
}

static void aim_best_partners(study_t *study, int host)
{
    fill_none(study->targets, study->hosts);
    for (int i = 0; i < WN_MIN(FAN_IN, study->hosts - 1); i++) {
        int best = WN_PROBE_NONE;

        for (int other = 0; other < study->hosts; other++) {
            if (other != host && study->targets[other] == WN_PROBE_NONE &&
                (best < 0 || *pair(study, host, other) > *pair(study, host, best))) {
                best = other;
            }
        }
        study->targets[best] = host;
    }
}

/* Several senders together fill a link that is faster than any of theirs. */
static void measure_links(study_t *study)
{
    double *links = study->shape->link_mbit;

    for (int i = 0; i < LINK_TRIES * study->hosts; i++) {
        int host = i % study->hosts;

        aim_best_partners(study, host);
        double rate = best_total(study, "each host's link", 1, 0);

        links[host] = WN_MAX(links[host], rate);
    }
}

static void set_slow_hosts_aside(study_t *study)
{
    const double *links = study->shape->link_mbit;

    memcpy(study->scratch, links, (size_t)study->hosts * sizeof(*links));

    double usual = wn_median_high(study->scratch, (size_t)study->hosts);
    for (int host = 0; host < study->hosts; host++) {
        bool is_slow = links[host] < SLOW_SHARE * usual;

        study->group[host] = is_slow ? WN_PROBE_NONE : host;
    }
}

static double nearness(const study_t *study, int a, int b)
{
    double most = WN_MIN(study->best[a], study->best[b]);

    return most > 0 ? *pair(study, a, b) / most : 0;
}

/* Where most pairs are held far back, a noisy near one can be given more room. */
static double near_threshold(const study_t *study)
{
    double sum = 0;

    for (int a = 0; a < study->hosts; a++) {
        for (int b = 0; b < a; b++) {
            sum += nearness(study, a, b);
        }
    }
    return WN_MIN(NEAR_SHARE, 0.5 + sum / study->hosts / (study->hosts - 1));
}

/* Every member of a group votes on @host, so a few wrong pairs do no harm. */
static int nearest_group(study_t *study, int host, double threshold)
{
    double *votes = study->scratch;
    int best = study->group[host];

    memset(votes, 0, (size_t)study->hosts * sizeof(*votes));
    for (int other = 0; other < study->hosts; other++) {
        if (other != host && study->group[other] != WN_PROBE_NONE) {
            votes[study->group[other]] += nearness(study, host, other) - threshold;
        }
    }
    for (int group = 0; group < study->hosts; group++) {
        if (votes[group] > votes[best]) {
            best = group;
        }
    }
    return best;
}

static void form_groups(study_t *study)
{
    double threshold = near_threshold(study);

    for (int i = 0; i < SWEEPS * study->hosts; i++) {
        int host = i % study->hosts;

        if (study->group[host] != WN_PROBE_NONE) {
            study->group[host] = nearest_group(study, host, threshold);
        }
    }
}

static int list_members(study_t *study, int group)
{
    int size = 0;

    for (int host = 0; host < study->hosts; host++) {
        if (study->group[host] == group) {
            study->members[size++] = host;
        }
    }
    return size;
}

static int aim_outsiders(study_t *study, int group, int size, bool slow_ones)
{
    int senders = 0;

    for (int seat = 0; seat < study->hosts && senders < 2 * size; seat++) {
        int host = study->order[seat];

        if (study->group[host] != group && (study->group[host] == WN_PROBE_NONE) == slow_ones) {
            study->targets[host] = study->members[senders++ % size];
        }
    }
    return senders;
}

/* Aims streams into @group from outside, and gives what the hosts' own links allow them. A slow
 * host may really be inside, so those send only if no others can. */
static double aim_at_group(study_t *study, int group, int size)
{
    const double *links = study->shape->link_mbit;
    double allowed = 0;

    fill_none(study->targets, study->hosts);
    if (aim_outsiders(study, group, size, false) == 0) {
        aim_outsiders(study, group, size, true);
    }
    for (int i = 0; i < size; i++) {
        double offered = 0;

        for (int host = 0; host < study->hosts; host++) {
            offered += study->targets[host] == study->members[i] ? links[host] : 0;
        }
        allowed += WN_MIN(offered, links[study->members[i]]);
    }
    return allowed;
}

/* With the uplink full, only a sender behind it can add to what the group receives. The two
 * totals cannot be told apart for a host that is very slow. */
static void adopt_slow_hosts(study_t *study, int index)
{
    wn_probe_shape_t *shape = study->shape;

    for (int host = 0; host < study->hosts; host++) {
        double uplink = shape->uplink_mbit[index];
        double enough = uplink + WN_MAX(shape->link_mbit[host] / 2, uplink / 10);

        if (study->group[host] != WN_PROBE_NONE || shape->switch_of[host] != WN_PROBE_NONE ||
            study->targets[host] != WN_PROBE_NONE) {
            continue;
        }
        study->targets[host] = study->members[0];
        if (best_total(study, "the places of slow hosts", PAIR_TRIES, enough) >= enough) {
            shape->switch_of[host] = index;
        }
        study->targets[host] = WN_PROBE_NONE;
    }
}

/* A group is only a guess until a test of its own shows the bottleneck. */
static void test_group(study_t *study, int group, bool adopt)
{
    wn_probe_shape_t *shape = study->shape;
    int size = list_members(study, group);
    double enough = size < 2 ? 0 : CUT_SHARE * aim_at_group(study, group, size);
    double total = enough > 0 ? best_total(study, "shared uplinks", CUT_TRIES, enough) : 0;

    if (total >= enough) {
        return;
    }
    for (int i = 0; i < size; i++) {
        shape->switch_of[study->members[i]] = shape->switches;
    }
    shape->uplink_mbit[shape->switches] = total;
    if (adopt) {
        adopt_slow_hosts(study, shape->switches);
    }
    shape->switches++;
}

static void find_switches(study_t *study)
{
    wn_probe_shape_t *shape = study->shape;
    int slow = list_members(study, WN_PROBE_NONE);
    int groups = 0;

    for (int group = 0; group < study->hosts; group++) {
        groups += list_members(study, group) > 1;
    }
    /* Trying each slow host in each group must not make the time quadratic. */
    for (int group = 0; group < study->hosts; group++) {
        test_group(study, group, slow * groups <= 2 * study->hosts);
    }
    if (shape->switches != 1) {
        return;
    }
    /* The far side of a lone switch may be a rack whose hosts looked too unlike to be grouped. */
    for (int host = 0; host < study->hosts; host++) {
        study->group[host] = shape->switch_of[host] == WN_PROBE_NONE;
    }
    test_group(study, 1, false);
}

static void run_study(study_t *study)
{
    fill_none(study->shape->switch_of, study->hosts);
    if (study->hosts < 2) {
        return;
    }
    shuffle(study->order, study->hosts);
    survey_pairs(study);
    measure_links(study);
    set_slow_hosts_aside(study);
    form_groups(study);
    find_switches(study);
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
        run_study(&(study_t){.hosts = hosts,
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
