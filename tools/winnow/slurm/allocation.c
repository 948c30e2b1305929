#include "tools/winnow/slurm/allocation.h"

#include "base/log.h"
#include "tools/common/process.h"

#include <stdlib.h>
#include <string.h>

static wn_status_t ask_scontrol(char *topic, char *subject, wn_strvec_t *lines)
{
    int status =
        wn_process_capture((char *const[]){"scontrol", "show", topic, subject, NULL}, NULL, lines);

    if (status != 0) {
        wn_error("'scontrol show %s %s' failed with status %d", topic, subject, status);
        return WN_ERR_IO;
    }
    return WN_OK;
}

/* Looks up the node's address, because its name in Slurm need not be a host name. */
static wn_status_t add_spare(wn_allocation_t *allocation, char *node)
{
    static const char key[] = "NodeAddr=";
    const char *address = node;
    wn_strvec_t lines = {0};
    wn_status_t status = ask_scontrol("node", node, &lines);

    for (size_t i = 0; i < lines.count && address == node; i++) {
        const char *field = strstr(lines.items[i], key);

        address = field != NULL ? field + strlen(key) : node;
    }
    wn_strvec_add(&allocation->spare, "%s", node);
    wn_strvec_add(&allocation->addresses, "%.*s", (int)strcspn(address, " "), address);
    wn_strvec_cleanup(&lines);
    return status;
}

/* Cuts the variable @name, a count for each node as in "4(x3),2", down to its first @nodes. Gives
 * their sum. */
static unsigned long narrow_counts(wn_strvec_t *narrowed, const char *name, size_t nodes)
{
    char *at = getenv(name);
    wn_strvec_t runs = {0};
    unsigned long sum = 0;

    while (at != NULL && nodes > 0) {
        unsigned long count = strtoul(at, &at, 10);
        size_t repeats = wn_text_after(at, "(x") != NULL ? strtoul(at + 2, &at, 10) : 1;

        repeats = WN_MIN(repeats, nodes);
        wn_strvec_add(&runs, "%lu(x%zu)", count, repeats);
        sum += count * repeats;
        nodes -= repeats;
        at = strchr(at, ',');
        at = at != NULL ? at + 1 : NULL;
    }
    if (runs.count > 0) {
        char *list = wn_strvec_join(runs.items, runs.count);

        wn_strvec_add(narrowed, "%s=%s", name, list);
        free(list);
    }
    wn_strvec_cleanup(&runs);
    return sum;
}

/* Lists Slurm's variables as they would be for @nodes alone. srun takes its defaults from them, and
 * the launchers of Open MPI and MPICH take their hosts. */
static void narrow(wn_strvec_t *narrowed, char *const *nodes, size_t count)
{
    char *list = wn_strvec_join(nodes, count);

    wn_strvec_add(narrowed, "SLURM_JOB_NODELIST=%s", list);
    wn_strvec_add(narrowed, "SLURM_NODELIST=%s", list);
    wn_strvec_add(narrowed, "SLURM_JOB_NUM_NODES=%zu", count);
    wn_strvec_add(narrowed, "SLURM_NNODES=%zu", count);
    narrow_counts(narrowed, "SLURM_JOB_CPUS_PER_NODE", count);

    unsigned long tasks = narrow_counts(narrowed, "SLURM_TASKS_PER_NODE", count);
    if (tasks > 0 && getenv("SLURM_NTASKS") != NULL) {
        wn_strvec_add(narrowed, "SLURM_NTASKS=%lu", tasks);
        wn_strvec_add(narrowed, "SLURM_NPROCS=%lu", tasks);
    }
    free(list);
}

static wn_status_t split(wn_allocation_t *allocation, const wn_strvec_t *nodes,
                         unsigned spare_count)
{
    wn_status_t status = WN_OK;

    if (nodes->count <= spare_count) {
        wn_error("--aggregators %u leaves none of the allocation's %zu node(s) for the job: ask "
                 "Slurm for more nodes",
                 spare_count, nodes->count);
        return WN_ERR_INVALID;
    }

    size_t kept = nodes->count - spare_count;
    narrow(&allocation->narrowed, nodes->items, kept);
    for (size_t i = kept; i < nodes->count && status == WN_OK; i++) {
        status = add_spare(allocation, nodes->items[i]);
    }
    return status;
}

wn_status_t wn_allocation_init(wn_allocation_t *allocation, unsigned spare_count)
{
    char *list = getenv("SLURM_JOB_NODELIST");
    wn_strvec_t nodes = {0};

    *allocation = (wn_allocation_t){.job_id = getenv("SLURM_JOB_ID")};
    if (allocation->job_id == NULL || list == NULL) {
        wn_error("--aggregators needs a Slurm allocation: run this under sbatch or salloc, or "
                 "start winnow-aggd yourself and set WINNOW_AGGREGATORS");
        return WN_ERR_INVALID;
    }

    wn_status_t status = ask_scontrol("hostnames", list, &nodes);
    if (status == WN_OK) {
        status = split(allocation, &nodes, spare_count);
    }
    if (status != WN_OK) {
        wn_allocation_cleanup(allocation);
    }
    wn_strvec_cleanup(&nodes);
    return status;
}

void wn_allocation_cleanup(wn_allocation_t *allocation)
{
    wn_strvec_cleanup(&allocation->spare);
    wn_strvec_cleanup(&allocation->addresses);
    wn_strvec_cleanup(&allocation->narrowed);
}
