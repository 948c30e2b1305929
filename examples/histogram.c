/* A Monte Carlo tally. Each rank follows its own particles as they wander away from a few sources,
 * and counts their visits to the cells of a 256 x 256 x 256 grid. After every batch the ranks sum
 * their grids. A grid takes 64 MiB, and a batch visits about 1% of its cells.
 *
 *     mpicc -O2 histogram.c -o histogram && mpirun -np 2 ./histogram
 */
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { AXES = 3, SIDE = 256, CELLS = SIDE * SIDE * SIDE };
enum { SOURCES = 4, PARTICLES = 4000, STEPS = 250, BATCHES = 15 };

static const int sources[SOURCES][AXES] = {
    {60, 70, 128}, {100, 190, 64}, {150, 120, 200}, {200, 50, 90}};

/* A linear congruential generator, so that every platform follows the same particles. */
static unsigned random_below(uint64_t *state, unsigned limit)
{
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (unsigned)(*state >> 33) % limit;
}

/* The grid is periodic: a particle that leaves by one face comes back by the opposite one. */
static void follow_particle(uint32_t *grid, uint64_t *state)
{
    int at[AXES];

    memcpy(at, sources[random_below(state, SOURCES)], sizeof(at));
    for (int step = 0; step < STEPS; step++) {
        unsigned axis = random_below(state, AXES);

        at[axis] = (at[axis] + (random_below(state, 2) ? 1 : SIDE - 1)) % SIDE;
        grid[(at[0] * SIDE + at[1]) * SIDE + at[2]]++;
    }
}

static void tally_batch(uint32_t *grid, uint64_t *state)
{
    memset(grid, 0, CELLS * sizeof(*grid));
    for (int particle = 0; particle < PARTICLES; particle++) {
        follow_particle(grid, state);
    }
}

/* Returns the seconds that the slowest rank took. */
static double sum_grids(uint32_t *grid)
{
    double start;
    double seconds;

    MPI_Barrier(MPI_COMM_WORLD);
    start = MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, grid, CELLS, MPI_UINT32_T, MPI_SUM, MPI_COMM_WORLD);
    seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

/* Weighs each count by its place. The weights are odd, so no change to one cell goes unseen. */
static uint32_t checksum_grid(const uint32_t *grid)
{
    uint32_t checksum = 0;

    for (uint32_t cell = 0; cell < CELLS; cell++) {
        checksum += grid[cell] * (2 * cell + 1);
    }
    return checksum;
}

static double percent_visited(const uint32_t *grid)
{
    int visited = 0;

    for (int cell = 0; cell < CELLS; cell++) {
        visited += grid[cell] != 0;
    }
    return 100.0 * visited / CELLS;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;

    return (a > b) - (a < b);
}

static void simulate(uint32_t *grid, int rank)
{
    uint64_t state = (uint64_t)rank;
    uint32_t checksum = 0;
    double seconds[BATCHES];

    for (int batch = 0; batch < BATCHES; batch++) {
        tally_batch(grid, &state);
        seconds[batch] = sum_grids(grid);
        checksum = 31 * checksum + checksum_grid(grid);
    }
    if (rank != 0) {
        return;
    }
    qsort(seconds, BATCHES, sizeof(*seconds), compare_doubles);
    printf("%d sums of a %zu MiB grid, %.1f%% of its cells visited\n", BATCHES,
           CELLS * sizeof(*grid) >> 20, percent_visited(grid));
    printf("allreduce: %.2f ms, checksum: %08" PRIx32 "\n", 1e3 * seconds[BATCHES / 2], checksum);
}

int main(int argc, char **argv)
{
    static uint32_t grid[CELLS];
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    simulate(grid, rank);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
