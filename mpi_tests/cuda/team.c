/* Sums of winnow_team.h on a GPU. The input is written on a stream that only an event orders. */
#include "mpi_tests/cuda/gpu.h"
#include "mpi_tests/support/test_team.h"

#include <stdlib.h>

enum { FILLING = 0x01010101 };

static void run(winnow_team_t *team, winnow_collective_t collective, size_t part)
{
    size_t count = part * test_ranks;
    size_t kept = collective == WINNOW_ALLREDUCE ? count : part;
    gpu_buffer_t input = gpu_buffer_create(GPU_DEVICE, count * sizeof(uint32_t), 0);
    gpu_buffer_t output = gpu_buffer_create(GPU_DEVICE, kept * sizeof(uint32_t), 0);
    uint32_t *expected = calloc(kept, sizeof *expected);
    CUstream stream;
    CUevent event;

    gpu_enter(gpu_context());
    GPU_CALL(cuStreamSynchronize, CU_STREAM_LEGACY);
    GPU_CALL(cuStreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, 0);
    GPU_CALL(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
    GPU_CALL(cuMemsetD8Async, (CUdeviceptr)input.data, FILLING % 256, input.size, stream);
    GPU_CALL(cuEventRecord, event, stream);
    gpu_leave();

    winnow_sum_t sum = {collective, WINNOW_INT32, count, input.data, output.data, NULL, event};
    test_expect(test_team_sum(team, sum) == WINNOW_OK, "%s", winnow_team_error());
    for (size_t i = 0; i < kept; i++) {
        expected[i] = FILLING * (uint32_t)test_ranks;
    }
    test_expect(gpu_buffer_compare(&output, expected) == output.size &&
                    gpu_buffer_is_intact(&output),
                "a wrong sum of %zu in collective %d", count, collective);

    gpu_enter(gpu_context());
    GPU_CALL(cuEventDestroy, event);
    GPU_CALL(cuStreamDestroy, stream);
    gpu_leave();
    free(expected);
    gpu_buffer_destroy(&output);
    gpu_buffer_destroy(&input);
}

static void after_an_event(void)
{
    winnow_team_t *team = test_team_create(0);

    for (size_t part = 1; part <= 1000000; part *= 100) {
        run(team, WINNOW_ALLREDUCE, part);
        run(team, WINNOW_REDUCE_SCATTER, part);
    }
    winnow_team_destroy(team);
}

static const test_case_t cases[] = {{"after_an_event", after_an_event}, {0}};

const test_program_t test_program = {MPI_THREAD_FUNNELED, cases};
