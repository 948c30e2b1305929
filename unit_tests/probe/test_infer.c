/* The inference, against simulated clusters whose streams share each link fairly. */
#include "tools/probe/infer.h"

#include "base/util.h"
#include "unit_tests/unit.h"

enum { HOSTS_MAX = 64, SEEDS = 5, LINK = 1000, SLOW_LINK = 250, SLOW_HOST = 1, STEP = 5 };

typedef struct {
    double uplink;
    uint64_t seed;
    int hosts, racks, rounds;
    bool in_blocks, has_slow_host;
} cluster_t;

static const cluster_t clusters[] = {
    {.hosts = 1, .racks = 1},
    {.hosts = 2, .racks = 1},
    {.hosts = 3, .racks = 1},
    {.hosts = 4, .racks = 1},
    {.hosts = 33, .racks = 1},
    {.hosts = 4, .racks = 1, .has_slow_host = true},
    {.hosts = 16, .racks = 1, .has_slow_host = true},
    {.hosts = 4, .racks = 2, .uplink = 250},
    {.hosts = 4, .racks = 2, .uplink = 250, .in_blocks = true},
    {.hosts = 9, .racks = 3, .uplink = 500},
    {.hosts = 16, .racks = 2, .uplink = 500, .in_blocks = true},
    {.hosts = 64, .racks = 4, .uplink = 500},
    {.hosts = 64, .racks = 8, .uplink = 500, .in_blocks = true},
    /* No single pair fills these uplinks. */
    {.hosts = 4, .racks = 2, .uplink = 1200},
    {.hosts = 16, .racks = 4, .uplink = 1500, .in_blocks = true},
    {.hosts = 64, .racks = 4, .uplink = 4000},
    {.hosts = 4, .racks = 2, .uplink = 250, .has_slow_host = true},
    {.hosts = 8, .racks = 2, .uplink = 500, .has_slow_host = true},
    {.hosts = 32, .racks = 4, .uplink = 500, .has_slow_host = true, .in_blocks = true},
};

static int rack_of(const cluster_t *cluster, int host)
{
    return cluster->in_blocks ? host * cluster->racks / cluster->hosts : host % cluster->racks;
}

static double link_of(const cluster_t *cluster, int host)
{
    return cluster->has_slow_host && host == SLOW_HOST ? SLOW_LINK : LINK;
}

/* Every stream grows by small steps until something on its path is full. */
static void share_fairly(const cluster_t *cluster, const int *targets, double *rates)
{
    double up[HOSTS_MAX] = {0}, down[HOSTS_MAX] = {0};

    for (int level = 0; level < LINK; level += STEP) {
        for (int host = 0; host < cluster->hosts; host++) {
            int target = targets[host];

            if (target < 0 || level >= link_of(cluster, host) ||
                rates[target] >= link_of(cluster, target)) {
                continue;
            }
            int from = rack_of(cluster, host), to = rack_of(cluster, target);

            if (from != to && WN_MAX(up[from], down[to]) >= cluster->uplink) {
                continue;
            }
            up[from] += from != to ? STEP : 0;
            down[to] += from != to ? STEP : 0;
            rates[target] += STEP;
        }
    }
}

/* Each rate is off by -6% to +2%, and one round in 13 is halved by other load. */
static void simulate(void *context, const char *stage WN_UNUSED, const int *targets, double *rates)
{
    cluster_t *cluster = context;
    double share = ++cluster->rounds % 13 == 0 ? 0.5 : 1;

    for (int host = 0; host < cluster->hosts; host++) {
        rates[host] = 0;
    }
    share_fairly(cluster, targets, rates);
    for (int host = 0; host < cluster->hosts; host++) {
        rates[host] *= share * (0.94 + (double)unit_below(&cluster->seed, 81) / 1000);
    }
}

static void assert_links(const cluster_t *cluster, const wn_probe_shape_t *shape)
{
    for (int host = 0; host < cluster->hosts; host++) {
        double link = cluster->hosts > 1 ? link_of(cluster, host) : 0;

        /* No experiment can fill the link of a host whose only rack mate is slow. */
        if (cluster->has_slow_host && cluster->hosts == 2 * cluster->racks && host == 3) {
            link = SLOW_LINK + cluster->uplink;
        }
        ck_assert_double_eq_tol(shape->link_mbit[host], link, link / 10 + 1);
    }
}

static void assert_switches(const cluster_t *cluster, const wn_probe_shape_t *shape)
{
    ck_assert_int_eq(shape->switches, cluster->racks > 1 ? cluster->racks : 0);
    for (int i = 0; i < shape->switches; i++) {
        ck_assert_double_eq_tol(shape->uplink_mbit[i], cluster->uplink, cluster->uplink / 10);
    }
    for (int a = 0; a < cluster->hosts; a++) {
        for (int b = 0; b < a; b++) {
            if ((shape->switch_of[a] == shape->switch_of[b]) !=
                (rack_of(cluster, a) == rack_of(cluster, b))) {
                ck_abort_msg("hosts %d and %d are misplaced", a, b);
            }
        }
    }
}

START_TEST(finds_the_cluster_in_linear_time)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        cluster_t cluster = clusters[_i];
        wn_probe_shape_t shape;

        cluster.seed = seed;
        ck_assert(wn_probe_infer(cluster.hosts, simulate, &cluster, &shape));
        assert_links(&cluster, &shape);
        assert_switches(&cluster, &shape);
        ck_assert_int_le(cluster.rounds, 10L * cluster.hosts);
        wn_probe_shape_free(&shape);
    }
}
END_TEST

START_TEST(each_host_meets_every_other)
{
    for (int host = 0; host < _i; host++) {
        unsigned met = 0;

        for (int turn = 0; turn < wn_probe_pairing_count(_i); turn++) {
            int partner = wn_probe_partner(_i, turn, host);

            if (partner != WN_PROBE_NONE) {
                ck_assert_int_eq(wn_probe_partner(_i, turn, partner), host);
                met |= 1U << partner;
            }
        }
        ck_assert_uint_eq(met, (1U << _i) - 1 - (1U << host));
    }
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("probe");
    TCase *tests = unit_case(suite, "infer");

    tcase_add_loop_test(tests, finds_the_cluster_in_linear_time, 0, WN_COUNT_OF(clusters));
    tcase_add_loop_test(tests, each_host_meets_every_other, 1, 10);
    return suite;
}
