/* Worker threads share the scan of large calls, change no bits, run on the cores that they are
 * given, and sleep between calls. */
#include "mpi_tests/support/test_sum.h"

#include <glob.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGE = 1000003, THREADS = 2, WORKERS_MAX = 64, PATIENCE = 200 };

typedef struct {
    int count;
    pid_t id[WORKERS_MAX];
} workers_t;

/* Reads the first line that starts with @key in a thread's status, and gives the rest of it. */
static const char *read_status(pid_t thread, const char *key, char *line, int size)
{
    snprintf(line, size, "/proc/self/task/%d/status", thread);

    FILE *stream = fopen(line, "re");
    bool is_found = false;

    while (stream != NULL && !is_found && fgets(line, size, stream) != NULL) {
        is_found = strncmp(line, key, strlen(key)) == 0;
    }
    if (stream != NULL) {
        fclose(stream);
    }
    line[strcspn(line, "\n")] = '\0';
    return is_found ? line + strlen(key) : "";
}

static workers_t find_workers(void)
{
    workers_t workers = {0};
    glob_t tasks;
    char line[256];

    if (glob("/proc/self/task/*", 0, NULL, &tasks) != 0) {
        test_abort("cannot list the threads");
    }
    for (size_t i = 0; i < tasks.gl_pathc && workers.count < WORKERS_MAX; i++) {
        pid_t thread = (pid_t)strtol(basename(tasks.gl_pathv[i]), NULL, 10);

        if (strcmp(read_status(thread, "Name:\t", line, sizeof line), "winnow-worker") == 0) {
            workers.id[workers.count++] = thread;
        }
    }
    globfree(&tasks);
    return workers;
}

static void sum_large(MPI_Comm comm, oracle_pattern_t pattern, int seed)
{
    test_sum_t sum = test_sum_make(MPI_FLOAT, LARGE, pattern);

    sum.comm = comm;
    sum.seed = (uint64_t)seed;
    sum.placement = seed % TEST_SUM_PLACEMENTS;
    test_sum_run(sum);
}

static void sums(void)
{
    static const oracle_pattern_t patterns[] = {ORACLE_SCATTERED, ORACLE_PATCHWORK, ORACLE_ISLANDS,
                                                ORACLE_DENSE, ORACLE_SIGN_BIT};

    for (size_t i = 0; i < WN_COUNT_OF(patterns); i++) {
        sum_large(MPI_COMM_WORLD, patterns[i], (int)i);
    }
}

/* Rank 0 is early for a long call, so that its workers get a turn even on a busy machine. */
static void sparse(void)
{
    size_t count = 16 * WN_MIB;
    int *values = calloc(count, sizeof *values);

    if (values == NULL) {
        test_abort("out of memory");
    }
    for (int round = 0; round < 4; round++) {
        values[count - 1] = 1;
        test_sleep_ms(test_rank > 0 ? 20 : 0);
        test_count(TEST_ELIGIBLE);
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        test_expect(values[count - 1] == test_ranks, "the sum is %d", values[count - 1]);
    }
    free(values);
}

static void *sum_on_thread(void *comm)
{
    for (int round = 0; round < 3; round++) {
        sum_large(*(MPI_Comm *)comm, ORACLE_SCATTERED, round);
    }
    return NULL;
}

/* The communicators compete for the process's one pool of workers. */
static void concurrent(void)
{
    MPI_Comm comms[THREADS];
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        if (pthread_create(&threads[i], NULL, sum_on_thread, &comms[i]) != 0) {
            test_abort("cannot start a thread");
        }
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_free(&comms[i]);
    }
}

/* Prints the cores of each worker, for the test to check. */
static void placement(void)
{
    char line[256];

    test_sum_run(test_sum_make(MPI_FLOAT, 1000, ORACLE_DENSE));

    workers_t workers = find_workers();
    for (int i = 0; i < workers.count; i++) {
        printf("worker of %d on %s\n", test_rank,
               read_status(workers.id[i], "Cpus_allowed_list:\t", line, sizeof line));
        fflush(stdout);
    }
}

static long count_naps(pid_t thread)
{
    char line[256];

    return strtol(read_status(thread, "voluntary_ctxt_switches:", line, sizeof line), NULL, 10);
}

/* A worker is idle if it sleeps and is not woken for a while. A thread that spins or polls fails
 * this check. */
static bool is_resting(pid_t thread)
{
    char line[256];
    long naps = count_naps(thread);

    test_sleep_ms(20);
    return *read_status(thread, "State:\t", line, sizeof line) == 'S' && count_naps(thread) == naps;
}

static void idle(void)
{
    sum_large(MPI_COMM_WORLD, ORACLE_SCATTERED, 0);

    workers_t workers = find_workers();
    test_expect(workers.count > 0, "there are no workers");
    for (int i = 0; i < workers.count; i++) {
        int tries = 0;

        while (tries < PATIENCE && !is_resting(workers.id[i])) {
            tries++;
        }
        test_expect(tries < PATIENCE, "worker %d is busy between calls", i);
    }
}

static const test_case_t cases[] = {
    {"concurrent", concurrent}, {"sums", sums}, {"sparse", sparse},
    {"placement", placement},   {"idle", idle}, {0},
};

const test_program_t test_program = {MPI_THREAD_MULTIPLE, cases};
