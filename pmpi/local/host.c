#include "pmpi/local/host.h"

#include "agg/topo/place.h"
#include "pmpi/group.h"

#include <limits.h>
#include <stdlib.h>

wn_mpi_host_t *wn_mpi_host;

static wn_mpi_host_t host;

/* Returns whether @status is WN_OK on all ranks. If not, the lowest that has failed says why. */
static bool all_succeed(const wn_runtime_t *runtime, MPI_Comm comm, wn_status_t status,
                        const wn_cause_t *cause)
{
    int objector = status == WN_OK ? INT_MAX : runtime->rank;

    PMPI_Allreduce(MPI_IN_PLACE, &objector, 1, MPI_INT, MPI_MIN, comm);
    if (objector == runtime->rank) {
        wn_log(runtime->settings.fallback == WN_FALLBACK_SILENT ? WN_LOG_DEBUG : WN_LOG_WARN,
               "the ranks of this host cannot share memory, so their small sums are passed on: %s",
               cause->text);
    }
    return objector == INT_MAX;
}

/* Splits @machine by host, as a team would (agg/topo/place.h), or gives MPI_COMM_NULL. */
static MPI_Comm split_by_host(const wn_runtime_t *runtime, MPI_Comm machine)
{
    MPI_Comm comm = MPI_COMM_NULL;
    wn_cause_t cause = {"out of memory"};
    int rank, ranks, hosts;

    PMPI_Comm_rank(machine, &rank);
    PMPI_Comm_size(machine, &ranks);

    wn_place_t *places = calloc(ranks, sizeof *places);
    int *host_of = calloc(ranks, sizeof *host_of);
    bool has_memory = places != NULL && host_of != NULL;
    if (all_succeed(runtime, machine, has_memory ? WN_OK : WN_ERR_NO_MEMORY, &cause) &&
        has_memory) {
        wn_place_init(&places[rank]);
        PMPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, places, sizeof *places, MPI_BYTE,
                       machine);
        host.is_crowded = wn_places_are_crowded(places, ranks, rank);
        if (all_succeed(runtime, machine, wn_places_number_hosts(places, ranks, host_of, &hosts),
                        &cause)) {
            PMPI_Comm_split(machine, host_of[rank], rank, &comm);
        }
    }
    free(host_of);
    free(places);
    return comm;
}

static void host_share_segment(const wn_runtime_t *runtime, MPI_Comm comm, int ranks)
{
    wn_shm_segment_t *segment = &runtime->context->segment;
    wn_status_t status = WN_OK;
    wn_cause_t cause;

    PMPI_Comm_rank(comm, &host.rank);
    if (host.rank == 0) {
        status = wn_shm_segment_create(segment, ranks, &cause);
    }

    wn_shm_key_t key = segment->key;
    PMPI_Bcast(&key, sizeof key, MPI_BYTE, 0, comm);
    if (host.rank != 0 && key.ranks > 0) {
        status = wn_shm_segment_attach(segment, host.rank, &key, &cause);
    }
    if (!all_succeed(runtime, comm, status, &cause)) {
        wn_shm_segment_close(segment);
        return;
    }
    wn_local_host_init(&host.shared, segment, ranks, runtime->codec);
    PMPI_Comm_group(comm, &host.group);
    wn_mpi_host = &host;
}

void wn_mpi_host_open(const wn_runtime_t *runtime)
{
    MPI_Comm machine;
    int ranks;

    PMPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);

    MPI_Comm comm = split_by_host(runtime, machine);
    PMPI_Comm_free(&machine);
    if (comm == MPI_COMM_NULL) {
        return;
    }
    PMPI_Comm_size(comm, &ranks);
    if (ranks > 1 && ranks <= WN_LOCAL_RANKS_MAX) {
        host_share_segment(runtime, comm, ranks);
    }
    PMPI_Comm_free(&comm);
}

bool wn_mpi_host_holds(MPI_Comm handle)
{
    int is_inter = 1;
    int ranks = 1;

    PMPI_Comm_test_inter(handle, &is_inter);
    PMPI_Comm_size(handle, &ranks);
    return wn_mpi_host != NULL && !is_inter && ranks > 1 && wn_comm_is_within(handle, host.group);
}

void wn_mpi_host_close(void)
{
    if (wn_mpi_host != NULL) {
        wn_mpi_host = NULL;
        wn_local_host_cleanup(&host.shared);
    }
}
