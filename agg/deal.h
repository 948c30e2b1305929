/* A deal says who adds each span. It never changes the order of addition, and so not the bits.
 *
 * For each span, one member of a group is its parent, and so one rank under the group does the
 * adding: its adder. Parents are dealt in turn, like the digits of a counter whose fastest digit
 * is level 0, so a rank meets only the ranks that stand in its own place in sibling groups.
 * Aggregators take some of the top group's turns. */
#ifndef WN_AGG_DEAL_H
#define WN_AGG_DEAL_H

#include "agg/plan.h"

/* How much the aggregators take. Each sends a sum to every member, so where sums are much fuller
 * than inputs, their links can bear less. */
typedef enum { WN_AID_NONE, WN_AID_SPARSE, WN_AID_DENSE, WN_AID_COUNT } wn_aid_t;

typedef struct {
    const wn_plan_t *plan;
    uint32_t *weight[WN_PLAN_MAX_LEVELS]; /* of each level's members; NULL if all are equal */
    size_t stride[WN_PLAN_MAX_LEVELS];    /* spans for which a parent stays the same */
    size_t period;                        /* spans after which all parents repeat */
    size_t roots;                         /* ranks that spans are dealt among */

    size_t aggregators;
    size_t aided_turns; /* in every cycle of the top group's turns */
    size_t cycle;
} wn_deal_t;

/* @weights are by rank, or NULL. The plan must outlive the deal. */
wn_status_t wn_deal_init(wn_deal_t *deal, const wn_plan_t *plan, const uint8_t *weights);
void wn_deal_cleanup(wn_deal_t *deal);

/* Gives some aggregators the share of the spans that loads their links as much as the members'. */
void wn_deal_aid(wn_deal_t *deal, size_t aggregators, wn_aid_t aid);

/* The position, within its group, of the member that is the parent for @span. An aggregator's
 * comes after those of all the members. */
int wn_deal_parent(const wn_deal_t *deal, int level, int group, size_t span);

/* The rank that speaks for the member at @position for @span. An aggregator's number comes after
 * those of all the ranks. */
int wn_deal_speaker(const wn_deal_t *deal, int level, int group, int position, size_t span);

#endif
