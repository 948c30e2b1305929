/* Winnow's own small collectives on the program's communicator, which it may make while inside one
 * of the program's. Each waits as wait.h does, and keeps a net progressing. */
#ifndef WN_PMPI_COLLECT_H
#define WN_PMPI_COLLECT_H

#include "net/net.h"

#include <mpi.h>

typedef struct {
    MPI_Comm handle;
    wn_net_t *net; /* or NULL */
    wn_cause_t cause;
} wn_collect_t;

wn_status_t wn_collect_max(wn_collect_t *collect, void *values, size_t count); /* of int64_t */

/* Each rank has filled its own row of @size bytes. */
wn_status_t wn_collect_all(wn_collect_t *collect, void *table, size_t size);

/* Only rank 0 has a @table. */
wn_status_t wn_collect_at_first(wn_collect_t *collect, const void *row, void *table, size_t size);
wn_status_t wn_collect_from_first(wn_collect_t *collect, void *bytes, size_t size);

/* UCX connects lazily, so only a greeting shows that a link works. Gives a rank of @channel whose
 * greeting has not come within @timeout, or -1. */
int wn_await_greetings(wn_net_t *net, wn_channel_t *channel, bool is_crowded, uint64_t timeout);

#endif
