/* A generalized request that a progress thread completes. The program waits for it in the real MPI,
 * so we intercept no wait or test call. */
#ifndef WN_PMPI_ASYNC_REQUEST_H
#define WN_PMPI_ASYNC_REQUEST_H

#include "base/executor.h"

#include <mpi.h>

/* It is the start of a block from malloc(), which the MPI has us free. */
typedef struct {
    wn_task_t task; /* first, so that a task is its request */
    MPI_Request handle;
    int error;
} wn_request_t;

/* Call it once, in MPI_Init. */
void wn_requests_open(void);

/* Gives @request its handle, and returns an MPI error code. */
int wn_request_start(wn_request_t *request);

/* The program's wait gives @error. After this, @request may be gone. */
void wn_request_complete(wn_request_t *request, int error);

#endif
