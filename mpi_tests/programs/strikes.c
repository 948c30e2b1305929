/* Signals an aggregator at chosen points of a sum, which must come out right all the same.
 *
 * The test that runs this keeps the process id of a live aggregator in the file "victim". We remove
 * the file when we have struck, and it then starts another. */
#include "mpi_tests/support/trial.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VICTIM "victim"

typedef struct {
    trial_t trial;
    unsigned char *before; /* what the receive buffer held */
    unsigned char *sum;
} subject_t;

typedef struct {
    const subject_t *subject;
    size_t offset; /* strike when the sum arrives here */
    pid_t victim;
    int signal;
} strike_t;

static unsigned char *copy_of(const fence_t *buffer)
{
    unsigned char *copy = malloc(buffer->size);

    if (copy == NULL) {
        test_abort("out of memory");
    }
    return memcpy(copy, buffer->data, buffer->size);
}

static pid_t await_victim(void)
{
    char text[16] = "";
    FILE *file;

    while ((file = fopen(VICTIM, "r")) == NULL) {
        test_sleep_ms(2);
    }

    pid_t victim = fgets(text, sizeof text, file) != NULL ? (pid_t)strtol(text, NULL, 10) : 0;
    fclose(file);
    if (victim <= 1) {
        test_abort("the file names no victim");
    }
    return victim;
}

/* The first sum is held against the oracle, and the others against the first. */
static subject_t subject_make(size_t count, oracle_pattern_t pattern, trial_placement_t placement)
{
    subject_t subject = {.trial = trial_make(MPI_FLOAT, count, pattern)};

    subject.trial.placement = placement;
    trial_prepare(&subject.trial);
    subject.before = copy_of(&subject.trial.receive);
    trial_call(&subject.trial);
    trial_check(&subject.trial);
    subject.sum = copy_of(&subject.trial.receive);
    return subject;
}

static void subject_release(subject_t *subject)
{
    trial_release(&subject->trial);
    free(subject->before);
    free(subject->sum);
}

static void subject_expect(const subject_t *subject, const char *when)
{
    const fence_t *receive = &subject->trial.receive;

    test_expect(memcmp(receive->data, subject->sum, receive->size) == 0, "a wrong sum %s", when);
}

static void subject_sum(subject_t *subject, const char *when)
{
    memcpy(subject->trial.receive.data, subject->before, subject->trial.receive.size);
    trial_call(&subject->trial);
    subject_expect(subject, when);
}

/* It watches the receive buffer in the middle of a sum, which is a race by design. */
__attribute__((no_sanitize_thread)) static void *lie_in_wait(void *argument)
{
    const strike_t *strike = argument;
    const subject_t *subject = strike->subject;
    const volatile unsigned char *watched = subject->trial.receive.data + strike->offset;

    while (*watched != subject->sum[strike->offset]) {
        sched_yield();
    }
    kill(strike->victim, strike->signal);
    return NULL;
}

static void sum_under_strike(subject_t *subject, strike_t strike)
{
    const fence_t *receive = &subject->trial.receive;
    pthread_t thread;

    memcpy(receive->data, subject->before, receive->size);
    while (strike.offset + 1 < receive->size &&
           subject->before[strike.offset] == subject->sum[strike.offset]) {
        strike.offset++;
    }
    if (strike.victim != 0 && pthread_create(&thread, NULL, lie_in_wait, &strike) != 0) {
        test_abort("pthread_create");
    }
    trial_call(&subject->trial);
    if (strike.victim != 0) {
        pthread_join(thread, NULL);
    }
    subject_expect(subject, "in the call that was struck");
}

/* Each strike has a communicator of its own, which has not yet given up on any aggregator. */
static void strike_along(subject_t subject, int signal, int points)
{
    for (int point = 0; point < points; point++) {
        strike_t strike = {&subject, subject.trial.receive.size / points * point, 0, signal};

        if (test_rank == point % test_ranks) {
            strike.victim = await_victim();
        }
        PMPI_Barrier(MPI_COMM_WORLD);
        MPI_Comm_dup(MPI_COMM_WORLD, &subject.trial.comm);
        subject_sum(&subject, "before the strike");
        sum_under_strike(&subject, strike);
        subject_sum(&subject, "after the strike");
        MPI_Comm_free(&subject.trial.comm);
        if (strike.victim != 0) {
            unlink(VICTIM);
        }
        PMPI_Barrier(MPI_COMM_WORLD);
    }
    subject_release(&subject);
}

static void kills_in_place(void)
{
    strike_along(subject_make(1500007, ORACLE_DENSE, TRIAL_IN_PLACE), SIGKILL, 6);
}

static void kills_mixed(void)
{
    strike_along(subject_make(1500007, ORACLE_HOLES, TRIAL_MIXED), SIGKILL, 3);
}

/* What is left of the buffer is longer than the window. */
static void kills_early_in_a_long_sum(void)
{
    strike_along(subject_make(9500009, ORACLE_DENSE, TRIAL_MIXED), SIGKILL, 1);
}

static void stop(void)
{
    strike_along(subject_make(1500007, ORACLE_DENSE, TRIAL_IN_PLACE), SIGSTOP, 1);
}

static void terminations(void)
{
    strike_along(subject_make(1500007, ORACLE_DENSE, TRIAL_IN_PLACE), SIGTERM, 2);
}

static void kill_before_a_mismatch(void)
{
    pid_t victim = await_victim();
    subject_t subject = subject_make(100003, ORACLE_DENSE, TRIAL_IN_PLACE);
    int count = test_rank == 0 ? 50000 : 100003;

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    PMPI_Barrier(MPI_COMM_WORLD);
    if (test_rank == 0) {
        kill(victim, SIGKILL);
    }
    test_sleep_ms(100);

    int error = MPI_Allreduce(MPI_IN_PLACE, subject.trial.receive.data, count, MPI_FLOAT, MPI_SUM,
                              MPI_COMM_WORLD);
    test_expect(error != MPI_SUCCESS, "the counts differ, but the call succeeded");
    subject_expect(&subject, "was written by a call that failed");
    subject_sum(&subject, "after the mismatch");
    subject_release(&subject);
}

/* Another aggregator is absent, and the time to ask it again has come too. */
static void kill_before_a_retry(void)
{
    pid_t victim = await_victim();
    subject_t subject = subject_make(100003, ORACLE_DENSE, TRIAL_IN_PLACE);

    PMPI_Barrier(MPI_COMM_WORLD);
    if (test_rank == 0) {
        kill(victim, SIGKILL);
    }
    test_sleep_ms(test_rank == 0 ? 4300 : 4100);
    for (int call = 0; call < 3; call++) {
        subject_sum(&subject, "around a retry");
    }
    subject_release(&subject);
}

/* Sums, and says so, until the file "enough" is there. */
static void until_enough(void)
{
    subject_t subject = subject_make(100003, ORACLE_DENSE, TRIAL_IN_PLACE);

    if (test_rank == 0) {
        fclose(fopen("started", "w"));
    }
    for (int is_enough = 0; !is_enough; test_sleep_ms(20)) {
        subject_sum(&subject, "while aggregators came and went");
        is_enough = access("enough", F_OK) == 0;
        PMPI_Bcast(&is_enough, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    subject_release(&subject);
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
