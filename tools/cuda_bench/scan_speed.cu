/* Times the GPU's scan and pack beside a plain read of the same buffer. It is not installed. */
#include "cuda/pack.cuh"

#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

constexpr size_t BYTES = 256 << 20;
constexpr unsigned CHUNK_BYTES = 31 << 10;
constexpr unsigned CHUNKS = (BYTES + CHUNK_BYTES - 1) / CHUNK_BYTES;
constexpr unsigned READ_QUADS = 4; /* a thread */
constexpr unsigned ROUNDS = 51;

static __global__ __launch_bounds__(WN_JOB_THREADS) void pack(const wn_pack_job_t job)
{
    wn_pack_chunk(job);
}

static __global__ void plain_read(const uint4 *quads, uint32_t *sink)
{
    uint32_t bits = 0;

    quads += blockIdx.x * READ_QUADS * WN_JOB_THREADS + threadIdx.x;
#pragma unroll
    for (unsigned i = 0; i < READ_QUADS; i++) {
        uint4 quad = quads[i * WN_JOB_THREADS];

        bits |= quad.x | quad.y | quad.z | quad.w;
    }
    if (bits == UINT32_MAX) {
        *sink = bits;
    }
}

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "scan_speed: %s\n", cudaGetErrorString(error));
        exit(EXIT_FAILURE);
    }
}

template <typename type> static type *allocate(size_t count)
{
    type *memory;

    check(cudaMalloc(&memory, count * sizeof(type)));
    check(cudaMemset(memory, 0, count * sizeof(type)));
    return memory;
}

template <typename work_t> static float median_milliseconds(work_t work)
{
    std::vector<float> times(ROUNDS);
    cudaEvent_t start;
    cudaEvent_t stop;

    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    for (float &time : times) {
        check(cudaEventRecord(start));
        work();
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        check(cudaEventElapsedTime(&time, start, stop));
    }
    std::sort(times.begin(), times.end());
    return times[ROUNDS / 2];
}

static void fill(uint8_t *source, size_t run, double density)
{
    std::vector<float> values(BYTES / sizeof(float));
    std::mt19937 random(1);
    std::bernoulli_distribution is_live(density);

    for (size_t start = 0; start < values.size(); start += run) {
        std::fill_n(&values[start], run, is_live(random) ? 1.0F : 0.0F);
    }
    check(cudaMemcpy(source, values.data(), BYTES, cudaMemcpyHostToDevice));
}

int main()
{
    const struct {
        size_t run;
        double density;
    } cases[] = {{256, 0}, {256, 0.01}, {16, 0.01}, {1, 0.01}, {256, 1}};
    uint8_t *source = allocate<uint8_t>(BYTES);
    wn_pack_job_t job = {{source, source, BYTES, 0, CHUNK_BYTES, WN_TYPE_FLOAT32}, 0, BYTES};

    job.batch = {allocate<wn_entry_t>(CHUNKS), allocate<uint8_t>(BYTES)};
    job.cursors = allocate<uint32_t>(2);
    printf("run_length  density  scan_and_pack_ms  read_ms  percent_of_read\n");
    for (auto data : cases) {
        fill(source, data.run, data.density);

        float packing = median_milliseconds([&] {
            pack<<<CHUNKS, WN_JOB_THREADS>>>(job);
            job.turn ^= 1;
        });
        float reading = median_milliseconds([&] {
            plain_read<<<BYTES / WN_QUAD_BYTES / READ_QUADS / WN_JOB_THREADS, WN_JOB_THREADS>>>(
                (const uint4 *)source, job.cursors);
        });
        printf("%10zu %8g %17.4f %8.4f %16.0f\n", data.run, data.density, packing, reading,
               100 * reading / packing);
    }
    return EXIT_SUCCESS;
}
