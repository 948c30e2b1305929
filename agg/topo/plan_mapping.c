/* Fits a plan file to the ranks of one communicator. Hosts that it does not have drop out of the
 * tree, and so does a level at which nothing is then added. */
#include "agg/topo/plan_file.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const wn_plan_file_t *plan_file;
    wn_plan_t *plan;
    const wn_plan_file_host_t **host; /* of each rank */
    int *node_of; /* of each group of the last level: the node that it stands for */
    int *group_of;
    int *group_at; /* of each node, plus 1 */
    uint8_t *weights;
} fit_t;

static int fit_items(const fit_t *fit)
{
    const wn_plan_t *plan = fit->plan;

    return plan->levels == 0 ? plan->ranks : plan->level[plan->levels - 1].groups;
}

/* Joins the groups that stand for the same node, once those below @depth have moved up. */
static wn_status_t fit_level(fit_t *fit, int depth)
{
    int items = fit_items(fit);
    int groups = 0;

    memset(fit->group_at, 0, fit->plan_file->node_count * sizeof *fit->group_at);
    for (int i = 0; i < items; i++) {
        const wn_plan_file_node_t *below = &fit->plan_file->nodes[fit->node_of[i]];
        int node = below->depth > depth ? below->parent : fit->node_of[i];

        if (fit->group_at[node] == 0) {
            fit->node_of[groups] = node;
            fit->group_at[node] = ++groups;
        }
        fit->group_of[i] = fit->group_at[node] - 1;
    }
    return groups < items || fit->plan->ranks + fit->plan->levels == 1
               ? wn_plan_add_level(fit->plan, fit->group_of)
               : WN_OK;
}

static wn_status_t fit_tree(fit_t *fit, const int *host_of)
{
    wn_plan_t *plan = fit->plan;
    int ranks = plan->ranks;
    wn_status_t status = wn_plan_group_hosts(plan, host_of, WN_PLAN_RADIX);

    for (int rank = 0; rank < ranks && status == WN_OK; rank++) {
        int group = rank;

        for (int level = 0; level < plan->levels; level++) {
            group = plan->level[level].group_of[group];
        }
        fit->node_of[group] = fit->host[rank]->node;
    }
    for (int depth = WN_PLAN_FILE_DEPTH_MAX - 1; depth >= 0 && status == WN_OK; depth--) {
        status = fit_level(fit, depth);
    }
    return status;
}

/* A weight is that of a host's link, however many ranks share it. */
static wn_status_t fit_class(fit_t *fit, const int *host_of, size_t index)
{
    const wn_class_t *model = &fit->plan_file->classes[index];
    int ranks = fit->plan->ranks;
    int *sharers = memset(fit->group_of, 0, ranks * sizeof *fit->group_of);
    double heaviest = 0;
    bool is_even = true;

    for (int rank = 0; rank < ranks; rank++) {
        sharers[host_of[rank]]++;
        is_even &= fit->host[rank]->weight[index] == fit->host[0]->weight[index];
    }
    for (int rank = 0; rank < ranks; rank++) {
        heaviest =
            WN_MAX(heaviest, (double)fit->host[rank]->weight[index] / sharers[host_of[rank]]);
    }
    for (int rank = 0; rank < ranks && !is_even; rank++) {
        double share = (double)fit->host[rank]->weight[index] / sharers[host_of[rank]];

        fit->weights[rank] = share > 0 ? (uint8_t)WN_MAX(UINT8_MAX * share / heaviest, 1) : 0;
    }
    return wn_plan_add_class(fit->plan, model->up_to, model->chunk_max,
                             is_even ? NULL : fit->weights);
}

static wn_status_t fit_run(fit_t *fit, const int *host_of, const char *const *name_of,
                           wn_cause_t *cause)
{
    for (int rank = 0; rank < fit->plan->ranks; rank++) {
        if ((fit->host[rank] = wn_plan_file_find(fit->plan_file, name_of[rank])) == NULL) {
            return wn_fail(cause, WN_ERR_INVALID, "its tree lacks %s, the host of rank %d",
                           name_of[rank], rank);
        }
    }

    wn_status_t status = fit_tree(fit, host_of);
    for (size_t index = 0; index < fit->plan_file->class_count && status == WN_OK; index++) {
        status = fit_class(fit, host_of, index);
    }
    if (status == WN_OK && !wn_plan_is_whole(fit->plan)) {
        status = WN_ERR_INVALID;
    }
    return status == WN_OK ? WN_OK
           : status == WN_ERR_INVALID
               ? wn_fail(cause, status, "with the ranks of each host, it has too many levels")
               : wn_fail(cause, status, "out of memory");
}

wn_status_t wn_plan_file_plan(const wn_plan_file_t *plan_file, int ranks, const int *host_of,
                              const char *const *name_of, wn_plan_t *plan, wn_cause_t *cause)
{
    fit_t fit = {.plan_file = plan_file,
                 .plan = plan,
                 .host = calloc(ranks, sizeof(wn_plan_file_host_t *)),
                 .node_of = calloc(ranks, sizeof *fit.node_of),
                 .group_of = calloc(ranks, sizeof *fit.group_of),
                 .group_at = calloc(plan_file->node_count, sizeof *fit.group_at),
                 .weights = malloc(ranks)};

    wn_plan_begin(plan, ranks, 0);

    wn_status_t status = fit.host != NULL && fit.node_of != NULL && fit.group_of != NULL &&
                                 fit.group_at != NULL && fit.weights != NULL
                             ? fit_run(&fit, host_of, name_of, cause)
                             : wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    if (status != WN_OK) {
        wn_plan_cleanup(plan);
    }
    free((void *)fit.host);
    free(fit.node_of);
    free(fit.group_of);
    free(fit.group_at);
    free(fit.weights);
    return status;
}
