/* Runs calls on a cluster and holds every rank's result against the oracle. A failure names the
 * seed and the shape that bring it back. Nothing here needs Check. */
#ifndef WN_UNIT_AGG_TRIAL_H
#define WN_UNIT_AGG_TRIAL_H

#include "base/util.h"
#include "unit_tests/agg/cluster.h"
#include "unit_tests/agg/part.h"
#include "unit_tests/agg/support.h"

typedef enum { TRIAL_APART, TRIAL_IN_PLACE, TRIAL_MIXED, TRIAL_PLACE_COUNT } trial_place_t;

typedef enum {
    TRIAL_AGREE,
    TRIAL_OTHER_COUNT,
    TRIAL_OTHER_TYPE,
    TRIAL_DECLINES /* it comes only to say that it cannot take part */
} trial_dissent_t;

/* What need not be the same on all ranks, and changes no sum. */
typedef struct {
    wn_lossless_t lossless;
    size_t aid_window;
    size_t hint_block; /* elements; 0 for no hint */
    size_t skew;       /* of the buffers, in bytes */
    uint16_t flags;
    bool defers;
} trial_habits_t;

typedef struct {
    size_t count;
    wn_type_t type;
    trial_data_t data;
    unsigned rarity; /* these three are as in input.h */
    size_t dense_tail;
    uint64_t seed;
    trial_place_t place;
    wn_aid_t aid;
    trial_dissent_t dissent;
    int dissenter;
    size_t other_count;
    uint64_t eccentrics; /* a bit for each rank that has the second habits */
    trial_habits_t habits[2];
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
    trial_part_t *buffers; /* of each part */
    uint64_t *sent_before; /* by rank */
} trial_t;

/* Says why, and ends the process. */
__attribute__((noreturn)) void trial_fail(const trial_t *trial, const char *format, ...)
    WN_PRINTF(2, 3);

#define trial_require(trial, condition, ...) \
    ((condition) ? (void)0 : trial_fail(trial, __VA_ARGS__))

void trial_cluster_init(sim_cluster_t *cluster, trial_shape_t shape);

/* The default plan, for a test to change before trial_open() takes it over. */
wn_plan_t trial_plan(trial_shape_t shape);

void trial_open(trial_t *trial, trial_shape_t shape, const wn_plan_t *plan);

/* With the default plan, and some aggregators. */
void trial_open_aided(trial_t *trial, trial_shape_t shape, size_t aggregators);

void trial_close(trial_t *trial);

/* Replaces the plan's one class by @class and those after it, up to one that takes all sizes. */
void trial_plan_classes(wn_plan_t *plan, const wn_class_t *class);

/* The same with random limits and spans, and weights that are absent, random, mostly or all 0. */
void trial_plan_classes_random(wn_plan_t *plan, uint64_t *random);

/* Makes the calls, and checks nothing. */
sim_verdict_t trial_attempt(trial_t *trial, const trial_call_t *calls, size_t count);

/* Makes the calls, which must all give what they should. */
trial_result_t trial_make(trial_t *trial, const trial_call_t *calls, size_t count);

/* Opens, makes and closes. */
trial_result_t trial_run(trial_shape_t shape, const trial_call_t *calls, size_t count);

/* One in five is mismatched. */
trial_call_t trial_call_random(uint64_t *random, int ranks, size_t bytes);

trial_shape_t trial_shape_random(uint64_t *random, int ranks);

#endif
