/* A shadow is a private communicator with the ranks of one of the program's, and the thread that
 * sums on it. The program may meanwhile make any call on its own, or free that.
 *
 * MPI_Comm_idup would run the program's attribute callbacks, and in Open MPI it can be confused
 * with the program's next collectives. So the ranks only agree on a tag on the program's
 * communicator, and the thread then creates ours from a private copy of the world. */
#ifndef WN_PMPI_ASYNC_SHADOW_H
#define WN_PMPI_ASYNC_SHADOW_H

#include "base/executor.h"
#include "pmpi/runtime.h"

typedef struct wn_shadow wn_shadow_t;

/* Collective over the world, in MPI_Init. If some rank cannot have threads, it says so. */
void wn_shadows_open(const wn_runtime_t *runtime);

/* As MPI_Finalize starts. It waits for all tasks. */
void wn_shadows_close(void);

/* The same on all ranks. */
bool wn_shadows_are_open(void);

/* Returns the shadow of @handle, or NULL if there is no memory. It sends no message. */
wn_shadow_t *wn_shadow_get(MPI_Comm handle);

/* Whether the communicator lies within the world, without which it cannot be shadowed. */
bool wn_shadow_is_possible(const wn_shadow_t *shadow);

/* Starts to create the private communicator, unless that has been done. It is then collective over
 * @handle, but waits for nobody. */
void wn_shadow_start(wn_shadow_t *shadow, MPI_Comm handle);

/* Runs @task after the earlier ones. */
void wn_shadow_submit(wn_shadow_t *shadow, wn_task_t *task);

/* For a task: the private communicator, or MPI_COMM_NULL if the MPI could not create it. */
MPI_Comm wn_shadow_comm(const wn_shadow_t *shadow);

#endif
