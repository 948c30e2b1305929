/* Predicts the time of a sum. The model routes each chunk by the owner map that a real job would
 * use, and charges each message to the links that it crosses. In the planner's plans, a "rank" is a
 * whole host. */
#ifndef WN_PLANNER_MODEL_H
#define WN_PLANNER_MODEL_H

#include "tools/planner/topology.h"

typedef struct {
    double out, in; /* bytes */
    double messages;
} wn_load_t;

/* Scratch space, and the loads of the last prediction. */
typedef struct {
    const wn_topology_t *topology;
    wn_load_t link[WN_TOPOLOGY_HOSTS_MAX];
    wn_load_t uplink[2 * WN_TOPOLOGY_HOSTS_MAX];
    double zeros[WN_PLAN_MAX_LEVELS + 1][WN_TOPOLOGY_HOSTS_MAX]; /* share of each member's sum */
    int owner[WN_TOPOLOGY_HOSTS_MAX];
} wn_model_t;

/* Returns the microseconds for a sum of @bytes with the tree of @plan and the weights and chunk
 * size of @class, or infinity if memory ran out. @density is that of each rank's input. */
double wn_model_predict(wn_model_t *model, const wn_plan_t *plan, const wn_class_t *class,
                        size_t bytes, double density);

#endif
