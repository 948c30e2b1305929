#include "pmpi/wait.h"

#include "base/util.h"

#include <sched.h>

/* Idle times after which we go on to the next way of waiting. */
#define PROD_AFTER  (50 * WN_MICROSECOND)
#define YIELD_AFTER (50 * WN_MICROSECOND)
#define SLEEP_AFTER (100 * WN_MILLISECOND)

/* A nap is this share of the time waited so far, so that it adds little to the wait. */
#define NAP_DIVISOR 1000
#define NAP_MAX     WN_MILLISECOND

static int prod_query(WN_UNUSED void *state, WN_UNUSED MPI_Status *status)
{
    return MPI_SUCCESS;
}

static int prod_free(WN_UNUSED void *state)
{
    return MPI_SUCCESS;
}

static int prod_cancel(WN_UNUSED void *state, WN_UNUSED int is_complete)
{
    return MPI_SUCCESS;
}

/* A generalised request needs no communicator, and so can match none of the program's messages. */
static void wait_prod_mpi(wn_wait_t *wait)
{
    int is_done;

    if (wait->prod == MPI_REQUEST_NULL) {
        PMPI_Grequest_start(prod_query, prod_free, prod_cancel, NULL, &wait->prod);
    }
    PMPI_Test(&wait->prod, &is_done, MPI_STATUS_IGNORE);
}

uint64_t wn_wait_idle(wn_wait_t *wait)
{
    uint64_t now = wn_now();

    if (wait->idle_since == 0) {
        wait->idle_since = now;
    }

    uint64_t idle = now - wait->idle_since;
    if (idle >= PROD_AFTER) {
        wait_prod_mpi(wait);
    }
    if (idle >= SLEEP_AFTER) {
        nanosleep(&(struct timespec){.tv_nsec = (long)WN_MIN(idle / NAP_DIVISOR, NAP_MAX)}, NULL);
    } else if (idle >= YIELD_AFTER || wait->is_crowded) {
        sched_yield();
    }
    return now;
}

void wn_wait_busy(wn_wait_t *wait, bool has_sent)
{
    wait->idle_since = 0;
    /* Ranks that share a core must advance in step. If one read its whole input in a time slice,
     * the wire would stand idle until the other had caught up. */
    if (has_sent && wait->is_crowded) {
        sched_yield();
    }
}

void wn_wait_end(wn_wait_t *wait)
{
    if (wait->prod != MPI_REQUEST_NULL) {
        PMPI_Grequest_complete(wait->prod);
        PMPI_Request_free(&wait->prod);
    }
}
