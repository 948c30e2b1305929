/* A sum neither changes nor relies on the state of the thread that calls it, or of any other. Each
 * case makes the process's first sum, so run one at a time. */
#include "mpi_tests/support/test_sum.h"

#include <errno.h>
#include <fenv.h>
#include <glob.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

enum { COUNT = 600001, PAGE = 4096 };

static test_sum_t sums[3];

static void make_calls(void)
{
    for (size_t i = 0; i < WN_COUNT_OF(sums); i++) {
        test_sum_call(&sums[i]);
    }
}

/* Has @around make sums of three sizes, and nothing else. */
static void sum_within(void (*around)(void))
{
    static const size_t counts[] = {COUNT, 3, 5003};

    for (size_t i = 0; i < WN_COUNT_OF(sums); i++) {
        sums[i] = test_sum_make(MPI_INT, counts[i], ORACLE_PATCHWORK);
        test_sum_prepare(&sums[i]);
    }
    around();
    for (size_t i = 0; i < WN_COUNT_OF(sums); i++) {
        test_sum_check(&sums[i]);
        test_sum_release(&sums[i]);
    }
}

static void with_traps(void)
{
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);

    int traps = fegetexcept();
    make_calls();
    test_expect(fegetexcept() == traps, "the traps have changed");
}

/* The traps stay on for MPI_Finalize, which writes the report. */
static void traps(void)
{
    sum_within(with_traps);
}

static void with_errno_and_locale(void)
{
    locale_t own = newlocale(LC_ALL_MASK, "C.UTF-8", (locale_t)0);

    uselocale(own);
    errno = EDOM;
    make_calls();
    test_expect(errno == EDOM, "errno has become %d", errno);
    test_expect(own == (locale_t)0 || uselocale(LC_GLOBAL_LOCALE) == own, "the locale has changed");
    if (own != (locale_t)0) {
        freelocale(own);
    }
}

static void errno_and_locale(void)
{
    sum_within(with_errno_and_locale);
}

/* As a user-level thread has. Below it lies much memory that faults. */
static void with_small_stack(void)
{
    enum { STACK = 32 << 10, GUARD = 1 << 20 };
    uint8_t *memory = mmap(NULL, GUARD + STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    static ucontext_t caller;
    static ucontext_t thread;

    mprotect(memory + GUARD, STACK, PROT_READ | PROT_WRITE);
    getcontext(&thread);
    thread.uc_stack = (stack_t){.ss_sp = memory + GUARD, .ss_size = STACK};
    thread.uc_link = &caller;
    makecontext(&thread, make_calls, 0);
    swapcontext(&caller, &thread);
    munmap(memory, GUARD + STACK);
}

static void small_stack(void)
{
    sum_within(with_small_stack);
}

static volatile char *guard_page;
static atomic_bool is_over;

static void on_fault(WN_UNUSED int number)
{
    mprotect((void *)guard_page, PAGE,
             PROT_READ); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

static void *fault_often(void *unused)
{
    do {
        mprotect((void *)guard_page, PAGE, PROT_NONE);
        (void)*guard_page;
        usleep(50);
    } while (!is_over);
    return unused;
}

/* A garbage collector stops its threads so. Any other handler would end the process. */
static void with_faulting_thread(void)
{
    pthread_t thread;

    guard_page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, NULL);
    pthread_create(&thread, NULL, fault_often, NULL);
    make_calls();
    is_over = true;
    pthread_join(thread, NULL);
}

static void faulting_thread(void)
{
    sum_within(with_faulting_thread);
}

static int count_threads_that_take(int number)
{
    int count = 0;
    glob_t found;

    glob("/proc/self/task/*/status", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "r");
        char line[256];

        while (file != NULL && fgets(line, sizeof line, file) != NULL) {
            count += strncmp(line, "SigBlk:", 7) == 0 &&
                     (strtoull(line + 7, NULL, 16) >> (number - 1) & 1) == 0;
        }
        if (file != NULL) {
            fclose(file);
        }
    }
    globfree(&found);
    return count;
}

/* A program may block a signal later on, to wait for it. No new thread may take it then. */
static void signal_masks(void)
{
    int before = count_threads_that_take(SIGUSR1);

    sum_within(make_calls);
    test_expect(count_threads_that_take(SIGUSR1) == before, "a new thread takes signals");
}

/* Other ranks' one-sided calls move only while we poll the MPI, so we must not sleep. */
static void with_late_rank(void)
{
    struct rusage before;
    struct rusage after;

    make_calls();
    test_sleep_ms(test_rank == 1 ? 600 : 0);
    getrusage(RUSAGE_THREAD, &before);
    make_calls();
    getrusage(RUSAGE_THREAD, &after);
    test_expect(after.ru_nvcsw - before.ru_nvcsw < 100, "we slept %ld times",
                after.ru_nvcsw - before.ru_nvcsw);
}

static void late_rank(void)
{
    sum_within(with_late_rank);
}

static const test_case_t cases[] = {
    {"traps", traps},
    {"errno_and_locale", errno_and_locale},
    {"small_stack", small_stack},
    {"faulting_thread", faulting_thread},
    {"signal_masks", signal_masks},
    {"late_rank", late_rank},
    {0},
};

const test_program_t test_program = {MPI_THREAD_FUNNELED, cases};
