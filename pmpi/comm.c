#include "pmpi/comm.h"

#include "base/isolate.h"
#include "pmpi/attribute.h"
#include "pmpi/group.h"
#include "pmpi/oob.h"
#include "pmpi/policy/horovod.h"
#include "pmpi/policy/threshold.h"
#include "pmpi/transport/requests.h"
#include "pmpi/transport/transport.h"
#include "pmpi/wait.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, wn_comm) alive;
static wn_comm_t timed_out = {.has_timed_out = true}; /* for all whose set-up timed out */
static wn_comm_t beyond_world; /* stands for every communicator that reaches beyond the world */
static bool is_closed;         /* a session's communicator can be freed after MPI_Finalize */

static wn_comm_t *comm_create(void)
{
    wn_comm_t *comm = calloc(1, sizeof *comm);

    if (comm != NULL) {
        pthread_mutex_lock(&lock);
        LIST_INSERT_HEAD(&alive, comm, link);
        pthread_mutex_unlock(&lock);
    }
    return comm;
}

static void comm_destroy(void *state)
{
    wn_comm_t *comm = state;

    pthread_mutex_lock(&lock);
    LIST_REMOVE(comm, link);
    pthread_mutex_unlock(&lock);

    wn_team_cleanup(&comm->team);
    free(comm);
}

static wn_comm_t *comm_claim_freed(void)
{
    pthread_mutex_lock(&lock);

    wn_comm_t *comm = LIST_FIRST(&alive);
    while (comm != NULL && !atomic_exchange(&comm->is_freed, false)) {
        comm = LIST_NEXT(comm, link);
    }
    pthread_mutex_unlock(&lock);
    return comm;
}

void wn_comm_destroy_all(void)
{
    is_closed = true;
    for (wn_comm_t *comm = LIST_FIRST(&alive), *next; comm != NULL; comm = next) {
        next = LIST_NEXT(comm, link);
        comm_destroy(comm);
    }
}

static void on_delete(void *value)
{
    wn_comm_t *comm = value;

    if (is_closed || comm == NULL || comm == &timed_out || comm == &beyond_world) {
        return;
    }
    /* MPICH deletes a communicator when its last request ends, which may be in our own poll. */
    if (wn_requests_are_being_tested()) {
        comm->is_freed = true;
    } else {
        wn_isolate(comm_destroy, comm);
    }
}

static wn_attribute_t attribute = WN_ATTRIBUTE_INIT(on_delete);

/* For a single rank, the real MPI has nothing to do but copy. */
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

/* A hybrid rule says that the switches add, and so that the real MPI is fast. */
static size_t choose_min_bytes(const wn_runtime_t *runtime, const wn_team_t *team)
{
    if (team->hosts == 1) {
        return runtime->one_host_large_bytes;
    }
    return (team->common_features & WN_FEATURE_SMALL_SUMS) && team->hybrid.to_bytes == 0
               ? runtime->min_bytes
               : runtime->large_bytes;
}

/* Runs the team's set-up. @failure is WN_OK unless this rank must make it fail. */
static wn_status_t comm_set_up_team(const wn_runtime_t *runtime, wn_comm_t *comm, MPI_Comm handle,
                                    const wn_call_t *first, bool may_time_out, wn_status_t failure)
{
    wn_mpi_oob_t oob = wn_mpi_oob(handle);
    wn_team_params_t params = {
        .oob = &oob.super,
        .features = (wn_horovod_is_known() ? WN_FEATURE_HOROVOD : 0) |
                    (wn_threshold_may_be_low(&runtime->settings) ? WN_FEATURE_SMALL_SUMS : 0),
        .can_use_mpi = wn_mpi_transport_is_prepared()};
    wn_coll_t setup;

    comm->handle = handle;
    PMPI_Comm_rank(handle, &params.rank);
    PMPI_Comm_size(handle, &params.ranks);
    if (runtime->settings.aggregators.count > 0) {
        wn_daemon_connector_init(&comm->connector, &runtime->settings);
        params.connector = &comm->connector.super;
    }
    wn_team_init(&comm->team, runtime->context, &params);
    wn_coll_init(&comm->team, &(wn_coll_args_t){.kind = WN_COLL_SETUP, .failure = failure}, &setup);
    wn_coll_post(&setup);

    wn_status_t status = wn_mpi_wait_coll(&setup, handle, first, may_time_out);
    wn_coll_finalize(&setup);
    comm->team.params.oob = NULL;
    return status;
}

/* A rank without memory must still take part in set-up, to tell the others that it has failed. */
static __attribute__((noinline)) wn_status_t comm_decline(const wn_runtime_t *runtime,
                                                          MPI_Comm handle, const wn_call_t *first,
                                                          bool may_time_out)
{
    wn_comm_t spare;
    wn_status_t status =
        comm_set_up_team(runtime, &spare, handle, first, may_time_out, WN_ERR_NO_MEMORY);

    wn_team_cleanup(&spare.team);
    return status;
}

static wn_comm_t *comm_set_up(const wn_runtime_t *runtime, MPI_Comm handle, const wn_call_t *first,
                              bool may_time_out)
{
    for (wn_comm_t *freed; (freed = comm_claim_freed()) != NULL;) {
        wn_isolate(comm_destroy, freed);
    }

    wn_comm_t *comm = comm_create();
    wn_status_t status = comm != NULL
                             ? comm_set_up_team(runtime, comm, handle, first, may_time_out, WN_OK)
                             : comm_decline(runtime, handle, first, may_time_out);

    if (comm != NULL && status == WN_OK) {
        comm->min_bytes = choose_min_bytes(runtime, &comm->team);
        comm->hybrid.rule = comm->team.hybrid;
        return comm;
    }
    if (comm != NULL) {
        wn_isolate(comm_destroy, comm);
    }
    /* After a timeout some rank has given up on the call, which nobody can then pass on. */
    return status == WN_ERR_TIMEOUT ? &timed_out : NULL;
}

wn_comm_t *wn_comm_get(const wn_runtime_t *runtime, MPI_Comm handle, const wn_call_t *first,
                       bool may_time_out, wn_counter_t *reason)
{
    wn_comm_t *comm = NULL;

    if (!wn_comm_is_worth_serving(runtime, handle)) {
        *reason = WN_PASSED_COMMUNICATOR;
        return NULL;
    }
    *reason = WN_PASSED_FALLBACK;
    if (!wn_attribute_get(&attribute, handle, (void *)&comm)) {
        comm = wn_comm_reaches_beyond_world(handle)
                   ? &beyond_world
                   : comm_set_up(runtime, handle, first, may_time_out);
        wn_attribute_set(&attribute, handle, comm);
    }
    if (comm == &beyond_world) {
        *reason = WN_PASSED_COMMUNICATOR;
        return NULL;
    }
    return comm;
}
