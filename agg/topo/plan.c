#include "agg/topo/plan.h"

#include "base/assert.h"
#include "base/util.h"
#include "codec/codec.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A domain is a set of items (ranks or groups) that may be grouped together. At the lower levels
 * each host is a domain, and at the upper levels there is only one. */
typedef struct {
    int items;
    int groups;   /* how many groups to make of the items */
    int assigned; /* items that have been given a group so far */
    int open;     /* the group being filled */
} domain_t;

static size_t power(size_t base, int exponent)
{
    size_t result = 1;

    while (exponent-- > 0) {
        result *= base;
    }
    return result;
}

/* Returns how many groups to make of @items. It aims for as few levels as the radix allows, all of
 * about the same width, and for groups of equal size if @items has a suitable divisor. */
static int count_groups(int items, int radix)
{
    int depth = 1;
    int width = 1;

    while (power(radix, depth) < (size_t)items) {
        depth++;
    }
    while (power(width, depth) < (size_t)items) {
        width++;
    }
    wn_assert(width <= radix, "%d items in %d levels need groups of %d, over the radix %d", items,
              depth, width, radix);
    for (int even = width; even <= radix; even++) {
        if (items % even == 0) {
            return items / even;
        }
    }
    return (int)wn_div_up(items, width);
}

/* Fills @group_of so that no group spans two domains. Groups are numbered in the order of their
 * lowest members. */
static void domains_divide(int *group_of, int items, const int *domain_of, domain_t *domains,
                           int radix)
{
    int groups = 0;

    for (int i = 0; i < items; i++) {
        domains[domain_of[i]].items++;
    }
    for (int i = 0; i < items; i++) {
        domain_t *domain = &domains[domain_of[i]];

        if (domain->assigned == 0) {
            domain->groups = count_groups(domain->items, radix);
        }
        if ((int64_t)domain->assigned++ * domain->groups % domain->items < domain->groups) {
            domain->open = groups++;
        }
        group_of[i] = domain->open;
    }
}

/* Lists each group's members, by a counting sort. */
static void level_index(wn_plan_level_t *level, int items)
{
    for (int i = 0; i < items; i++) {
        level->first[level->group_of[i]]++;
    }
    for (int group = 0, end = 0; group <= level->groups; group++) {
        level->widest = WN_MAX(level->widest, level->first[group]);
        end += level->first[group];
        level->first[group] = end;
    }
    for (int i = items - 1; i >= 0; i--) {
        level->members[--level->first[level->group_of[i]]] = i;
    }
}

void wn_plan_begin(wn_plan_t *plan, int ranks, int hosts)
{
    *plan = (wn_plan_t){.ranks = ranks, .hosts = hosts};
}

wn_status_t wn_plan_add_level(wn_plan_t *plan, const int *group_of)
{
    int items = plan->levels == 0 ? plan->ranks : plan->level[plan->levels - 1].groups;
    int groups = 0;

    for (int i = 0; i < items; i++) {
        if (group_of[i] < 0 || group_of[i] > groups) {
            return WN_ERR_INVALID;
        }
        groups += group_of[i] == groups;
    }
    if (plan->levels == WN_PLAN_MAX_LEVELS) {
        return WN_ERR_INVALID;
    }

    int *tables = calloc(3 * (size_t)items + 1, sizeof *tables);
    if (tables == NULL) {
        return WN_ERR_NO_MEMORY;
    }

    wn_plan_level_t *level = &plan->level[plan->levels++];
    *level = (wn_plan_level_t){.groups = groups, .group_of = tables, .members = tables + items};
    level->first = level->members + items;
    memcpy(level->group_of, group_of, items * sizeof *group_of);
    level_index(level, items);
    return level->widest <= WN_PLAN_RADIX_MAX ? WN_OK : WN_ERR_INVALID;
}

bool wn_plan_is_complete(const wn_plan_t *plan)
{
    const wn_plan_level_t *top = &plan->level[WN_MAX(plan->levels, 1) - 1];

    return top->groups == 1 && (top->widest > 1 || (plan->ranks == 1 && plan->levels == 1));
}

wn_status_t wn_plan_add_class(wn_plan_t *plan, size_t up_to, size_t chunk_max,
                              const uint8_t *weights)
{
    wn_class_t class = {up_to, chunk_max, NULL};

    if (plan->class_count == WN_PLAN_MAX_CLASSES || chunk_max < WN_WIRE_CHUNK_MIN ||
        chunk_max > WN_WIRE_CHUNK_MAX || chunk_max % WN_LINE_BYTES != 0) {
        return WN_ERR_INVALID;
    }
    if (weights != NULL) {
        if ((class.weights = malloc(plan->ranks)) == NULL) {
            return WN_ERR_NO_MEMORY;
        }
        memcpy(class.weights, weights, plan->ranks);
    }
    plan->classes[plan->class_count++] = class;
    return WN_OK;
}

/* Adds a level that groups @items. On return, @domain_of gives the domain of each new group. */
static wn_status_t plan_divide(wn_plan_t *plan, int items, int *domain_of, int radix)
{
    domain_t *domains = calloc(plan->ranks, sizeof *domains);
    int *group_of = calloc(items, sizeof *group_of);
    wn_status_t status = WN_ERR_NO_MEMORY;

    if (domains != NULL && group_of != NULL) {
        domains_divide(group_of, items, domain_of, domains, radix);
        status = wn_plan_add_level(plan, group_of);
    }
    for (int group = 0; status == WN_OK && group < plan->level[plan->levels - 1].groups; group++) {
        domain_of[group] = domain_of[wn_plan_member(plan, plan->levels - 1, group, 0)];
    }
    free(group_of);
    free(domains);
    return status;
}

static int count_hosts(int ranks, const int *host_of, int *seen)
{
    int hosts = 0;

    for (int rank = 0; rank < ranks; rank++) {
        wn_assert(host_of[rank] >= 0 && host_of[rank] < ranks, "rank %d of %d is on host %d", rank,
                  ranks, host_of[rank]);
        hosts += seen[host_of[rank]]++ == 0;
    }
    return hosts;
}

/* Adds levels until each domain is one group. The domains are the hosts of @host_of. If that is
 * NULL, all items form one domain. */
static wn_status_t plan_add_levels(wn_plan_t *plan, const int *host_of, int radix)
{
    int items = plan->levels == 0 ? plan->ranks : plan->level[plan->levels - 1].groups;
    int *domain_of = calloc(plan->ranks, sizeof *domain_of);
    wn_status_t status = WN_OK;
    int domains = plan->ranks > 1;

    if (domain_of == NULL) {
        return WN_ERR_NO_MEMORY;
    }
    if (host_of != NULL) {
        domains = plan->hosts = count_hosts(plan->ranks, host_of, domain_of);
        memcpy(domain_of, host_of, plan->ranks * sizeof *domain_of);
    }
    while (status == WN_OK && items > WN_MAX(domains, plan->levels > 0)) {
        status = plan_divide(plan, items, domain_of, radix);
        items = status == WN_OK ? plan->level[plan->levels - 1].groups : 0;
    }
    free(domain_of);
    return status;
}

wn_status_t wn_plan_group_hosts(wn_plan_t *plan, const int *host_of, int radix)
{
    wn_assert(plan->levels == 0, "the plan already has %d levels", plan->levels);

    wn_status_t status = radix >= 2 && radix <= WN_PLAN_RADIX_MAX
                             ? plan_add_levels(plan, host_of, radix)
                             : WN_ERR_INVALID;

    plan->host_levels = plan->levels;
    return status;
}

wn_status_t wn_plan_init(wn_plan_t *plan, int ranks, const int *host_of, int radix)
{
    wn_plan_begin(plan, ranks, 0);

    wn_status_t status = wn_plan_group_hosts(plan, host_of, radix);
    if (status == WN_OK) {
        status = plan_add_levels(plan, NULL, radix);
    }
    if (status == WN_OK) {
        status = wn_plan_add_class(plan, SIZE_MAX, WN_WIRE_CHUNK_MAX, NULL);
    }
    if (status != WN_OK) {
        wn_plan_cleanup(plan);
    }
    return status;
}

void wn_plan_cleanup(wn_plan_t *plan)
{
    while (plan->levels > 0) {
        free(plan->level[--plan->levels].group_of);
    }
    while (plan->class_count > 0) {
        free(plan->classes[--plan->class_count].weights);
    }
}
