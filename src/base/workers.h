/* Threads that help with one job at a time, and sleep in between. They take no signals. */
#ifndef WN_BASE_WORKERS_H
#define WN_BASE_WORKERS_H

#include "base/status.h"

#include <stdbool.h>

enum { WN_WORKERS_MAX = 64, WN_UNPINNED = -1 };

typedef struct wn_workers wn_workers_t;

typedef enum { WN_JOB_WORKED, WN_JOB_BLOCKED, WN_JOB_DONE } wn_job_state_t;

/* Does a short piece of a job. Several threads call it at once. */
typedef wn_job_state_t wn_job_step_t(void *job);

/* Starts a thread on each of @cores. A thread that cannot be pinned runs unpinned, with a
 * warning. */
wn_status_t wn_workers_create(const int *cores, unsigned count, wn_workers_t **workers_p);
void wn_workers_destroy(wn_workers_t *workers);

/* Makes the workers call @step until the job is done or recalled. Returns false if they already
 * have a job. */
bool wn_workers_assign(wn_workers_t *workers, wn_job_step_t *step, void *job);

/* Ends an assignment. On return no worker is inside the job. */
void wn_workers_recall(wn_workers_t *workers);

#endif
