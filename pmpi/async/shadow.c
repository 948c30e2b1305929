#include "pmpi/async/shadow.h"

#include "pmpi/async/request.h"
#include "pmpi/attribute.h"
#include "pmpi/group.h"
#include "pmpi/wait.h"

#include <limits.h>
#include <stdlib.h>

struct wn_shadow {
    wn_task_t create; /* first, so that this task is its shadow */
    wn_task_t destroy;
    wn_executor_t *executor;
    bool is_possible;
    bool has_started;
    MPI_Comm comm;

    /* What the thread needs to create it. */
    MPI_Group group;
    MPI_Request agreement;
    int tag;
    char name[MPI_MAX_OBJECT_NAME];
};

static MPI_Comm world = MPI_COMM_NULL;

void wn_shadows_open(const wn_runtime_t *runtime)
{
    MPI_Group group;
    int level;

    PMPI_Query_thread(&level);

    int objector = level == MPI_THREAD_MULTIPLE ? INT_MAX : runtime->rank;
    PMPI_Allreduce(MPI_IN_PLACE, &objector, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (objector == runtime->rank) {
        wn_warn("passing MPI_Iallreduce on, as the MPI has not given this rank "
                "MPI_THREAD_MULTIPLE");
    }
    if (objector == INT_MAX) {
        PMPI_Comm_dup(MPI_COMM_WORLD, &world);
        PMPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
        wn_requests_open();

        /* MPICH 4.0 crashes in MPI_Comm_create_group unless the parent's group has been asked for.
         */
        PMPI_Comm_group(world, &group);
        PMPI_Group_free(&group);
    }
}

void wn_shadows_close(void)
{
    if (wn_shadows_are_open()) {
        wn_executors_drain();
        PMPI_Comm_free(&world);
    }
}

bool wn_shadows_are_open(void)
{
    return world != MPI_COMM_NULL;
}

static void shadow_create(wn_task_t *task)
{
    wn_shadow_t *shadow = (wn_shadow_t *)task;

    if (wn_mpi_wait_request(&shadow->agreement, NULL, true) == WN_OK &&
        PMPI_Comm_create_group(world, shadow->group, shadow->tag, &shadow->comm) == MPI_SUCCESS) {
        PMPI_Comm_set_errhandler(shadow->comm, MPI_ERRORS_RETURN);
        PMPI_Comm_set_name(shadow->comm, shadow->name);
    } else {
        shadow->comm = MPI_COMM_NULL;
    }
    PMPI_Group_free(&shadow->group);
}

static void shadow_destroy(wn_task_t *task)
{
    wn_shadow_t *shadow = (wn_shadow_t *)((char *)task - offsetof(wn_shadow_t, destroy));

    if (shadow->comm != MPI_COMM_NULL && wn_shadows_are_open()) {
        PMPI_Comm_free(&shadow->comm);
    }
    wn_executor_release(shadow->executor);
    free(shadow);
}

static void on_delete(void *value)
{
    wn_shadow_t *shadow = value;

    if (wn_shadows_are_open()) {
        wn_executor_submit(shadow->executor, &shadow->destroy);
    } else {
        shadow_destroy(&shadow->destroy);
    }
}

wn_shadow_t *wn_shadow_get(MPI_Comm handle)
{
    static wn_attribute_t attribute = WN_ATTRIBUTE_INIT(on_delete);
    wn_shadow_t *shadow;

    if (wn_attribute_get(&attribute, handle, (void *)&shadow)) {
        return shadow;
    }
    if ((shadow = malloc(sizeof *shadow)) == NULL) {
        return NULL;
    }
    *shadow = (wn_shadow_t){.create.run = shadow_create,
                            .destroy.run = shadow_destroy,
                            .executor = wn_executor_create(),
                            .is_possible = !wn_comm_reaches_beyond_world(handle),
                            .comm = MPI_COMM_NULL};
    if (shadow->executor == NULL) {
        free(shadow);
        return NULL;
    }
    wn_attribute_set(&attribute, handle, shadow);
    return shadow;
}

bool wn_shadow_is_possible(const wn_shadow_t *shadow)
{
    return shadow->is_possible;
}

/* Returns a tag that no creation on any rank has used lately. */
static int draw_tag(void)
{
    static atomic_uint drawn;
    const int *greatest;
    int rank, ranks, is_set;

    PMPI_Comm_rank(world, &rank);
    PMPI_Comm_size(world, &ranks);
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&greatest, &is_set);
    return (int)(((uint64_t)drawn++ * ranks + rank) % *greatest);
}

void wn_shadow_start(wn_shadow_t *shadow, MPI_Comm handle)
{
    int rank, length;

    if (shadow->has_started) {
        return;
    }
    shadow->has_started = true;
    PMPI_Comm_rank(handle, &rank);
    PMPI_Comm_group(handle, &shadow->group);
    PMPI_Comm_get_name(handle, shadow->name, &length);
    shadow->tag = rank == 0 ? draw_tag() : 0;
    PMPI_Iallreduce(MPI_IN_PLACE, &shadow->tag, 1, MPI_INT, MPI_MAX, handle, &shadow->agreement);
    wn_executor_submit(shadow->executor, &shadow->create);
}

void wn_shadow_submit(wn_shadow_t *shadow, wn_task_t *task)
{
    wn_executor_submit(shadow->executor, task);
}

MPI_Comm wn_shadow_comm(const wn_shadow_t *shadow)
{
    return shadow->comm;
}
