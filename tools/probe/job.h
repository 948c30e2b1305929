/* Helpers for all parts of the probe: messages, memory, and MPI waits that sleep, so that they
 * leave the cores to the ranks that are measuring. */
#ifndef WN_PROBE_JOB_H
#define WN_PROBE_JOB_H

#include "base/util.h"

#include <mpi.h>
#include <stdbool.h>

int wn_probe_rank(MPI_Comm comm);
int wn_probe_size(MPI_Comm comm);

/* Prints a line on standard error, on rank 0 only. */
void wn_probe_say(const char *format, ...) WN_PRINTF(1, 2);

/* Shows progress: prints @stage if it is new, or if nothing was printed for a while. */
void wn_probe_show(const char *stage);
void wn_probe_show_enable(void);

/* Zeroed memory, for the caller to free. A shortage ends the job. */
void *wn_probe_alloc(size_t count, size_t size);
_Noreturn void wn_probe_out_of_memory(void);

void wn_probe_sleep(uint64_t nanoseconds);
void wn_probe_wait(MPI_Request *request);
void wn_probe_barrier(MPI_Comm comm);
void wn_probe_combine(double *values, int count, MPI_Op op, MPI_Comm comm);

/* Whether @mine is true on every rank of the job. */
bool wn_probe_all(bool mine);

#endif
