/* Sums during which the last rank or the network fails. */
#include "mpi_tests/support/test_sum.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COUNT = 2000003 };

static void *trap;
static volatile sig_atomic_t has_sprung;

/* Winnow's scan of the input raises the SIGSEGV. The scan holds no lock that system() needs, so the
 * call is safe here. */
static void on_trap(WN_UNUSED int number)
{
    /* NOLINTNEXTLINE(cert-env33-c,bugprone-signal-handler,cert-sig30-c) */
    has_sprung = system(getenv("TEST_INTERRUPTION")) == 0;
    mprotect(trap, 1, PROT_READ);
}

static void set_trap(const test_buffer_t *buffer)
{
    struct sigaction action = {.sa_handler = on_trap, .sa_flags = SA_RESETHAND};

    trap = buffer->pages + wn_round_up(buffer->size / 2, sysconf(_SC_PAGESIZE));
    if (sigaction(SIGSEGV, &action, NULL) != 0 || mprotect(trap, 1, PROT_NONE) != 0) {
        test_abort("cannot set the trap");
    }
}

/* When Winnow has read half of its input, the last rank runs the shell command TEST_INTERRUPTION.
 */
static void interrupted(void)
{
    test_sum_t sum = test_sum_make(MPI_FLOAT, COUNT, ORACLE_DENSE);
    bool is_last = test_rank == test_ranks - 1;

    sum.placement = test_rank == 0 ? TEST_SUM_IN_PLACE : TEST_SUM_OUT_OF_PLACE;
    test_sum_prepare(&sum);
    if (is_last) {
        set_trap(&sum.send);
    }
    test_sum_call(&sum);
    test_sum_check(&sum);
    test_sum_release(&sum);
    test_expect(has_sprung == is_last, "the interruption did not run, or failed");
}

static void mixed(void)
{
    static const oracle_pattern_t patterns[] = {ORACLE_DENSE, ORACLE_SCATTERED, ORACLE_PATCHWORK};

    for (size_t i = 0; i < WN_COUNT_OF(patterns); i++) {
        test_sum_t sum = test_sum_make(MPI_FLOAT, COUNT / 8, patterns[i]);

        sum.placement = i % TEST_SUM_PLACEMENTS;
        test_sum_run(sum);
    }
}

static const test_case_t cases[] = {{"interrupted", interrupted}, {"mixed", mixed}, {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
