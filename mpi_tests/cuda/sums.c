/* Sums of buffers on a GPU. */
#include "mpi_tests/cuda/sum.h"

#include <pthread.h>

/* This takes three rounds of CUDA IPC, whose arenas hold 62 MiB at a time. */
#define HUGE_BYTES (131 * WN_MIB)

/* Runs sum number @turn of a series. In rotation, no rank, every rank or only the odd ranks sum in
 * place. */
static void run_in_turn(sum_t sum, unsigned turn)
{
    sum.seed = turn;
    sum.is_in_place = turn % 3 == 2 ? test_rank % 2 == 1 : turn % 3 == 1;
    sum_run(sum);
}

static void every_type(void)
{
    static const oracle_pattern_t patterns[] = {ORACLE_DENSE, ORACLE_PATCHWORK, ORACLE_SIGN_BIT,
                                                ORACLE_LARGEST};
    unsigned turn = 0;

    for (winnow_type_t type = 0; (int)type < SUM_TYPES; type++) {
        for (size_t i = 0; i < WN_COUNT_OF(patterns); i++) {
            run_in_turn(sum_make(type, 40009, patterns[i]), turn++);
        }
    }
}

static void every_pattern(void)
{
    static const oracle_pattern_t special[] = {ORACLE_CANCELLING, ORACLE_DENORMALS,
                                               ORACLE_LONE_NANS, ORACLE_INFINITIES};
    unsigned turn = 0;

    for (oracle_pattern_t pattern = 0; pattern < ORACLE_PATTERNS; pattern++) {
        run_in_turn(sum_make(WINNOW_FLOAT32, 120011, pattern), turn++);
    }
    for (winnow_type_t type = WINNOW_FLOAT64; (int)type < SUM_TYPES; type++) {
        for (size_t i = 0; i < WN_COUNT_OF(special); i++) {
            run_in_turn(sum_make(type, 10007, special[i]), turn++);
        }
    }
}

static void odd_shapes(void)
{
    static const size_t counts[] = {0, 1, 3, 16, 63, 65, 1009, 7936, 7937, 31745};
    static const size_t skews[] = {0, 1, 2, 4, 8};

    for (unsigned turn = 0; turn < 3 * WN_COUNT_OF(counts); turn++) {
        sum_t sum = sum_make(turn % SUM_TYPES, counts[turn / 3],
                             turn % 4 == 3 ? ORACLE_ENDS : ORACLE_DENSE);

        sum.skew = skews[(turn + test_rank) % WN_COUNT_OF(skews)];
        run_in_turn(sum, turn);
    }
}

/* Bit r of the turn puts the buffers of ranks r, r + 3 and so on in host memory. */
static void hosts_beside_devices(void)
{
    for (unsigned turn = 0; turn < 16; turn++) {
        sum_t sum = sum_make(turn % 2 ? WINNOW_FLOAT32 : WINNOW_BFLOAT16, 100003,
                             turn < 8 ? ORACLE_PATCHWORK : ORACLE_DENSE);

        sum.source_memory = sum.target_memory = turn >> test_rank % 3 & 1 ? GPU_HOST : GPU_DEVICE;
        run_in_turn(sum, turn);
    }
}

/* The data is large enough that every batch slot is reused. */
static void several_batches(void)
{
    sum_t sum = sum_make(WINNOW_FLOAT64, 21 * WN_MIB / sizeof(double) + 1, ORACLE_SCATTERED);

    sum.dense_count = sum.count - sum.count / 8;
    run_in_turn(sum, 2);

    /* The ranks with nothing to pack get the sums faster than their GPUs take them. */
    run_in_turn(sum_make(WINNOW_INT64, 32 * WN_MIB / sizeof(int64_t), ORACLE_ONE_DENSE), 1);
}

static void huge(void)
{
    sum_t sum = sum_make(WINNOW_FLOAT64, HUGE_BYTES / sizeof(double) + 3, ORACLE_SCATTERED);

    sum.dense_count = sum.count / 2;
    run_in_turn(sum, 2);
}

static void huge_dense_and_sparse(void)
{
    run_in_turn(sum_make(WINNOW_FLOAT32, HUGE_BYTES / sizeof(float), ORACLE_DENSE), 0);
    run_in_turn(sum_make(WINNOW_FLOAT32, HUGE_BYTES / sizeof(float), ORACLE_SCATTERED), 1);
}

/* The sums are of integers, so that the real MPI also gives the oracle's bits. In the last rows,
 * the kinds of memory differ by rank. */
static void every_memory(void)
{
    for (unsigned turn = 0; turn < GPU_MEMORIES * (GPU_MEMORIES + 2); turn++) {
        sum_t sum = sum_make(WINNOW_INT32, 1009, ORACLE_DENSE);
        unsigned row = turn / GPU_MEMORIES;

        sum.seed = turn;
        sum.is_in_place = row == GPU_MEMORIES;
        sum.source_memory = row % GPU_MEMORIES;
        sum.target_memory = (turn + (row > GPU_MEMORIES ? test_rank : 0)) % GPU_MEMORIES;
        if (row > GPU_MEMORIES && sum.target_memory == GPU_ELSEWHERE) {
            sum.target_memory = GPU_DEVICE; /* see mixed_contexts() */
        }
        sum_run(sum);
    }
}

/* The ranks change contexts at different times. CUDA may refuse to open one IPC handle in two
 * contexts of a GPU, so from here on the communicator may do without IPC. */
static void mixed_contexts(void)
{
    for (unsigned turn = 0; turn < 8; turn++) {
        sum_t sum = sum_make(WINNOW_FLOAT32, 40009, ORACLE_PATCHWORK);

        sum.source_memory = sum.target_memory =
            turn >> test_rank % 2 & 1 ? GPU_ELSEWHERE : GPU_DEVICE;
        run_in_turn(sum, turn);
    }
}

/* The program has a context current during these sums, unlike in all the other cases. */
static void current_contexts(void)
{
    for (unsigned turn = 0; turn < 4; turn++) {
        sum_t sum = sum_make(WINNOW_INT64, 1009, ORACLE_DENSE);

        sum.source_memory = sum.target_memory = turn % 2 ? GPU_ELSEWHERE : GPU_DEVICE;
        gpu_enter(turn / 2 ? gpu_other_context() : gpu_context());
        run_in_turn(sum, turn);
        gpu_leave();
    }
}

static void pause_stream(WN_UNUSED void *argument)
{
    test_sleep_ms(20);
}

/* Queues on the default stream a pause, and then a copy of @original or else a fill. */
static void write_late(const gpu_buffer_t *buffer, const gpu_buffer_t *original)
{
    CUdeviceptr data = (CUdeviceptr)buffer->data;

    gpu_enter(buffer->context);
    GPU_CALL(cuMemsetD8Async, data, 1, buffer->size, NULL);
    GPU_CALL(cuLaunchHostFunc, NULL, pause_stream, NULL);
    if (original != NULL) {
        GPU_CALL(cuMemcpyAsync, data, (CUdeviceptr)original->data, buffer->size, NULL);
    } else {
        GPU_CALL(cuMemsetD8Async, data, 2, buffer->size, NULL);
    }
    gpu_leave();
}

/* When the call starts, writes to both the input and the target are still queued. They take turns
 * at being the last to finish. */
static void queued_work(void)
{
    static const gpu_memory_t targets[] = {GPU_DEVICE, GPU_POOL, GPU_ELSEWHERE};

    for (size_t i = 0; i < 2 * WN_COUNT_OF(targets); i++) {
        sum_t sum = sum_make(WINNOW_INT32, 1009, ORACLE_DENSE);

        sum.target_memory = targets[i / 2];
        sum_prepare(&sum);

        gpu_buffer_t original = gpu_buffer_create(GPU_DEVICE, sum.source.size, 0);
        gpu_buffer_write(&original, sum.input);
        write_late(&sum.source, &original);
        write_late(&sum.target, NULL);
        if (i % 2 == 0) {
            write_late(&sum.target, NULL);
        } else {
            write_late(&sum.source, &original);
        }
        test_expect(sum_call(&sum) == MPI_SUCCESS, "the call failed");
        sum_check(&sum);
        sum_release(&sum);
        gpu_buffer_destroy(&original);
    }
}

static void *sum_repeatedly(void *comm)
{
    for (unsigned turn = 0; turn < 12; turn++) {
        sum_t sum = sum_make(WINNOW_INT32, 50021, ORACLE_PATCHWORK);

        sum.comm = *(MPI_Comm *)comm;
        run_in_turn(sum, turn);
    }
    return NULL;
}

/* The second communicator has its ranks in reverse, so its sums and the order of its local peers
 * differ. */
static void two_threads(void)
{
    pthread_t threads[2];
    MPI_Comm comms[2];

    for (int i = 0; i < 2; i++) {
        MPI_Comm_split(MPI_COMM_WORLD, 0, i ? -test_rank : test_rank, &comms[i]);
    }
    for (int i = 0; i < 2; i++) {
        if (pthread_create(&threads[i], NULL, sum_repeatedly, &comms[i]) != 0) {
            test_abort("cannot start a thread");
        }
    }
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
}

/* A GPU reports the memory of all ranks together, so barriers keep them from allocating during the
 * query. */
static size_t free_device_memory(void)
{
    size_t available;
    size_t total;

    MPI_Barrier(MPI_COMM_WORLD);
    gpu_enter(gpu_context());
    GPU_CALL(cuMemGetInfo, &available, &total);
    gpu_leave();
    MPI_Barrier(MPI_COMM_WORLD);
    return available;
}

static void churn_communicators(void)
{
    for (unsigned turn = 0; turn < 12; turn++) {
        sum_t sum = sum_make(WINNOW_INT32, 10007, ORACLE_RUNS);

        MPI_Comm_dup(MPI_COMM_WORLD, &sum.comm);
        run_in_turn(sum, turn);
        MPI_Comm_free(&sum.comm);
    }
}

static void huge_in_bounded_memory(void)
{
    sum_run(sum_make(WINNOW_FLOAT64, 100003, ORACLE_DENSE));

    size_t before = free_device_memory();
    huge();
    churn_communicators();

    size_t after = free_device_memory();
    test_expect(after + 8 * WN_MIB > before, "device memory grew by %zu bytes", before - after);
}

/* Covers each kernel and packing, with and without IPC, in few enough calls for a sanitizer. */
static void quick(void)
{
    for (unsigned turn = 0; turn < 2 * SUM_TYPES; turn++) {
        sum_t sum = sum_make(turn / 2, 40009, turn % 4 < 2 ? ORACLE_PATCHWORK : ORACLE_RUNS);

        sum.dense_count = sum.count / 4;
        sum.skew = turn % 5;
        if (turn % 2 == 1 && test_rank == 1) {
            sum.source_memory = sum.target_memory = GPU_HOST;
        }
        run_in_turn(sum, turn);
    }
}

static const test_case_t cases[] = {
    {"quick", quick},
    {"every_type", every_type},
    {"every_pattern", every_pattern},
    {"odd_shapes", odd_shapes},
    {"hosts_beside_devices", hosts_beside_devices},
    {"several_batches", several_batches},
    {"huge_in_bounded_memory", huge_in_bounded_memory},
    {"huge_dense_and_sparse", huge_dense_and_sparse},
    {"every_memory", every_memory},
    {"mixed_contexts", mixed_contexts},
    {"current_contexts", current_contexts},
    {"queued_work", queued_work},
    {"two_threads", two_threads},
    {0},
};

const test_program_t test_program = {MPI_THREAD_MULTIPLE, cases};
