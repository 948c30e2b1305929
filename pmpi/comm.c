#include "pmpi/comm.h"

#include "pmpi/aid/aid.h"
#include "pmpi/setup.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static wn_comm_t alive = {.next = &alive, .previous = &alive};
static wn_comm_t timed_out = {.has_timed_out = true}; /* shared by all that have */
static atomic_uint_least64_t destroyed; /* after each, a handle may mean something else */
static bool is_closed; /* a session's communicator can be freed after MPI_Finalize */
static int keyval = MPI_KEYVAL_INVALID;

static wn_comm_t *comm_create(void)
{
    wn_comm_t *comm = calloc(1, sizeof *comm);

    if (comm != NULL) {
        pthread_mutex_lock(&lock);
        comm->next = alive.next;
        comm->previous = &alive;
        alive.next = comm->next->previous = comm;
        pthread_mutex_unlock(&lock);
    }
    return comm;
}

static void comm_destroy(wn_comm_t *comm)
{
    if (comm == NULL) {
        return;
    }
    pthread_mutex_lock(&lock);
    comm->previous->next = comm->next;
    comm->next->previous = comm->previous;
    pthread_mutex_unlock(&lock);

    wn_engine_destroy(comm->engine);
    wn_client_destroy(comm->agg);
    wn_schedule_cleanup(&comm->schedule);
    wn_channel_destroy(comm->channel);
    free(comm);
}

void wn_comm_destroy_all(void)
{
    is_closed = true;
    destroyed++;
    for (wn_comm_t *comm = alive.next, *next; comm != &alive; comm = next) {
        next = comm->next;
        comm_destroy(comm);
    }
}

/* Purely local: ranks may free a communicator at different times. */
static int on_delete(WN_UNUSED MPI_Comm handle, WN_UNUSED int key, void *comm,
                     WN_UNUSED void *extra)
{
    destroyed++;
    if (!is_closed && comm != &timed_out) {
        comm_destroy(comm);
    }
    return MPI_SUCCESS;
}

static void keyval_create(void)
{
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &keyval, NULL);
}

/* Alone, the real MPI has nothing to do but copy. */
bool wn_comm_is_worth_serving(const wn_runtime_t *runtime, MPI_Comm handle)
{
    int is_inter = 1;
    int ranks = 1;

    if (handle == MPI_COMM_NULL) {
        return false;
    }
    PMPI_Comm_test_inter(handle, &is_inter);
    PMPI_Comm_size(handle, &ranks);
    return !is_inter && (ranks > 1 || runtime->settings.min_bytes != WN_SIZE_AUTO);
}

static wn_comm_t *comm_set_up(const wn_runtime_t *runtime, const wn_occasion_t *first)
{
    wn_comm_t *comm = comm_create();
    wn_status_t status = wn_setup(runtime, first, comm);

    if (status == WN_OK) {
        return comm;
    }
    comm_destroy(comm);
    return status == WN_ERR_TIMEOUT ? &timed_out : NULL;
}

static wn_comm_t *comm_look_up(const wn_runtime_t *runtime, const wn_occasion_t *first,
                               wn_counter_t *reason)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    MPI_Comm handle = first->handle;
    wn_comm_t *comm = NULL;
    int is_known = 0;

    if (!wn_comm_is_worth_serving(runtime, handle)) {
        *reason = WN_PASSED_COMMUNICATOR;
        return NULL;
    }
    *reason = WN_PASSED_FALLBACK;
    pthread_once(&once, keyval_create);
    PMPI_Comm_get_attr(handle, keyval, &comm, &is_known);
    if (!is_known) {
        comm = comm_set_up(runtime, first);
        PMPI_Comm_set_attr(handle, keyval, comm);
    }
    return comm;
}

wn_comm_t *wn_comm_get(const wn_runtime_t *runtime, const wn_occasion_t *first,
                       wn_counter_t *reason)
{
    /* A call between the two thresholds comes this far and is then passed on, and should not pay
     * for the attribute. */
    static _Thread_local struct {
        MPI_Comm handle;
        wn_comm_t *comm;
        uint64_t destroyed;
    } latest;
    uint64_t now = atomic_load_explicit(&destroyed, memory_order_acquire);

    if (latest.comm == NULL || latest.handle != first->handle || latest.destroyed != now) {
        latest.comm = comm_look_up(runtime, first, reason);
        latest.handle = first->handle;
        latest.destroyed = now;
    }
    return latest.comm;
}
