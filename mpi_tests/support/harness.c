#include "mpi_tests/support/harness.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FAILURES_SHOWN = 8 };

int test_rank;
int test_ranks;

static const char *current_case = "start";
static atomic_int calls[TEST_CALL_KINDS];
static atomic_int failures;

void test_count(test_call_t kind)
{
    calls[kind]++;
}

bool test_expect(bool holds, const char *format, ...)
{
    if (holds || failures++ >= MAX_FAILURES_SHOWN) {
        return holds;
    }

    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    fprintf(stderr, "FAILED %s, rank %d of %d: %s\n", current_case, test_rank, test_ranks, text);
    return false;
}

void test_abort(const char *what)
{
    fprintf(stderr, "ABORTED %s, rank %d of %d: %s\n", current_case, test_rank, test_ranks, what);
    PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

void test_sleep_ms(int milliseconds)
{
    struct timespec pause = {milliseconds / 1000, milliseconds % 1000 * (long)WN_MILLISECOND};

    nanosleep(&pause, NULL);
}

static void start_mpi(int *argc, char ***argv)
{
    int provided = MPI_THREAD_SINGLE;

    if (test_program.thread_level == MPI_THREAD_SINGLE) {
        MPI_Init(argc, argv);
    } else {
        MPI_Init_thread(argc, argv, test_program.thread_level, &provided);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &test_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &test_ranks);
    if (provided < test_program.thread_level) {
        test_abort("this MPI lacks the thread level");
    }
}

/* The name is printed first, to show in which case a crash or a hang happened. */
static void run_case(const test_case_t *test)
{
    current_case = test->name;
    if (test_rank == 0) {
        printf("case %s\n", test->name);
        fflush(stdout);
    }
    test->run();
}

static const test_case_t *find_case(const char *name)
{
    for (const test_case_t *test = test_program.cases; test->name; test++) {
        if (strcmp(test->name, name) == 0) {
            return test;
        }
    }
    current_case = name;
    test_abort("there is no such case");
}

int main(int argc, char **argv)
{
    start_mpi(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        run_case(find_case(argv[i]));
    }
    for (const test_case_t *test = test_program.cases; argc == 1 && test->name; test++) {
        run_case(test);
    }
    MPI_Finalize();

    if (test_rank == 0) {
        printf("calls: %d eligible, %d ineligible, %d refused\n", calls[TEST_ELIGIBLE],
               calls[TEST_INELIGIBLE], calls[TEST_REFUSED]);
    }
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
