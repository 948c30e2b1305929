/* Out-of-band collectives, which a team's owner provides so that the ranks can find each other.
 * Only set-up uses them, one at a time, and in the same order on every rank. */
#ifndef WN_AGG_CORE_OOB_H
#define WN_AGG_CORE_OOB_H

#include "base/log.h"

typedef struct wn_oob wn_oob_t;

typedef struct {
    /* Starts an allgather in place: each rank has filled its own row of @row_size bytes. */
    void (*allgather)(wn_oob_t *oob, void *table, size_t row_size);

    /* Starts an allreduce in place that takes the maximum. Votes use this and not the allgather,
     * because a rank that has run out of memory must still be able to vote. */
    void (*max)(wn_oob_t *oob, int64_t *values, size_t count);

    /* Returns WN_IN_PROGRESS until the operation is complete. */
    wn_status_t (*test)(wn_oob_t *oob, wn_cause_t *cause);

    /* Gives up on the operation after a timeout, and never touches its buffer again. If it is the
     * first operation, this contributes @values to it, so that late ranks can still complete it. */
    void (*cancel)(wn_oob_t *oob, const int64_t *values, size_t count);
} wn_oob_ops_t;

struct wn_oob {
    const wn_oob_ops_t *ops;
};

#endif
