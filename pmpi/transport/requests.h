/* The table of the MPI transport's requests. */
#ifndef WN_PMPI_TRANSPORT_REQUESTS_H
#define WN_PMPI_TRANSPORT_REQUESTS_H

#include "pmpi/transport/state.h"

/* Makes room for @count more requests. */
bool wn_requests_reserve(wn_mpi_net_t *net, int count);

/* Takes a place that has been reserved. If the caller's MPI call leaves the request null, as a
 * failed one does, the next test completes it with an error. */
MPI_Request *wn_requests_add(wn_mpi_net_t *net, wn_mpi_completion_t completion);

/* Progresses the MPI, and runs the completions that are due. They may add requests. */
void wn_requests_test(wn_mpi_net_t *net);

/* Whether this thread is inside that test, and so holds the multiplexer's lock. */
bool wn_requests_are_being_tested(void);

void wn_requests_cleanup(wn_mpi_net_t *net);

#endif
