/* Maps a plan file onto the ranks of one communicator. Hosts on which the communicator has no rank
 * drop out of the tree, and so does any level that then has nothing to add. */
#include "agg/topo/plan_file.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const wn_plan_file_t *plan_file;
    wn_plan_t *plan;
    const wn_plan_file_host_t **host; /* by rank */
    int *node_of; /* by group of the top level so far: its node in the file's tree */
    int *group_of;
    int *group_at; /* by node: its group in the new level plus 1, or 0 for none */
    uint8_t *weights;
} mapper_t;

static int mapper_count_items(const mapper_t *mapper)
{
    const wn_plan_t *plan = mapper->plan;

    return plan->levels == 0 ? plan->ranks : plan->level[plan->levels - 1].groups;
}

/* Builds the level for @depth of the file's tree. Groups whose nodes are deeper move up to the
 * parent node, and the groups that then share a node are joined. */
static wn_status_t map_level(mapper_t *mapper, int depth)
{
    int items = mapper_count_items(mapper);
    int groups = 0;

    memset(mapper->group_at, 0, mapper->plan_file->node_count * sizeof *mapper->group_at);
    for (int i = 0; i < items; i++) {
        const wn_plan_file_node_t *below = &mapper->plan_file->nodes[mapper->node_of[i]];
        int node = below->depth > depth ? below->parent : mapper->node_of[i];

        if (mapper->group_at[node] == 0) {
            mapper->node_of[groups] = node;
            mapper->group_at[node] = ++groups;
        }
        mapper->group_of[i] = mapper->group_at[node] - 1;
    }
    return groups < items || mapper->plan->ranks + mapper->plan->levels == 1
               ? wn_plan_add_level(mapper->plan, mapper->group_of)
               : WN_OK;
}

static wn_status_t map_tree(mapper_t *mapper, const int *host_of)
{
    wn_plan_t *plan = mapper->plan;
    int ranks = plan->ranks;
    wn_status_t status = wn_plan_group_hosts(plan, host_of, WN_PLAN_RADIX);

    for (int rank = 0; rank < ranks && status == WN_OK; rank++) {
        int group = rank;

        for (int level = 0; level < plan->levels; level++) {
            group = plan->level[level].group_of[group];
        }
        mapper->node_of[group] = mapper->host[rank]->node;
    }
    for (int depth = WN_PLAN_FILE_DEPTH_MAX - 1; depth >= 0 && status == WN_OK; depth--) {
        status = map_level(mapper, depth);
    }
    return status;
}

/* Adds size class @index to the plan. A weight in the file is for a host's link, so it is divided
 * among the ranks on that host. */
static wn_status_t map_class(mapper_t *mapper, const int *host_of, size_t index)
{
    const wn_class_t *model = &mapper->plan_file->classes[index];
    int ranks = mapper->plan->ranks;
    int *ranks_on_host = memset(mapper->group_of, 0, ranks * sizeof *mapper->group_of);
    double heaviest = 0;
    bool is_even = true;

    for (int rank = 0; rank < ranks; rank++) {
        ranks_on_host[host_of[rank]]++;
        is_even &= mapper->host[rank]->weight[index] == mapper->host[0]->weight[index];
    }
    for (int rank = 0; rank < ranks; rank++) {
        heaviest = WN_MAX(heaviest,
                          (double)mapper->host[rank]->weight[index] / ranks_on_host[host_of[rank]]);
    }
    for (int rank = 0; rank < ranks && !is_even; rank++) {
        double share = (double)mapper->host[rank]->weight[index] / ranks_on_host[host_of[rank]];

        mapper->weights[rank] = share > 0 ? (uint8_t)WN_MAX(UINT8_MAX * share / heaviest, 1) : 0;
    }
    return wn_plan_add_class(mapper->plan, model->up_to, model->chunk_max,
                             is_even ? NULL : mapper->weights);
}

static wn_status_t map_plan(mapper_t *mapper, const int *host_of, const char *const *name_of,
                            wn_cause_t *cause)
{
    for (int rank = 0; rank < mapper->plan->ranks; rank++) {
        if ((mapper->host[rank] = wn_plan_file_find(mapper->plan_file, name_of[rank])) == NULL) {
            return wn_fail(cause, WN_ERR_INVALID, "its tree lacks %s, the host of rank %d",
                           name_of[rank], rank);
        }
    }

    wn_status_t status = map_tree(mapper, host_of);
    for (size_t index = 0; index < mapper->plan_file->class_count && status == WN_OK; index++) {
        status = map_class(mapper, host_of, index);
    }
    if (status == WN_OK && !wn_plan_is_complete(mapper->plan)) {
        status = WN_ERR_INVALID;
    }
    return status == WN_OK ? WN_OK
           : status == WN_ERR_INVALID
               ? wn_fail(cause, status, "with the ranks of each host, it has too many levels")
               : wn_fail(cause, status, "out of memory");
}

wn_status_t wn_plan_file_map(const wn_plan_file_t *plan_file, int ranks, const int *host_of,
                             const char *const *name_of, wn_plan_t *plan, wn_cause_t *cause)
{
    mapper_t mapper = {.plan_file = plan_file,
                       .plan = plan,
                       .host = calloc(ranks, sizeof(wn_plan_file_host_t *)),
                       .node_of = calloc(ranks, sizeof *mapper.node_of),
                       .group_of = calloc(ranks, sizeof *mapper.group_of),
                       .group_at = calloc(plan_file->node_count, sizeof *mapper.group_at),
                       .weights = malloc(ranks)};

    wn_plan_begin(plan, ranks, 0);

    wn_status_t status = mapper.host != NULL && mapper.node_of != NULL && mapper.group_of != NULL &&
                                 mapper.group_at != NULL && mapper.weights != NULL
                             ? map_plan(&mapper, host_of, name_of, cause)
                             : wn_fail(cause, WN_ERR_NO_MEMORY, "out of memory");
    if (status != WN_OK) {
        wn_plan_cleanup(plan);
    }
    free((void *)mapper.host);
    free(mapper.node_of);
    free(mapper.group_of);
    free(mapper.group_at);
    free(mapper.weights);
    return status;
}
