/* How a rank waits. It spins at first, then gives up its core, and at last sleeps. All the while
 * it keeps the real MPI progressing, or else a send that the program left pending could hold up
 * the very rank that we wait for. */
#ifndef WN_PMPI_WAIT_H
#define WN_PMPI_WAIT_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool is_crowded;
    uint64_t idle_since; /* 0 while there is work */
    MPI_Request prod;    /* never completes; testing it is what moves the real MPI */
} wn_wait_t;

static inline wn_wait_t wn_wait_begin(bool is_crowded)
{
    return (wn_wait_t){.is_crowded = is_crowded, .prod = MPI_REQUEST_NULL};
}

/* After a round that found nothing to do. Gives the time. */
uint64_t wn_wait_idle(wn_wait_t *wait);

/* After a round that did something; @has_sent if that may have given another rank work. */
void wn_wait_busy(wn_wait_t *wait, bool has_sent);

void wn_wait_end(wn_wait_t *wait);

#endif
