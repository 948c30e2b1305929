/* Sums on a GPU that fail. No rank may hang or get a wrong sum, and the next sum must work. */
#include "mpi_tests/cuda/sum.h"

#include <dlfcn.h>
#include <stdio.h>

#include "mpi_tests/cuda/driver/faults.h"

enum { COUNT = 30011 };

typedef enum {
    FAILS_ALL,     /* the other ranks cannot have had our input */
    FAILS_CULPRIT, /* they may have finished */
    FAILS_PERHAPS, /* Winnow may do without it */
} effect_t;

typedef struct {
    const char *function;
    effect_t first; /* of the failure of its first call */
    effect_t later;
    bool is_setup; /* it is called only in a context's first sum */
} fault_t;

static MPI_Comm create_returning_comm(void)
{
    MPI_Comm comm;

    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    return comm;
}

static sum_t make_on(MPI_Comm comm, gpu_memory_t memory)
{
    static uint64_t seed;
    sum_t sum = sum_make(WINNOW_INT32, COUNT, ORACLE_PATCHWORK);

    sum.comm = comm;
    sum.seed = seed++;
    sum.source_memory = sum.target_memory = memory;
    return sum;
}

/* The last rank claims fewer elements, with its buffers on the device and then in host memory. */
static void mismatches(void)
{
    MPI_Comm comm = create_returning_comm();
    bool is_odd = test_rank == test_ranks - 1;

    for (int turn = 0; turn < 4; turn++) {
        sum_t sum = make_on(comm, is_odd && turn / 2 ? GPU_HOST : GPU_DEVICE);

        sum.is_in_place = true;
        sum_prepare(&sum);
        sum.count -= is_odd ? (turn % 2 ? COUNT : 1) : 0;
        test_expect(sum_call(&sum) != MPI_SUCCESS, "a mismatch went unnoticed");
        test_expect(gpu_buffer_compare(&sum.target, sum.input) == sum.target.size,
                    "the buffer was written");
        sum_release(&sum);
        sum_run(make_on(comm, GPU_DEVICE));
    }
    MPI_Comm_free(&comm);
}

/* This case needs a job in which some rank cannot use its GPU at all. */
static void always_refused(void)
{
    MPI_Comm comm = create_returning_comm();

    for (int turn = 0; turn < 2; turn++) {
        sum_t sum = make_on(comm, GPU_DEVICE);

        sum_prepare(&sum);
        test_expect(sum_call(&sum) != MPI_SUCCESS, "the call succeeded");
        sum_release(&sum);
    }
    MPI_Comm_free(&comm);
}

static unsigned inject(const char *setting)
{
    __typeof__(emulated_cuda_fail) *function = dlsym(RTLD_DEFAULT, "emulated_cuda_fail");

    if (function == NULL) {
        test_abort("only the emulated driver can be made to fail");
    }
    return function(setting);
}

/* Fails the culprit's @nth call of a function in @sum. False if it makes fewer. */
static bool fail_once(sum_t sum, const fault_t *fault, unsigned nth, int culprit)
{
    effect_t effect = nth == 1 ? fault->first : fault->later;
    char setting[64];

    snprintf(setting, sizeof setting, "%s:%u", fault->function, nth);
    sum_prepare(&sum);
    inject(test_rank == culprit ? setting : "");

    bool has_failed = sum_call(&sum) != MPI_SUCCESS;
    int seen[] = {inject("") > 0, has_failed};
    MPI_Bcast(seen, 2, MPI_INT, culprit, sum.comm);
    test_expect(!has_failed || (seen[0] && seen[1]), "%s: an error, but not the culprit's",
                setting);
    test_expect(has_failed || !seen[0] || effect == FAILS_PERHAPS ||
                    (effect == FAILS_CULPRIT && test_rank != culprit),
                "%s on rank %d gave no error here", setting, culprit);
    if (!has_failed) {
        sum_check(&sum);
    }
    sum_release(&sum);
    return seen[0];
}

/* Fails each of a sum's calls of the function in turn, on one rank after another. */
static void sweep(const fault_t *fault)
{
    MPI_Comm comm = create_returning_comm();
    gpu_memory_t memory = fault->is_setup ? GPU_ELSEWHERE : GPU_DEVICE;
    unsigned nth = 0;
    bool was_reached;

    sum_run(make_on(comm, memory));
    do {
        if (fault->is_setup) {
            gpu_renew_other_context();
        }
        nth++;
        was_reached = fail_once(make_on(comm, memory), fault, nth, (int)nth % test_ranks);
        sum_run(make_on(comm, memory));
    } while (was_reached);
    if (nth > 1 && test_rank == 0) {
        printf("swept %s\n", fault->function);
    }
    MPI_Comm_free(&comm);
}

static void injected(void)
{
    static const fault_t faults[] = {
        {"cuCtxGetId", FAILS_ALL, FAILS_ALL, false},
        {"cuCtxPushCurrent", FAILS_ALL, FAILS_ALL, false},
        {"cuStreamWaitEvent", FAILS_ALL, FAILS_ALL, false},
        {"cuLaunchKernel", FAILS_ALL, FAILS_CULPRIT, false},
        {"cuEventRecord", FAILS_ALL, FAILS_CULPRIT, false},
        {"cuEventQuery", FAILS_ALL, FAILS_CULPRIT, false},
        {"cuMemcpyAsync", FAILS_CULPRIT, FAILS_CULPRIT, false},
        {"cuStreamSynchronize", FAILS_CULPRIT, FAILS_CULPRIT, false},
        {"cuModuleLoadData", FAILS_ALL, FAILS_ALL, true},
        {"cuStreamCreateWithPriority", FAILS_ALL, FAILS_ALL, true},
        {"cuEventCreate", FAILS_ALL, FAILS_ALL, true},
        {"cuMemHostAlloc", FAILS_CULPRIT, FAILS_CULPRIT, true},
        {"cuMemAlloc", FAILS_ALL, FAILS_PERHAPS, true},
        {"cuMemsetD8Async", FAILS_ALL, FAILS_PERHAPS, true},
    };

    for (size_t i = 0; i < WN_COUNT_OF(faults); i++) {
        sweep(&faults[i]);
    }
}

/* The second kernel launch does the adding, after the ranks have already synchronised once. All
 * ranks must still learn that it failed. */
static void injected_within_ipc(void)
{
    static const fault_t fault = {"cuLaunchKernel", FAILS_ALL, FAILS_ALL, false};
    MPI_Comm comm = create_returning_comm();

    for (int culprit = 0; culprit < test_ranks; culprit++) {
        test_expect(fail_once(make_on(comm, GPU_DEVICE), &fault, 2, culprit), "no second launch");
        sum_run(make_on(comm, GPU_DEVICE));
    }
    MPI_Comm_free(&comm);
}

/* Makes a sum fail on the last rank alone, when the others already have all that they need. The
 * ranks pause for @milliseconds just before it. */
static void fail_on_last_rank(MPI_Comm comm, int milliseconds)
{
    bool is_last = test_rank == test_ranks - 1;
    sum_t sum = make_on(comm, GPU_DEVICE);

    sum_run(make_on(comm, GPU_DEVICE)); /* so that the fault does not hit the GPU's set-up */
    sum.pattern = ORACLE_DENSE;
    sum_prepare(&sum);
    test_sleep_ms(milliseconds);
    inject(is_last ? "cuStreamSynchronize:1" : "");
    test_expect((sum_call(&sum) != MPI_SUCCESS) == is_last, "the wrong ranks have failed");
    inject("");
    sum_release(&sum);
}

static void run_dense_on_host(MPI_Comm comm, int times)
{
    for (int i = 0; i < times; i++) {
        sum_t sum = make_on(comm, GPU_HOST);

        sum.pattern = ORACLE_DENSE;
        sum_run(sum);
    }
}

/* For a plan with hybrid dispatch. The failure leaves the ranks with different counts of dense
 * results, so that the last rank is the first to prefer the real MPI. */
static void one_fails_before_hybrid(void)
{
    MPI_Comm comm = create_returning_comm();

    fail_on_last_rank(comm, 0);
    run_dense_on_host(comm, 3);
    MPI_Comm_free(&comm);
}

/* For a job whose aggregator is absent, and has a timeout of a second. The failure comes in the
 * very sum in which rank 0 proposes to ask it again. */
static void one_fails_before_retry(void)
{
    MPI_Comm comm = create_returning_comm();

    fail_on_last_rank(comm, 4200);
    run_dense_on_host(comm, 1);
    MPI_Comm_free(&comm);
}

static const test_case_t cases[] = {{"mismatches", mismatches},
                                    {"one_fails_before_hybrid", one_fails_before_hybrid},
                                    {"one_fails_before_retry", one_fails_before_retry},
                                    {"always_refused", always_refused},
                                    {"injected", injected},
                                    {"injected_within_ipc", injected_within_ipc},
                                    {0}};

const test_program_t test_program = {MPI_THREAD_SINGLE, cases};
