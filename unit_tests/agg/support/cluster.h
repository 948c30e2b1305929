/* A real team for each rank on the in-memory network, stepped in a seeded random order. The colls
 * run the product's own phases, recovery included. Some ranks are slow and some stall. A rank posts
 * one or several colls at a time. Once they are complete it is left alone until its next one, which
 * it posts at once or only after all the others have returned. Nothing here needs Check. */
#ifndef WN_UNIT_AGG_SUPPORT_CLUSTER_H
#define WN_UNIT_AGG_SUPPORT_CLUSTER_H

#include "agg/core/coll.h"
#include "unit_tests/agg/support/daemons.h"

typedef enum {
    SIM_FLAT,        /* a host for each rank */
    SIM_ONE_HOST,    /* one for all */
    SIM_BY_HOST,     /* four ranks in a row to a host */
    SIM_INTERLEAVED, /* ranks assigned in turn to three hosts */
    SIM_UNEVEN,      /* hosts of 1, 2, 3 ... ranks */
    SIM_LAYOUT_COUNT
} sim_layout_t;

/* One rank's part in one call. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): inputs come before results */
typedef struct {
    wn_coll_args_t args;
    wn_agg_share_t share; /* stands in for the one that the team would choose */
    size_t agg_window;    /* stands in for the setting, unless it is 0 */

    wn_outcome_t outcome;
    wn_status_t status; /* WN_IN_PROGRESS if it did not end */

    /* As they were when the rank learned that an aggregator was lost. The caller frees the copy. */
    uint8_t *target_at_loss;
    wn_finished_t finished_at_loss;
} sim_call_t;

typedef enum {
    SIM_FINISHED,
    SIM_FAILED, /* every call ended, some with an error other than a mismatch */
    SIM_DEADLOCKED
} sim_verdict_t;

enum { SIM_POSTED_MAX = 3 };

typedef struct {
    wn_connector_t super;
    struct sim_cluster *cluster;
    int rank;
} sim_connector_t;

typedef struct {
    wn_context_t context;
    wn_team_t team;
    sim_connector_t connector;
    wn_coll_t colls[SIM_POSTED_MAX]; /* a ring */
    uint64_t now;

    size_t posted; /* calls of this run */
    size_t returned;
    bool is_calling;
    bool waits_for_all;
    bool is_asleep;    /* it gets no turn until a hook wakes it */
    unsigned slowness; /* it takes one turn in this many */
    unsigned stall;    /* turns that it has yet to miss */
} sim_rank_t;

/* What a test does to a cluster in the middle of a run. */
typedef struct sim_hook {
    /* After a turn of rank @index in @call of the run. The aggregators come after the ranks. */
    void (*after_step)(struct sim_hook *hook, int index, size_t call);

    /* When nothing can move. True if it has done something about that. */
    bool (*unstick)(struct sim_hook *hook);
} sim_hook_t;

typedef struct sim_cluster {
    wn_settings_t *settings;
    wn_plan_t plan;
    sim_network_t *network;
    sim_agg_t *agg; /* or NULL */
    sim_rank_t *rank;
    uint64_t random;
    unsigned leaked; /* packets, by earlier aggregators */

    /* For the test to change. */
    unsigned stall_max; /* turns */
    unsigned slowness;  /* of the slow ranks */
    sim_hook_t *hook;   /* or NULL */
} sim_cluster_t;

/* Each rank's host. The caller frees the list. */
int *sim_hosts(sim_layout_t layout, int ranks);

/* The caller cleans the copy up, even after a failure. */
wn_status_t sim_plan_copy(wn_plan_t *copy, const wn_plan_t *plan);

/* The plan is the cluster's from now on, and the cluster must not be moved. The ranks take turns
 * among the kernel sets that this processor runs. */
wn_status_t sim_cluster_adopt(sim_cluster_t *cluster, const wn_plan_t *plan, uint64_t seed);

/* Makes the team of @rank as set-up would, with its own copy of the plan. The caller cleans it up.
 */
wn_status_t sim_cluster_build_team(sim_cluster_t *cluster, int rank, wn_team_t *team);

/* Between runs: replaces any aggregators by @count new ones, and attaches in an empty sum. */
wn_status_t sim_cluster_attach(sim_cluster_t *cluster, size_t count);

/* Frees them and their network. */
void sim_cluster_detach(sim_cluster_t *cluster);

/* What @rank has sent to ranks, and to the present aggregators. */
uint64_t sim_cluster_bytes(const sim_cluster_t *cluster, int rank);

/* Gives the number of packets leaked. */
unsigned sim_cluster_cleanup(sim_cluster_t *cluster);

/* Makes @count calls in a row; rank r's part in call c is calls[c * ranks + r]. */
sim_verdict_t sim_cluster_run(sim_cluster_t *cluster, sim_call_t *calls, size_t count);

#endif
