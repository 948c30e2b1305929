/* The C ranks of a job whose other ranks run fortran_mixed.F90. */
#include <mpi.h>

int main(int argc, char **argv)
{
    double values[] = {1, 0};
    int ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return values[0] != ranks || values[1] != 0;
}
