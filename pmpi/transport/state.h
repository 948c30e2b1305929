/* The objects that the files of the MPI transport share. The multiplexer's lock guards them. */
#ifndef WN_PMPI_TRANSPORT_STATE_H
#define WN_PMPI_TRANSPORT_STATE_H

#include "net/mux/state.h"

#include <mpi.h>

typedef struct {
    wn_ep_t super;
    int rank; /* in the world; it is the address */
} wn_mpi_ep_t;

typedef struct wn_mpi_net wn_mpi_net_t;

/* What to do when a request is complete. */
typedef struct {
    void (*complete)(wn_mpi_net_t *net, void *subject, const MPI_Status *status, const char *error);
    void *subject;
} wn_mpi_completion_t;

struct wn_mpi_net {
    wn_mux_t super;
    MPI_Comm comm; /* MPI_COMM_NULL once the transport has been drained */
    bool may_share_memory;
    unsigned listeners;   /* receives that are posted for any message */
    unsigned attachments; /* that have been sent, which gives each its tag */

    /* The requests that are under way, and room for what MPI_Testsome() says of them. */
    int count;
    int capacity;
    MPI_Request *requests;
    wn_mpi_completion_t *completions;
    int *indices;
    MPI_Status *statuses;
};

#endif
