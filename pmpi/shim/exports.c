/* The MPI functions that libwinnow.so defines. Nothing runs until the program calls one. */
#include "pmpi/shim/load.h"

WN_EXPORT int MPI_Init(int *argc, char ***argv);
WN_EXPORT int MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
WN_EXPORT int MPI_Finalize(void);
WN_EXPORT int MPI_Allreduce(const void *source, void *target, int count, wn_handle_t datatype,
                            wn_handle_t op, wn_handle_t comm);
WN_EXPORT int MPI_Allreduce_c(const void *source, void *target, int64_t count, wn_handle_t datatype,
                              wn_handle_t op, wn_handle_t comm);
WN_EXPORT int MPI_Op_create(void *function, int commutes, void *op);
WN_EXPORT int MPI_Op_free(void *op);

int MPI_Init(int *argc, char ***argv)
{
    return wn_shim_calls()->mpi.init(argc, argv);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return wn_shim_calls()->mpi.init_thread(argc, argv, required, provided);
}

int MPI_Finalize(void)
{
    return wn_shim_calls()->mpi.finalize();
}

int MPI_Allreduce(const void *source, void *target, int count, wn_handle_t datatype, wn_handle_t op,
                  wn_handle_t comm)
{
    return wn_shim_calls()->mpi.allreduce(source, target, count, datatype, op, comm);
}

int MPI_Allreduce_c(const void *source, void *target, int64_t count, wn_handle_t datatype,
                    wn_handle_t op, wn_handle_t comm)
{
    return wn_shim_calls()->mpi.allreduce_c(source, target, count, datatype, op, comm);
}

int MPI_Op_create(void *function, int commutes, void *op)
{
    return wn_shim_calls()->mpi.op_create(function, commutes, op);
}

int MPI_Op_free(void *op)
{
    return wn_shim_calls()->mpi.op_free(op);
}
