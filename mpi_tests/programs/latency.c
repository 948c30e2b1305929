/* A stand-in for osu_allreduce: times dense sums, and prints tables laid out as OSU's are. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>

enum { ROUNDS = 3, COUNT_MIN = 256, COUNT_MAX = 1024 };

typedef union {
    int whole;
    float real;
} element_t;

static int rank;
static int ranks;

static void time_row(MPI_Datatype type, int count)
{
    static element_t input[COUNT_MAX];
    static element_t sum[COUNT_MAX];
    bool is_right = true;

    for (int i = 0; i < count; i++) {
        input[i] =
            type == MPI_INT ? (element_t){.whole = i + 1} : (element_t){.real = (float)i + 1};
    }

    double start = MPI_Wtime();
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Allreduce(input, sum, count, type, MPI_SUM, MPI_COMM_WORLD);
    }
    double microseconds = (MPI_Wtime() - start) * 1e6 / ROUNDS;

    for (int i = 0; i < count; i++) {
        is_right &= (type == MPI_INT ? sum[i].whole : (double)sum[i].real) == (i + 1) * ranks;
    }
    if (rank == 0) {
        printf("%-10zu%18.2f%18s\n", count * sizeof *sum, microseconds, is_right ? "Pass" : "Fail");
    }
}

static void time_table(MPI_Datatype type, const char *name)
{
    if (rank == 0) {
        printf("# Datatype: %s.\n# Size       Avg Latency(us)        Validation\n", name);
    }
    for (int count = COUNT_MIN; count <= COUNT_MAX; count *= 2) {
        time_row(type, count);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    time_table(MPI_INT, "MPI_INT");
    time_table(MPI_FLOAT, "MPI_FLOAT");
    return MPI_Finalize();
}
