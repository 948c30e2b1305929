/* Four processes sum their counts with winnow_team.h. There is no MPI: they are forked, and find
 * each other through shared memory. On a cluster, any allgather will do.
 *
 *     cc team.c -o team $(pkg-config --cflags --libs winnow-team) */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <winnow_team.h>

enum { RANKS = 4, BINS = 1 << 20 };

static struct board {
    pthread_barrier_t barrier;
    char rows[1 << 20];
} * board;

static int allgather(const void *row, void *table, size_t row_size, void *rank)
{
    if (RANKS * row_size > sizeof board->rows) {
        return -1;
    }
    memcpy(board->rows + *(int *)rank * row_size, row, row_size);
    pthread_barrier_wait(&board->barrier);
    memcpy(table, board->rows, RANKS * row_size);
    pthread_barrier_wait(&board->barrier);
    return 0;
}

static void check(int result)
{
    if (result != WINNOW_OK) {
        fprintf(stderr, "team: %s\n", winnow_team_error());
        exit(EXIT_FAILURE);
    }
}

static void run_rank(int rank)
{
    static int32_t counts[BINS];
    winnow_team_params_t params = {rank, RANKS, allgather, &rank, .timeout = 60};
    winnow_sum_t sum = {.type = WINNOW_INT32, .count = BINS, .input = counts, .output = counts};
    winnow_request_t *request;
    winnow_team_t *team;

    check(winnow_team_create(&params, &team));
    counts[7] = rank + 1;
    check(winnow_team_post(team, &sum, &request));
    /* The process is free to do other work here. */
    check(winnow_request_wait(request, -1));
    winnow_request_free(request);
    if (rank == 0) {
        printf("bin 7 has %d; sums made: %d\n", counts[7],
               (int)winnow_team_counter(WINNOW_CALLS_OFFLOADED));
    }
    winnow_team_destroy(team);
}

int main(void)
{
    pthread_barrierattr_t shared;
    int status, failures = 0;

    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED) {
        return EXIT_FAILURE;
    }
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&board->barrier, &shared, RANKS);
    for (int rank = 0; rank < RANKS; rank++) {
        if (fork() == 0) {
            run_rank(rank);
            return EXIT_SUCCESS;
        }
    }
    while (wait(&status) > 0) {
        failures += status != 0;
    }
    return failures;
}
