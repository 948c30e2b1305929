/* Runs calls on a cluster and holds every rank's result against the oracle. A failure names the
 * seed and the shape that bring it back. Nothing here needs Check. */
#ifndef WN_UNIT_AGG_SUPPORT_TESTBED_H
#define WN_UNIT_AGG_SUPPORT_TESTBED_H

#include "base/util.h"
#include "unit_tests/agg/support/cluster.h"
#include "unit_tests/agg/support/part.h"
#include "unit_tests/agg/support/support.h"

typedef enum {
    TESTBED_APART,
    TESTBED_IN_PLACE,
    TESTBED_MIXED,
    TESTBED_PLACE_COUNT
} testbed_place_t;

typedef enum {
    TESTBED_AGREE,
    TESTBED_OTHER_COUNT,
    TESTBED_OTHER_TYPE,
    TESTBED_OTHER_RECIPIENTS, /* another root, other blocks or another collective */
    TESTBED_DECLINES          /* it comes only to say that it cannot take part */
} testbed_dissent_t;

/* What need not be the same on all ranks, and changes no sum. */
typedef struct {
    wn_lossless_t lossless;
    size_t agg_window;
    size_t hint_block; /* elements; 0 for no hint */
    size_t skew;       /* of the buffers, in bytes */
    uint16_t flags;
    bool defers;
    bool is_in_order; /* it cannot interleave its chunks */
} testbed_habits_t;

typedef struct {
    size_t count;
    wn_type_t type;
    bool has_uneven_blocks; /* as they also are if the ranks do not divide the count */
    testbed_data_t data;
    unsigned rarity; /* these three are as in input.h */
    size_t dense_tail;
    uint64_t seed;
    testbed_place_t place;
    wn_collective_t collective;
    int root;
    wn_agg_share_t agg;
    testbed_dissent_t dissent;
    int dissenter;
    size_t other_count;
    uint64_t eccentrics; /* a bit for each rank that has the second habits */
    testbed_habits_t habits[2];
} testbed_call_t;

typedef struct {
    int ranks;
    sim_layout_t layout;
    int radix;
    uint64_t seed; /* of the timing; the data depends only on the calls */
} testbed_shape_t;

/* The traffic is that of the rank with the most, figure by figure. */
typedef struct {
    sim_traffic_t traffic;
    uint64_t digest; /* of rank 0's targets, up to 1 MiB of each */
} testbed_result_t;

typedef struct {
    testbed_shape_t shape;
    sim_cluster_t cluster;
    char name[100];

    /* Of the latest calls. */
    size_t count;
    sim_call_t *parts;
    testbed_part_t *buffers; /* of each part */
    uint64_t *sent_before;   /* by rank */
} testbed_t;

/* Says why, and ends the process. */
__attribute__((noreturn)) void testbed_fail(const testbed_t *testbed, const char *format, ...)
    WN_PRINTF(2, 3);

#define testbed_require(testbed, condition, ...) \
    ((condition) ? (void)0 : testbed_fail(testbed, __VA_ARGS__))

void testbed_cluster_init(sim_cluster_t *cluster, testbed_shape_t shape);

/* The default plan, for a test to change before testbed_open() takes it over. */
wn_plan_t testbed_plan(testbed_shape_t shape);

void testbed_open(testbed_t *testbed, testbed_shape_t shape, const wn_plan_t *plan);

/* With the default plan, and some aggregators. */
void testbed_open_aggregated(testbed_t *testbed, testbed_shape_t shape, size_t aggregators);

void testbed_close(testbed_t *testbed);

/* Replaces the plan's one class by @class and those after it, up to one that takes all sizes. */
void testbed_plan_classes(wn_plan_t *plan, const wn_class_t *class);

/* The same with random limits and chunks, and weights that are absent, random, mostly or all 0. */
void testbed_plan_classes_random(wn_plan_t *plan, uint64_t *random);

/* Makes the calls, and checks nothing. */
sim_verdict_t testbed_attempt(testbed_t *testbed, const testbed_call_t *calls, size_t count);

/* Makes the calls, which must all give what they should. */
testbed_result_t testbed_make(testbed_t *testbed, const testbed_call_t *calls, size_t count);

/* Opens, makes and closes. */
testbed_result_t testbed_run(testbed_shape_t shape, const testbed_call_t *calls, size_t count);

/* One in five is mismatched. */
testbed_call_t testbed_call_random(uint64_t *random, int ranks, size_t bytes);

testbed_shape_t testbed_shape_random(uint64_t *random, int ranks);

#endif
