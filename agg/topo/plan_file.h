/* A plan file is what a plan file says. It names hosts, not ranks, so it gives a plan to any
 * communicator on some of them. docs/plans.md has the format. */
#ifndef WN_AGG_TOPO_PLAN_FILE_H
#define WN_AGG_TOPO_PLAN_FILE_H

#include "agg/topo/plan.h"
#include "base/log.h"

#define WN_PLAN_FILE_FORMAT "winnow-plan"

enum {
    WN_PLAN_FILE_VERSION = 1,
    WN_PLAN_FILE_DEPTH_MAX = 8, /* which leaves levels for the ranks within a host */
    WN_PLAN_FILE_HOSTS_MAX = 16384,
    WN_HOST_NAME_MAX = 71,
};

/* A group or a host of the tree. The whole tree is node 0. */
typedef struct {
    int parent;
    int depth;
} wn_plan_file_node_t;

typedef struct {
    char name[WN_HOST_NAME_MAX + 1];
    int node;
    uint8_t weight[WN_PLAN_MAX_CLASSES];
} wn_plan_file_host_t;

/* Where the real MPI is the faster on dense data. */
typedef struct {
    size_t from_bytes;
    size_t to_bytes; /* 0 if nowhere */
    double density;  /* of a result, from which it counts as dense */
} wn_hybrid_rule_t;

typedef struct {
    wn_plan_file_node_t *nodes;
    wn_plan_file_host_t *hosts; /* by name */
    size_t node_count;
    size_t host_count;
    size_t class_count;
    wn_class_t classes[WN_PLAN_MAX_CLASSES]; /* without their weights */
    wn_hybrid_rule_t hybrid;
} wn_plan_file_t;

/* Reads and verifies the @text of the file at @path. Clean it up in any case. */
bool wn_plan_file_parse(wn_plan_file_t *plan_file, const char *path, const char *text, size_t size,
                        wn_cause_t *cause);
void wn_plan_file_cleanup(wn_plan_file_t *plan_file);

/* By its whole name, or else without its domain; or NULL. */
const wn_plan_file_host_t *wn_plan_file_find(const wn_plan_file_t *plan_file, const char *name);

/* The plan for ranks whose hosts are called @name_of, and numbered @host_of as in wn_plan_init().
 */
wn_status_t wn_plan_file_plan(const wn_plan_file_t *plan_file, int ranks, const int *host_of,
                              const char *const *name_of, wn_plan_t *plan, wn_cause_t *cause);

#endif
