/* A second PMPI tool. It forwards each call to the next library, and prints the calls that it
 * saw. */
#include "base/util.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static int inits;
static int sums;
static int others;

WN_EXPORT int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    inits++;
    return NEXT(MPI_Init_thread)(argc, argv, required, provided);
}

WN_EXPORT int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                            MPI_Op op, MPI_Comm comm)
{
    sums += op == MPI_SUM;
    others += op != MPI_SUM;
    return NEXT(MPI_Allreduce)(sendbuf, recvbuf, count, datatype, op, comm);
}

WN_EXPORT int MPI_Finalize(void)
{
    printf("tool: %d inits, %d sums, %d others\n", inits, sums, others);
    return NEXT(MPI_Finalize)();
}
