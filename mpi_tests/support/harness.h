/*
 * What every MPI test program shares: its main(), its checks, and its count of calls.
 *
 * A program runs the cases named on its command line, or all of them. At the end rank 0 prints
 * how many calls it made, which the tests compare with Winnow's report. So every allreduce that
 * is under test is counted with test_count(), and any other goes by its PMPI_ name.
 */
#ifndef WN_TEST_HARNESS_H
#define WN_TEST_HARNESS_H

#include <mpi.h>
#include <stdbool.h>

#include "base/util.h"

typedef struct {
    const char *name;
    void (*run)(void);
} test_case_t;

typedef struct {
    int thread_level;         /* MPI_THREAD_SINGLE starts MPI with plain MPI_Init */
    const test_case_t *cases; /* ends with an empty entry */
} test_program_t;

typedef enum { TEST_ELIGIBLE, TEST_INELIGIBLE, TEST_REFUSED, TEST_CALL_KINDS } test_call_t;

/* Each program defines this. */
extern const test_program_t test_program;

/* This process's place in MPI_COMM_WORLD. */
extern int test_rank;
extern int test_ranks;

void test_count(test_call_t kind);

/* Unless @holds, prints the message and makes the program fail at its end. Returns @holds. */
bool test_expect(bool holds, const char *format, ...) WN_PRINTF(2, 3);

/* Ends the job at once, for a test that cannot go on. */
_Noreturn void test_abort(const char *what);

void test_sleep_ms(int milliseconds);

#endif
