/* Things that applications do which could break a preloaded library: threads, many communicators,
 * huge buffers, child processes, and sums during MPI_Finalize. */
#include "mpi_tests/support/test_sum.h"
#include "mpi_tests/support/usage.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void sum_on(MPI_Comm comm, size_t count, int seed)
{
    test_sum_t sum = test_sum_make(MPI_FLOAT, count, ORACLE_PATCHWORK);

    sum.comm = comm;
    sum.seed = (uint64_t)seed;
    sum.placement = seed % TEST_SUM_PLACEMENTS;
    test_sum_run(sum);
}

static void one_sum(void)
{
    sum_on(MPI_COMM_WORLD, 70001, 0);
}

static void one_maximum(void)
{
    int rank = test_rank;

    MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    test_count(TEST_INELIGIBLE);
    test_expect(rank == test_ranks - 1, "the greatest rank is not %d", rank);
}

typedef struct {
    pthread_t thread;
    MPI_Comm comm;
    int delay_ms;
} worker_t;

static void *work(void *argument)
{
    worker_t *worker = argument;

    test_sleep_ms(worker->delay_ms);
    for (int round = 0; round < 6 && worker->comm != MPI_COMM_NULL; round++) {
        sum_on(worker->comm, 70001, round);
    }
    return NULL;
}

/* Communicator i lacks rank i, and rank r enters communicator r + 1 first, so at three ranks each
 * begins by waiting for the next. If Winnow held a lock across a call or a set-up, they would
 * deadlock. */
static void overlapping(void)
{
    enum { THREADS = 3 };
    worker_t workers[THREADS];

    for (int i = 0; i < THREADS; i++) {
        workers[i].delay_ms = i == (test_rank + 1) % THREADS ? 0 : 100;
        MPI_Comm_split(MPI_COMM_WORLD, test_rank == i ? MPI_UNDEFINED : 0, 0, &workers[i].comm);
    }
    for (int i = 0; i < THREADS; i++) {
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) {
            test_abort("cannot start a thread");
        }
    }
    one_sum();
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
    }
}

static void use_and_free(MPI_Comm parent, int communicators)
{
    for (int round = 0; round < communicators; round++) {
        MPI_Comm comm;

        if (round % 2) {
            MPI_Comm_dup(parent, &comm);
        } else {
            MPI_Comm_split(parent, 0, -test_rank, &comm);
        }
        sum_on(comm, 101, round);
        MPI_Comm_free(&comm);
    }
}

static void churn(MPI_Comm parent, int communicators, long heap_bound)
{
    enum { WARM_UP = 20, BOUND_KIB = 2048 };

    use_and_free(parent, WARM_UP);
    usage_t before = usage_now();

    use_and_free(parent, communicators);
    usage_t growth = usage_since(before);
    printf("growth: heap %ld B, resident %ld KiB, %ld descriptors\n", growth.heap_bytes,
           growth.resident_kib, growth.descriptors);
    test_expect(growth.heap_bytes < heap_bound, "the heap grew by %ld B", growth.heap_bytes);
    test_expect(growth.resident_kib < BOUND_KIB, "the resident size grew by %ld KiB",
                growth.resident_kib);
    test_expect(growth.descriptors <= 0, "%ld more descriptors are open", growth.descriptors);
}

/* The heap bound is so low that leaking even the smallest allocation for each communicator would
 * exceed it. */
static void churn_alone(void)
{
    churn(MPI_COMM_SELF, 4000, 64 * WN_KIB);
}

/* This makes fewer communicators, since on a busy machine each set-up costs many time slices. The
 * bound allows for a few more packets to be in flight at once. */
static void churn_together(void)
{
    churn(MPI_COMM_WORLD, 200, 512 * WN_KIB);
}

/* Only the marked pages take memory. The marks lie on either side of the offsets at which 32-bit
 * integers overflow. */
static void over_4_gib(void)
{
    enum { AT_2_GIB = 1 << 28, AT_4_GIB = 1 << 29, COUNT = AT_4_GIB + 1000003 };
    static const size_t marks[] = {0,        AT_2_GIB - 1,     AT_2_GIB, AT_4_GIB - 1,
                                   AT_4_GIB, AT_4_GIB + 70001, COUNT - 1};
    size_t size = COUNT * sizeof(uint64_t);
    uint64_t *values = mmap(NULL, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    uint64_t others = 0;

    if (values == MAP_FAILED) {
        test_abort("mmap failed");
    }
    madvise(values, size, MADV_HUGEPAGE); /* spares a million faults, where it is heeded */
    for (size_t i = 0; i < WN_COUNT_OF(marks); i++) {
        values[marks[i]] = (marks[i] + 1) * (test_rank + 1);
    }
    MPI_Allreduce(MPI_IN_PLACE, values, COUNT, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    test_count(TEST_ELIGIBLE);

    for (size_t i = 0; i < WN_COUNT_OF(marks); i++) {
        values[marks[i]] -= (marks[i] + 1) * test_ranks * (test_ranks + 1) / 2;
    }
    for (size_t i = 0; i < COUNT; i++) {
        others |= values[i];
    }
    test_expect(others == 0, "some sum is wrong");
    munmap(values, size);
}

/* The forked child leaves by exit(), and so runs every destructor. */
static void children(void)
{
    int status = -1;

    one_sum();
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        exit(EXIT_SUCCESS);
    }
    test_expect(waitpid(child, &status, 0) == child && status == 0, "the child gave %#x", status);
    one_sum();
    status = system("exit 7"); /* NOLINT(cert-env33-c): it is what is tested */
    test_expect(WIFEXITED(status) && WEXITSTATUS(status) == 7, "system() gave %#x", status);
    one_sum();
}

static int on_finalize(WN_UNUSED MPI_Comm comm, WN_UNUSED int key, WN_UNUSED void *value,
                       WN_UNUSED void *extra)
{
    one_sum();
    return MPI_SUCCESS;
}

static void at_finalize(void)
{
    int key;

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
}

static const test_case_t cases[] = {
    {"overlapping", overlapping},
    {"one_sum", one_sum},
    {"one_maximum", one_maximum},
    {"churn_alone", churn_alone},
    {"churn_together", churn_together},
    {"over_4_gib", over_4_gib},
    {"children", children},
    {"at_finalize", at_finalize},
    {0},
};

const test_program_t test_program = {MPI_THREAD_MULTIPLE, cases};
