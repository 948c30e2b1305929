/* Winnow's C API, for programs that link to it: pkg-config --cflags --libs winnow.
 *
 * Linking also takes over MPI_Allreduce, as the preload does, if -lwinnow comes before the MPI's
 * library. This API adds what MPI cannot say: 16-bit floats on any MPI, and where the zeros are. */
#ifndef WINNOW_H
#define WINNOW_H

#include "winnow_types.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sums @count elements over the intracommunicator @comm, like MPI_Allreduce with MPI_SUM. @sendbuf
 * may be MPI_IN_PLACE. Every rank must call this function, with the same count and type; @blocks
 * is each rank's own affair, and may be NULL.
 *
 * Gives MPI_SUCCESS, or raises an MPI error through the handler of @comm and gives that. Gives
 * WINNOW_UNAVAILABLE if Winnow was not built for this MPI. The cause is on standard error. */
int winnow_allreduce(const void *sendbuf, void *recvbuf, size_t count, winnow_type_t type,
                     const winnow_blocks_t *blocks, MPI_Comm comm);

/* A total for this process so far, over this API and MPI_Allreduce alike. It is 0 for a counter
 * that this version does not know. Any thread may call it, at any time. */
uint64_t winnow_counter(winnow_counter_t counter);

#ifdef __cplusplus
}
#endif

#endif
