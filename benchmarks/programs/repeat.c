/* repeat CALLS [START]: makes dense sums of 8 MiB back to back, and prints how long they took. It
 * first waits for the time START, in seconds since 1970, so that several jobs can be set off
 * together. benchmarks/sharing uses it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COUNT = 2 * 1024 * 1024 };

static int input[COUNT];
static int sum[COUNT];

int main(int argc, char **argv)
{
    long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 10;
    struct timespec start = {.tv_sec = argc > 2 ? strtol(argv[2], NULL, 10) : 0};
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < COUNT; i++) {
        input[i] = i + 1;
    }
    for (int warm_up = 0; warm_up < 2; warm_up++) {
        MPI_Allreduce(input, sum, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &start, NULL);

    double seconds = -MPI_Wtime();
    for (long call = 0; call < calls; call++) {
        MPI_Allreduce(input, sum, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    seconds += MPI_Wtime();
    if (rank == 0) {
        printf("%.2f\n", seconds);
    }
    return MPI_Finalize();
}
