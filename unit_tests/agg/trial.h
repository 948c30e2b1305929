/* Runs calls on a cluster and holds every rank's result against the oracle. A failure names the
 * seed and the shape that bring it back. */
#ifndef WN_UNIT_AGG_TRIAL_H
#define WN_UNIT_AGG_TRIAL_H

#include "base/util.h"
#include "unit_tests/agg/cluster.h"
#include "unit_tests/agg/support.h"
#include "unit_tests/unit.h"

typedef enum {
    TRIAL_DENSE,
    TRIAL_EMPTY,
    TRIAL_ELEMENTS,      /* 1% of them */
    TRIAL_BLOCKS,        /* 1%, in runs of 256 bytes */
    TRIAL_PATCHES,       /* the density changes along the buffer */
    TRIAL_ONE_DENSE,     /* the last rank; the others are empty */
    TRIAL_CANCELLING,    /* each odd rank undoes the one before */
    TRIAL_NEGATIVE_ZERO, /* -0.0, or the least integer, around 1% of values */
    TRIAL_AWKWARD,       /* NaNs, infinities and denormals */
    TRIAL_DISJOINT,      /* one run of 256 bytes in 64, another for each rank */
    TRIAL_SHARED,        /* one in 16, the same for all */
    TRIAL_ONE_HEAVY,     /* as TRIAL_DISJOINT, but the last rank has one in 10 */
    TRIAL_DATA_COUNT
} trial_data_t;

typedef enum { TRIAL_APART, TRIAL_IN_PLACE, TRIAL_MIXED, TRIAL_PLACE_COUNT } trial_place_t;

typedef enum { TRIAL_AGREE, TRIAL_OTHER_COUNT, TRIAL_OTHER_TYPE } trial_dissent_t;

typedef struct {
    size_t count;
    wn_type_t type;
    trial_data_t data;
    size_t dense_tail; /* the last elements are dense, whatever the data */
    trial_place_t place;
    wn_aid_t aid;
    trial_dissent_t dissent;
    int dissenter;
    size_t other_count;
} trial_call_t;

typedef struct {
    int ranks;
    sim_layout_t layout;
    int radix;
    uint64_t seed; /* of the timing; the data depends only on the calls */
} trial_shape_t;

/* The traffic is that of the rank with the most, figure by figure. */
typedef struct {
    sim_traffic_t traffic;
    uint64_t digest; /* of rank 0's targets, up to 1 MiB of each */
} trial_result_t;

typedef struct {
    trial_shape_t shape;
    sim_cluster_t cluster;
    char name[100];

    /* Of the latest calls. */
    size_t count;
    sim_call_t *parts;
    uint8_t **inputs;      /* a copy for each part, which the engine never sees */
    uint64_t *sent_before; /* by rank */
} trial_t;

/* Check records every assertion that passes, which is too slow for inner loops. */
#define trial_require(trial, condition, format, ...)                 \
    do {                                                             \
        if (!(condition)) {                                          \
            ck_abort_msg("%s: " format, (trial)->name, __VA_ARGS__); \
        }                                                            \
    } while (0)

void trial_cluster_init(sim_cluster_t *cluster, trial_shape_t shape);

/* The default plan, for a test to change before trial_open() takes it over. */
wn_plan_t trial_plan(trial_shape_t shape);

void trial_open(trial_t *trial, trial_shape_t shape, const wn_plan_t *plan);

/* With the default plan, and some aggregators. */
void trial_open_aided(trial_t *trial, trial_shape_t shape, size_t aggregators);

void trial_close(trial_t *trial);

/* Replaces the plan's one class by @class and those after it, up to one that takes all sizes. */
void trial_plan_classes(wn_plan_t *plan, const wn_class_t *class);

/* Makes the calls, and checks nothing. */
sim_verdict_t trial_attempt(trial_t *trial, const trial_call_t *calls, size_t count);

/* Makes the calls, which must all give what they should. */
trial_result_t trial_make(trial_t *trial, const trial_call_t *calls, size_t count);

/* Whether @size bytes of a part's target, from @start, are as they were before the call. */
bool trial_is_untouched(const trial_t *trial, size_t part, size_t start, size_t size);

/* Opens, makes and closes. */
trial_result_t trial_run(trial_shape_t shape, const trial_call_t *calls, size_t count);

/* One in five is mismatched. */
trial_call_t trial_call_random(uint64_t *random, int ranks, size_t bytes);

trial_shape_t trial_shape_random(uint64_t *random, int ranks);

/* Random calls of up to @bytes on a random layout and radix, some of them mismatched. */
void trial_run_random(uint64_t seed, int ranks, size_t calls, size_t bytes);

#endif
