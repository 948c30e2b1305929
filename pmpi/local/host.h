/* The ranks of the world that share our host, and their segment. MPI_Init finds both, once, so that
 * a communicator can later tell without any message whether it lies on this host. */
#ifndef WN_PMPI_LOCAL_HOST_H
#define WN_PMPI_LOCAL_HOST_H

#include "agg/local/host.h"
#include "pmpi/runtime.h"

typedef struct {
    wn_local_host_t shared;
    MPI_Group group;
    int rank;        /* in that group */
    bool is_crowded; /* the machine has more ranks than cores */
} wn_mpi_host_t;

/* NULL unless this rank shares a segment with others. It is the same on all ranks of a host. */
extern wn_mpi_host_t *wn_mpi_host;

/* Collective over the world. If it fails on any rank of a host, all of them do without. */
void wn_mpi_host_open(const wn_runtime_t *runtime);

/* Whether @handle is an intracommunicator of several ranks, all of which share our segment. */
bool wn_mpi_host_holds(MPI_Comm handle);

/* It calls no MPI function. */
void wn_mpi_host_close(void);

#endif
