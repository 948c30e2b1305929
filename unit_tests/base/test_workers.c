/* Workers take one job at a time, and have left it when a recall returns. */
#include "base/util.h"
#include "base/workers.h"
#include "unit_tests/unit.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum { WORKERS = 3, TASKS = 100 };

typedef struct {
    atomic_int claimed;
    atomic_int done;
    atomic_int inside;
    atomic_bool is_open;
    atomic_bool takes_signals;
} job_t;

static wn_workers_t *workers;

static void setup(void)
{
    static const int cores[WORKERS] = {WN_UNPINNED, WN_UNPINNED, WN_UNPINNED};

    ck_assert_int_eq(wn_workers_create(cores, WORKERS, &workers), WN_OK);
}

static void teardown(void)
{
    wn_workers_destroy(workers);
}

static void wait_until(const atomic_int *counter, int value)
{
    while (*counter < value) {
        sched_yield();
    }
}

static wn_job_state_t do_piece(void *argument)
{
    job_t *job = argument;
    sigset_t blocked;

    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (!sigismember(&blocked, SIGINT)) {
        job->takes_signals = true;
    }
    if (!job->is_open) {
        job->inside++;
        return WN_JOB_BLOCKED;
    }
    if (job->claimed++ >= TASKS) {
        return WN_JOB_DONE;
    }
    job->done++;
    return WN_JOB_WORKED;
}

static wn_job_state_t linger(void *argument)
{
    job_t *job = argument;

    job->inside++;
    job->claimed++;
    nanosleep(&(struct timespec){.tv_nsec = 2 * WN_MILLISECOND}, NULL);
    job->inside--;
    return WN_JOB_WORKED;
}

START_TEST(jobs_follow_each_other)
{
    for (int round = 0; round < 20; round++) {
        job_t job = {.is_open = true};

        ck_assert(wn_workers_assign(workers, do_piece, &job));
        wait_until(&job.done, TASKS);
        wn_workers_recall(workers);
        ck_assert_int_le(job.claimed, TASKS + WORKERS); /* each hears "done" only once */
        ck_assert(!job.takes_signals);
    }
}
END_TEST

START_TEST(a_blocked_job_is_tried_again_and_keeps_the_workers)
{
    job_t job = {0};
    job_t rival = {.is_open = true};

    ck_assert(wn_workers_assign(workers, do_piece, &job));
    wait_until(&job.inside, 2 * WORKERS);
    ck_assert(!wn_workers_assign(workers, do_piece, &rival));
    job.is_open = true;
    wait_until(&job.done, TASKS);
    wn_workers_recall(workers);
    ck_assert_int_eq(rival.claimed, 0);
}
END_TEST

START_TEST(a_recall_waits_for_those_inside)
{
    job_t job = {0};

    ck_assert(wn_workers_assign(workers, linger, &job));
    wait_until(&job.claimed, WORKERS);
    wn_workers_recall(workers);
    ck_assert_int_eq(job.inside, 0);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("workers");
    TCase *tcase = unit_case(suite, "jobs");

    tcase_add_checked_fixture(tcase, setup, teardown);
    tcase_add_test(tcase, jobs_follow_each_other);
    tcase_add_test(tcase, a_blocked_job_is_tried_again_and_keeps_the_workers);
    tcase_add_test(tcase, a_recall_waits_for_those_inside);
    return suite;
}
