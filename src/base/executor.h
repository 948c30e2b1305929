/* An executor runs tasks one after another, in order, on a thread of its own. The thread starts
 * with the first task, and ends when there has been none for a second. Any thread may submit. */
#ifndef WN_BASE_EXECUTOR_H
#define WN_BASE_EXECUTOR_H

#include "base/queue.h"

#include <stdbool.h>

typedef struct wn_task {
    wn_node_t node;                    /* first, so that a node is its task */
    void (*run)(struct wn_task *task); /* it may free the task */
} wn_task_t;

typedef struct wn_executor wn_executor_t;

/* Returns NULL if there is no memory. */
wn_executor_t *wn_executor_create(void);

/* If no thread can be started, the caller's own runs the task before this returns. */
void wn_executor_submit(wn_executor_t *executor, wn_task_t *task);

/* Returns at once. The executor is freed after its last task, which may itself call this. */
void wn_executor_release(wn_executor_t *executor);

/* These are about all the executors of the process. */
bool wn_executors_are_busy(void);
void wn_executors_drain(void);

/* Whether the calling thread is an executor's. */
bool wn_executor_is_current(void);

#endif
