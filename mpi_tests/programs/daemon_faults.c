/* Signals an aggregator at chosen points of a sum, which must come out right all the same.
 *
 * The test that runs this keeps the process id of a live aggregator in the file "daemon.pid". This
 * program removes the file once it has sent the signal, and the test then starts another. */
#include "mpi_tests/support/test_sum.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PID_FILE "daemon.pid"

typedef struct {
    test_sum_t sum;
    unsigned char *before; /* what the receive buffer held */
    unsigned char *expected;
} repeated_sum_t;

typedef struct {
    const repeated_sum_t *repeated;
    size_t offset; /* the signal is sent when the result reaches this offset */
    pid_t daemon_pid;
    int signal;
} fault_t;

static unsigned char *copy_of(const test_buffer_t *buffer)
{
    unsigned char *copy = malloc(buffer->size);

    if (copy == NULL) {
        test_abort("out of memory");
    }
    return memcpy(copy, buffer->data, buffer->size);
}

static pid_t await_daemon(void)
{
    char text[16] = "";
    FILE *file;

    while ((file = fopen(PID_FILE, "r")) == NULL) {
        test_sleep_ms(2);
    }

    pid_t daemon_pid = fgets(text, sizeof text, file) != NULL ? (pid_t)strtol(text, NULL, 10) : 0;
    fclose(file);
    if (daemon_pid <= 1) {
        test_abort("the file names no daemon");
    }
    return daemon_pid;
}

/* Runs the sum once and checks it against the oracle. Later runs are compared with this result,
 * which is much faster. */
static repeated_sum_t repeated_sum_make(size_t count, oracle_pattern_t pattern,
                                        test_sum_placement_t placement)
{
    repeated_sum_t repeated = {.sum = test_sum_make(MPI_FLOAT, count, pattern)};

    repeated.sum.placement = placement;
    test_sum_prepare(&repeated.sum);
    repeated.before = copy_of(&repeated.sum.receive);
    test_sum_call(&repeated.sum);
    test_sum_check(&repeated.sum);
    repeated.expected = copy_of(&repeated.sum.receive);
    return repeated;
}

static void repeated_sum_release(repeated_sum_t *repeated)
{
    test_sum_release(&repeated->sum);
    free(repeated->before);
    free(repeated->expected);
}

static void repeated_sum_expect(const repeated_sum_t *repeated, const char *when)
{
    const test_buffer_t *receive = &repeated->sum.receive;

    test_expect(memcmp(receive->data, repeated->expected, receive->size) == 0, "a wrong sum %s",
                when);
}

static void repeated_sum_run(repeated_sum_t *repeated, const char *when)
{
    memcpy(repeated->sum.receive.data, repeated->before, repeated->sum.receive.size);
    test_sum_call(&repeated->sum);
    repeated_sum_expect(repeated, when);
}

/* Signals the daemon once the result has reached the chosen offset. It reads the receive buffer in
 * the middle of a sum, which is a data race by design. */
__attribute__((no_sanitize_thread)) static void *signal_when_reached(void *argument)
{
    const fault_t *fault = argument;
    const repeated_sum_t *repeated = fault->repeated;
    const volatile unsigned char *watched = repeated->sum.receive.data + fault->offset;

    while (*watched != repeated->expected[fault->offset]) {
        sched_yield();
    }
    kill(fault->daemon_pid, fault->signal);
    return NULL;
}

static void sum_with_fault(repeated_sum_t *repeated, fault_t fault)
{
    const test_buffer_t *receive = &repeated->sum.receive;
    pthread_t thread;

    memcpy(receive->data, repeated->before, receive->size);
    while (fault.offset + 1 < receive->size &&
           repeated->before[fault.offset] == repeated->expected[fault.offset]) {
        fault.offset++;
    }
    if (fault.daemon_pid != 0 && pthread_create(&thread, NULL, signal_when_reached, &fault) != 0) {
        test_abort("pthread_create");
    }
    test_sum_call(&repeated->sum);
    if (fault.daemon_pid != 0) {
        pthread_join(thread, NULL);
    }
    repeated_sum_expect(repeated, "in the call that had the fault");
}

/* Injects a fault at each of @points offsets in the buffer. Each gets a new communicator, which has
 * not yet given up on any aggregator. */
static void inject_at_points(repeated_sum_t repeated, int signal, int points)
{
    for (int point = 0; point < points; point++) {
        fault_t fault = {&repeated, repeated.sum.receive.size / points * point, 0, signal};

        if (test_rank == point % test_ranks) {
            fault.daemon_pid = await_daemon();
        }
        PMPI_Barrier(MPI_COMM_WORLD);
        MPI_Comm_dup(MPI_COMM_WORLD, &repeated.sum.comm);
        repeated_sum_run(&repeated, "before the fault");
        sum_with_fault(&repeated, fault);
        repeated_sum_run(&repeated, "after the fault");
        MPI_Comm_free(&repeated.sum.comm);
        if (fault.daemon_pid != 0) {
            unlink(PID_FILE);
        }
        PMPI_Barrier(MPI_COMM_WORLD);
    }
    repeated_sum_release(&repeated);
}

static void kills_in_place(void)
{
    inject_at_points(repeated_sum_make(1500007, ORACLE_DENSE, TEST_SUM_IN_PLACE), SIGKILL, 6);
}

static void kills_mixed(void)
{
    inject_at_points(repeated_sum_make(1500007, ORACLE_HOLES, TEST_SUM_MIXED), SIGKILL, 3);
}

/* When the daemon dies, more of the buffer remains than the ranks can have in flight. */
static void kills_early_in_a_long_sum(void)
{
    inject_at_points(repeated_sum_make(9500009, ORACLE_DENSE, TEST_SUM_MIXED), SIGKILL, 1);
}

static void stop(void)
{
    inject_at_points(repeated_sum_make(1500007, ORACLE_DENSE, TEST_SUM_IN_PLACE), SIGSTOP, 1);
}

static void terminations(void)
{
    inject_at_points(repeated_sum_make(1500007, ORACLE_DENSE, TEST_SUM_IN_PLACE), SIGTERM, 2);
}

static void kill_before_a_mismatch(void)
{
    pid_t daemon_pid = await_daemon();
    repeated_sum_t repeated = repeated_sum_make(100003, ORACLE_DENSE, TEST_SUM_IN_PLACE);
    int count = test_rank == 0 ? 50000 : 100003;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    PMPI_Barrier(MPI_COMM_WORLD);
    if (test_rank == 0) {
        kill(daemon_pid, SIGKILL);
    }
    test_sleep_ms(100);

    int error = MPI_Allreduce(MPI_IN_PLACE, repeated.sum.receive.data, count, MPI_FLOAT, MPI_SUM,
                              MPI_COMM_WORLD);
    test_expect(error != MPI_SUCCESS, "the counts differ, but the call succeeded");
    repeated_sum_expect(&repeated, "was written by a call that failed");
    repeated_sum_run(&repeated, "after the mismatch");
    repeated_sum_release(&repeated);
}

/* One aggregator dies just as the ranks are due to retry another, which was absent from the
 * start. */
static void kill_before_a_retry(void)
{
    pid_t daemon_pid = await_daemon();
    repeated_sum_t repeated = repeated_sum_make(100003, ORACLE_DENSE, TEST_SUM_IN_PLACE);

    PMPI_Barrier(MPI_COMM_WORLD);
    if (test_rank == 0) {
        kill(daemon_pid, SIGKILL);
    }
    test_sleep_ms(test_rank == 0 ? 4300 : 4100);
    for (int call = 0; call < 3; call++) {
        repeated_sum_run(&repeated, "around a retry");
    }
    repeated_sum_release(&repeated);
}

/* Creates the file "started" after the first sum, and keeps summing until the file "enough"
 * exists. */
static void until_enough(void)
{
    repeated_sum_t repeated = repeated_sum_make(100003, ORACLE_DENSE, TEST_SUM_IN_PLACE);

    if (test_rank == 0) {
        fclose(fopen("started", "w"));
    }
    for (int is_enough = 0; !is_enough; test_sleep_ms(20)) {
        repeated_sum_run(&repeated, "while aggregators came and went");
        is_enough = access("enough", F_OK) == 0;
        PMPI_Bcast(&is_enough, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    repeated_sum_release(&repeated);
}

static const test_case_t cases[] = {
    {"kills_in_place", kills_in_place},
    {"kills_mixed", kills_mixed},
    {"kills_early_in_a_long_sum", kills_early_in_a_long_sum},
    {"kill_before_a_mismatch", kill_before_a_mismatch},
    {"kill_before_a_retry", kill_before_a_retry},
    {"stop", stop},
    {"terminations", terminations},
    {"until_enough", until_enough},
    {0},
};

const test_program_t test_program = {MPI_THREAD_FUNNELED, cases};
