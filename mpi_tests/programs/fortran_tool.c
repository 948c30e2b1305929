/* A profiler of the kind that turns a Fortran call into a call of the C function. */
#include <mpi.h>
#include <stdio.h>

/* NOLINTBEGIN(readability-identifier-naming): Fortran gives the names */
extern char mpi_fortran_in_place_[];

void mpi_allreduce_(void *source, void *target, const MPI_Fint *count, const MPI_Fint *datatype,
                    const MPI_Fint *op, const MPI_Fint *comm, MPI_Fint *ierror)
{
    puts("the tool saw a call");
    *ierror = MPI_Allreduce(source == mpi_fortran_in_place_ ? MPI_IN_PLACE : source, target, *count,
                            PMPI_Type_f2c(*datatype), PMPI_Op_f2c(*op), PMPI_Comm_f2c(*comm));
}
/* NOLINTEND(readability-identifier-naming) */
