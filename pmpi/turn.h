/* Turns a communicator's engine until a call is over. */
#ifndef WN_PMPI_TURN_H
#define WN_PMPI_TURN_H

#include "pmpi/comm.h"

/* What ranks tell each other in an agreement. */
enum {
    WN_FLAG_UNLINKED = 1 << 0,  /* its local peers have not mapped its CUDA IPC arena */
    WN_FLAG_UNABLE = 1 << 1,    /* it could not share its arena, or map theirs */
    WN_FLAG_OVERFLOW = 1 << 2,  /* its part did not fit in the arena */
    WN_FLAG_LOST = 1 << 3,      /* it could not finish, for want of an aggregator */
    WN_FLAG_FILLED_IN = 1 << 4, /* as in wn_outcome_t */
    WN_FLAG_RETRY = 1 << 5,     /* it is time to ask the aggregators again */
    WN_FLAG_ON_DEVICE = 1 << 6, /* its target is on a GPU */
};

/* What has come of one or more calls of the engine, made for one of the program's. */
typedef struct {
    wn_outcome_t outcome; /* the latest's, but its bytes sent are those of all */
    uint16_t flags;       /* raised in any */
    uint64_t gathered;    /* when tracing: the time by which all ranks were known to have come */
} wn_result_t;

wn_status_t wn_turn(wn_comm_t *comm, const wn_call_t *call, wn_result_t *result);

/* An agreement alone, which ends once all ranks have come with @status WN_OK. The outcome has the
 * @flags that any raised. */
static inline wn_status_t wn_turn_vote(wn_comm_t *comm, wn_status_t status, uint16_t flags,
                                       wn_result_t *result)
{
    return wn_turn(comm, &(wn_call_t){.defers = true, .flags = flags, .failure = status}, result);
}

#endif
