/* Waiting inside an MPI call, with the core's wait loop. The real MPI is kept progressing, and
 * the tests run isolated from the caller's thread (base/isolate.h). */
#ifndef WN_PMPI_WAIT_H
#define WN_PMPI_WAIT_H

#include "agg/core/wait.h"
#include "pmpi/diag/stall.h"

#include <mpi.h>

typedef struct {
    wn_waiter_t super;
    MPI_Request dummy; /* it never completes, and testing it is what progresses the real MPI */
    wn_status_t status;
    wn_stall_t stall;   /* not watched for, unless it has ops */
    bool has_timed_out; /* test() must then give up */
} wn_mpi_waiter_t;

wn_mpi_waiter_t wn_mpi_waiter(wn_status_t (*test)(wn_waiter_t *waiter, wn_activity_t *activity));
wn_status_t wn_mpi_wait(wn_mpi_waiter_t *waiter);

/* Waits for a request of the real MPI's. @stall may be NULL. After a timeout the request is lost.
 */
wn_status_t wn_mpi_wait_request(MPI_Request *request, const wn_stall_t *stall, bool is_crowded);

/* Gives the real MPI one turn, outside any wait. */
void wn_mpi_progress(void);

/* Waits until @coll is complete, and watches for a stall. Messages name @handle and @call. */
wn_status_t wn_mpi_wait_coll(wn_coll_t *coll, MPI_Comm handle, const wn_call_t *call,
                             bool may_time_out);

#endif
