/* A parent sums with a child that it has spawned, and that has no Winnow. */
#include <mpi.h>
#include <stdio.h>

enum { COUNT = 600000 };

int main(int argc, char **argv)
{
    static int values[COUNT];
    MPI_Comm parent, other, all;

    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    other = parent;
    if (parent == MPI_COMM_NULL) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    }
    MPI_Intercomm_merge(other, parent != MPI_COMM_NULL, &all);
    values[0] = 1;
    MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INT, MPI_SUM, all);
    MPI_Allreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, MPI_SUM, all);
    printf("the sum is %d\n", values[0]);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
