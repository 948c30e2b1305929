/* The parsed form of a plan file, whose format is in docs/commands.md. A plan file names hosts
 * rather than ranks, so it yields a plan for any communicator that runs on some of those hosts. */
#ifndef WN_AGG_TOPO_PLAN_FILE_H
#define WN_AGG_TOPO_PLAN_FILE_H

#include "agg/topo/plan.h"
#include "base/log.h"

#define WN_PLAN_FILE_FORMAT "winnow-plan"

enum {
    WN_PLAN_FILE_VERSION = 1,
    WN_PLAN_FILE_DEPTH_MAX = 8, /* this leaves levels for the ranks within a host */
    WN_PLAN_FILE_HOSTS_MAX = 16384,
    WN_HOST_NAME_MAX = 71,
};

/* A node of the tree, which is a group or a host. Node 0 is the root. */
typedef struct {
    int parent;
    int depth;
} wn_plan_file_node_t;

typedef struct {
    char name[WN_HOST_NAME_MAX + 1];
    int node;
    uint8_t weight[WN_PLAN_MAX_CLASSES];
} wn_plan_file_host_t;

/* The range of sizes in which the real MPI is faster on dense data. */
typedef struct {
    size_t from_bytes;
    size_t to_bytes; /* 0 if there is no such range */
    double density;  /* a result at least this full counts as dense */
} wn_hybrid_rule_t;

typedef struct {
    wn_plan_file_node_t *nodes;
    wn_plan_file_host_t *hosts; /* sorted by name */
    size_t node_count;
    size_t host_count;
    size_t class_count;
    wn_class_t classes[WN_PLAN_MAX_CLASSES]; /* their weights are in the hosts instead */
    wn_hybrid_rule_t hybrid;
} wn_plan_file_t;

/* Parses and checks @text, which was read from @path. The caller must call wn_plan_file_cleanup()
 * even after a failure. */
bool wn_plan_file_parse(wn_plan_file_t *plan_file, const char *path, const char *text, size_t size,
                        wn_cause_t *cause);
void wn_plan_file_cleanup(wn_plan_file_t *plan_file);

/* Looks a host up by its full name, and then by its name without the domain. Returns NULL if
 * neither is in the file. */
const wn_plan_file_host_t *wn_plan_file_find(const wn_plan_file_t *plan_file, const char *name);

/* Maps the file onto a communicator, and builds its plan. @name_of gives the name of each rank's
 * host, and @host_of numbers those hosts as for wn_plan_init(). */
wn_status_t wn_plan_file_map(const wn_plan_file_t *plan_file, int ranks, const int *host_of,
                             const char *const *name_of, wn_plan_t *plan, wn_cause_t *cause);

#endif
