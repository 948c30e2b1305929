/* Checks that offloaded calls leave the rest of the process as it was. */
#include "mpi_tests/support/test_sum.h"
#include "mpi_tests/support/usage.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Handlers are named by their library, as addresses change from run to run. */
static void describe_signal(FILE *stream, int number)
{
    struct sigaction action;
    Dl_info owner;

    if (sigaction(number, NULL, &action) != 0) {
        return;
    }
    if (!dladdr((void *)action.sa_handler, &owner)) {
        owner.dli_fname = action.sa_handler == SIG_IGN ? "ignored" : "default";
    }
    fprintf(stream, "signal %d %s\n", number, owner.dli_fname);
}

/* The caller frees the text. */
static char *describe_process(void)
{
    char *text;
    size_t size;
    sigset_t blocked;
    FILE *stream = open_memstream(&text, &size);

    if (!stream) {
        test_abort("out of memory");
    }
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        describe_signal(stream, number);
        if (sigismember(&blocked, number) == 1) {
            fprintf(stream, "signal %d blocked\n", number);
        }
    }
    for (char **entry = environ; *entry; entry++) {
        fprintf(stream, "variable %s\n", *entry);
    }
    fclose(stream);
    return text;
}

/* Prints the signal handlers and variable names, which the test compares with those of a run
 * without Winnow. */
static void surroundings(void)
{
    char *before = describe_process();
    test_sum_run(test_sum_make(MPI_INT, 100003, ORACLE_RUNS));
    char *after = describe_process();

    test_expect(strcmp(before, after) == 0, "the call changed a signal or the environment");
    if (test_rank == 0) {
        for (int number = 1; number < NSIG; number++) {
            describe_signal(stdout, number);
        }
        for (char **entry = environ; *entry; entry++) {
            printf("variable %.*s\n", (int)strcspn(*entry, "="), *entry);
        }
    }
    free(before);
    free(after);
}

/* The buffer is twice as large as the allowed growth in memory. Its data is simple, because the
 * oracle would take seconds to check it. */
static void memory(void)
{
    enum { COUNT = 32 << 20, BOUND_KIB = 64 << 10, PERIOD = 1021 };
    test_buffer_t buffer = test_buffer_create(COUNT * sizeof(float), 0);
    float *values = (float *)buffer.data;
    int weights = test_ranks * (test_ranks + 1) / 2;
    int wrong = 0;

    for (int i = 0; i < COUNT; i++) {
        values[i] = (float)((i % PERIOD + 1) * (test_rank + 1));
    }
    usage_t before = usage_now();
    MPI_Allreduce(MPI_IN_PLACE, values, COUNT, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    long growth = usage_since(before).peak_kib;

    test_count(TEST_ELIGIBLE);
    for (int i = 0; i < COUNT; i++) {
        wrong += values[i] != (float)((i % PERIOD + 1) * weights);
    }
    test_expect(wrong == 0, "%d sums are wrong", wrong);
    test_expect(growth < BOUND_KIB, "the peak resident size grew by %ld KiB", growth);
    printf("growth %ld KiB\n", growth);
    test_buffer_destroy(&buffer);
}

/* The start of each function that a memory hook would patch. */
typedef struct {
    uint8_t code[7][16];
} entry_points_t;

static entry_points_t read_entry_points(void)
{
    static const char *const names[] = {"mmap",  "munmap", "mremap", "madvise",
                                        "shmat", "shmdt",  "brk"};
    entry_points_t entry_points;

    for (size_t i = 0; i < WN_COUNT_OF(names); i++) {
        memcpy(entry_points.code[i], dlsym(RTLD_DEFAULT, names[i]), sizeof entry_points.code[i]);
    }
    return entry_points;
}

static volatile unsigned releases;

/* It serves as the callback of both Open MPI and UCX, whose arguments do not matter here. */
static void count_release(void)
{
    releases++;
}

/* Subscribes to munmap() as the MPI's registration cache does. */
static void subscribe_to_releases(void)
{
    enum { UCM_EVENT_VM_UNMAPPED = 1 << 17 };
    int (*open_framework)(void *, int) = dlsym(RTLD_DEFAULT, "mca_base_framework_open");
    int (*opal_subscribe)(void *, void *) = dlsym(RTLD_DEFAULT, "opal_mem_hooks_register_release");
    int8_t (*ucm_subscribe)(int, int, void *, void *) =
        dlsym(RTLD_DEFAULT, "ucm_set_event_handler");

    if (opal_subscribe != NULL) {
        open_framework(dlsym(RTLD_DEFAULT, "opal_memory_base_framework"), 0);
        opal_subscribe((void *)count_release, NULL);
    } else if (ucm_subscribe == NULL ||
               ucm_subscribe(UCM_EVENT_VM_UNMAPPED, 0, (void *)count_release, NULL) != 0) {
        test_abort("the MPI has neither Open MPI's memory hooks nor UCX's");
    }
}

static bool is_release_heard(void)
{
    void *page = mmap(NULL, WN_MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned before = releases;

    munmap(page, WN_MIB);
    return releases != before;
}

static void memory_hooks(void)
{
    subscribe_to_releases();
    test_expect(is_release_heard(), "the MPI does not hear of munmap() to begin with");

    entry_points_t before = read_entry_points();
    test_sum_run(test_sum_make(MPI_INT, 100003, ORACLE_RUNS));
    entry_points_t after = read_entry_points();

    test_expect(is_release_heard(), "the MPI no longer hears of munmap()");
    test_expect(memcmp(&before, &after, sizeof before) == 0, "a memory function was patched");
}

static const test_case_t cases[] = {
    {"surroundings", surroundings}, {"memory", memory}, {"memory_hooks", memory_hooks}, {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
