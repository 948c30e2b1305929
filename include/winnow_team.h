/* Winnow's C API for programs without an MPI: pkg-config --cflags --libs winnow-team.
 *
 * A team is a fixed set of processes that sum together. Each team has a progress thread, which runs
 * its sums one after another, so all ranks must post the same sums in the same order. */
#ifndef WINNOW_TEAM_H
#define WINNOW_TEAM_H

#include "winnow_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Results, besides those of winnow_types.h. Errors are negative. */
#define WINNOW_OK          0
#define WINNOW_IN_PROGRESS 1
#define WINNOW_MISMATCH    (-4) /* the ranks have posted different sums */
#define WINNOW_TIMED_OUT   (-5)
#define WINNOW_FAILED      (-6) /* the network, a GPU or another rank has failed */

typedef struct winnow_team winnow_team_t;
typedef struct winnow_request winnow_request_t;

/* Gathers a row of @row_size bytes from each rank into @table, in the order of the ranks. It may
 * block. It returns 0, or anything else if it has failed or timed out. */
typedef int winnow_allgather_t(const void *row, void *table, size_t row_size, void *argument);

typedef struct {
    int rank;
    int size;
    winnow_allgather_t *allgather;
    void *argument; /* for that */
    double timeout; /* the seconds that a sum may make no progress; 0 for no limit */
} winnow_team_params_t;

typedef enum {
    WINNOW_ALLREDUCE = 0,
    WINNOW_REDUCE_SCATTER = 1 /* rank r gets part r of the sum; the parts are equal */
} winnow_collective_t;

typedef struct {
    winnow_collective_t collective;
    winnow_type_t type;
    size_t count; /* of the input */
    const void *input;
    void *output; /* may be the input, or for a reduce-scatter this rank's part of that */
    const winnow_blocks_t *blocks; /* may be NULL */

    /* For buffers on a GPU: a CUDA event, after which they are ready. With NULL, the sum follows
     * all that is queued on the legacy default stream when the sum's turn comes. */
    void *event;
} winnow_sum_t;

/* All ranks call this together. It calls the allgather, on this thread only, and never after it has
 * returned. WINNOW_UNAVAILABLE comes to all ranks alike, and means that they should sum by other
 * means: Winnow is disabled or could not connect, or the ranks' settings differ. */
int winnow_team_create(const winnow_team_params_t *params, winnow_team_t **team);

/* Waits for the other ranks to do the same, until 2 s after the last sum. A sum that is still
 * pending gets as long to make progress. Requests stay valid. @team may be NULL. */
void winnow_team_destroy(winnow_team_t *team);

/* Changes the timeout, for the sums that have yet to start. */
int winnow_team_set_timeout(winnow_team_t *team, double seconds);

/* Starts a sum, and returns at once. The buffers, the bitmap and the event must last until it is
 * complete. */
int winnow_team_post(winnow_team_t *team, const winnow_sum_t *sum, winnow_request_t **request);

/* These give the sum's result, or WINNOW_IN_PROGRESS. The second waits up to @seconds, or without
 * a limit if that is negative. Any number of threads may call them, and do so again. */
int winnow_request_test(winnow_request_t *request);
int winnow_request_wait(winnow_request_t *request, double seconds);

/* Waits for the sum first. @request may be NULL. */
void winnow_request_free(winnow_request_t *request);

/* The cause of the latest error that one of these functions has given to this thread. */
const char *winnow_team_error(void);

/* The rest is for a caller that also has another library for its sums. */

typedef enum {
    WINNOW_GPU_SUMS_AUTO = 0,
    WINNOW_GPU_SUMS_WINNOW = 1,
    WINNOW_GPU_SUMS_NCCL = 2,
    WINNOW_GPU_SUMS_HYBRID = 3
} winnow_gpu_sums_t;

/* What the settings ask of that caller. */
typedef struct {
    int is_disabled;
    int has_cuda;     /* this Winnow was built for GPU buffers */
    size_t min_bytes; /* smaller sums are for the other library; 0 unless the user has set it */
    winnow_gpu_sums_t gpu_sums;
} winnow_policy_t;

/* The settings are known after the first winnow_team_create(), whatever that has given. */
void winnow_team_get_policy(winnow_policy_t *policy);

/* Puts a sum that went to the other library in the report and the trace. @reason is a key of the
 * report's passed_by_reason. */
int winnow_team_note_passed(const char *reason, size_t count);

/* As winnow_counter(), over all the teams of this process. */
uint64_t winnow_team_counter(winnow_counter_t counter);

#ifdef __cplusplus
}
#endif

#endif
