/* A real engine for each rank on the in-memory network, stepped in a seeded random order. Some
 * ranks are slow and some stall. A rank whose call is over is left alone until its next one, which
 * it starts at once or only after all the others have returned. Nothing here needs Check.
 *
 * If the plan may be aided, each call is followed by a vote or the gap for one, as in pmpi/aid,
 * and once a vote has shown a loss, the calls go without aggregators. */
#ifndef WN_UNIT_AGG_SUPPORT_CLUSTER_H
#define WN_UNIT_AGG_SUPPORT_CLUSTER_H

#include "agg/coll/engine.h"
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
typedef struct {
    wn_call_t call;
    wn_outcome_t outcome;
    wn_status_t status; /* WN_IN_PROGRESS if it did not end */
    wn_status_t vote;   /* how the vote after it ended, if there was one */
    bool is_lost;       /* that vote says that some rank lost an aggregator */
} sim_call_t;

typedef enum {
    SIM_FINISHED,
    SIM_FAILED, /* every call ended, some with an error other than a mismatch */
    SIM_DEADLOCKED
} sim_verdict_t;

typedef struct {
    wn_schedule_t schedule;
    wn_schedule_t *aggregated; /* the engine's, once it has had aggregators */
    wn_engine_t *engine;

    size_t returned; /* calls of this run */
    bool is_calling;
    bool is_voting;
    bool has_lost_agg;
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

typedef struct {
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

/* The ranks take turns among the kernel sets that this processor runs. */
wn_status_t sim_cluster_init(sim_cluster_t *cluster, int ranks, const int *host_of, int radix,
                             uint64_t seed);

/* The same for a plan that is the cluster's from now on. */
wn_status_t sim_cluster_adopt(sim_cluster_t *cluster, const wn_plan_t *plan, uint64_t seed);

/* Between runs: replaces any aggregators by @count new ones. */
wn_status_t sim_cluster_attach(sim_cluster_t *cluster, size_t count);

/* Frees them and their network, of which the engines are not told. */
void sim_cluster_detach(sim_cluster_t *cluster);

/* What @rank has sent to ranks, and to the present aggregators. */
uint64_t sim_cluster_bytes(const sim_cluster_t *cluster, int rank);

/* Gives the number of packets leaked. */
unsigned sim_cluster_cleanup(sim_cluster_t *cluster);

/* Makes @count calls in a row; rank r's part in call c is calls[c * ranks + r]. */
sim_verdict_t sim_cluster_run(sim_cluster_t *cluster, sim_call_t *calls, size_t count);

#endif
