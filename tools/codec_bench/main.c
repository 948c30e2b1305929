/* winnow-codec-bench: how near the codec comes to the speed of memory. */
#include "agg/coll/chunk_ring.h"
#include "base/log.h"
#include "base/median.h"
#include "base/thread.h"
#include "tools/codec_bench/options.h"
#include "tools/codec_bench/pass.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    wn_codec_options_t options;
    wn_table_t table;
    wn_fixture_t fixture;
    cpu_set_t cores; /* those that the process was started on */
    double density;
    unsigned run_length;
} bench_t;

/* In bytes of the unpacked buffer a nanosecond, which is GB/s. */
static double time_pass(wn_fixture_t *fixture, wn_pass_t *pass)
{
    uint64_t start = wn_now();

    pass(fixture);

    uint64_t elapsed = wn_now() - start;
    return (double)(fixture->input.chunks * WN_CHUNK_BYTES) / (double)WN_MAX(elapsed, 1);
}

/* The pass and the read take turns, so that a change in the machine's load hits both. */
static void bench_row(bench_t *bench, const char *name, wn_pass_t *pass, unsigned workers)
{
    double speeds[WN_ROUNDS_MAX];
    double reads[WN_ROUNDS_MAX];
    wn_fixture_t *fixture = &bench->fixture;

    pass(fixture);
    for (unsigned round = 0; round < bench->options.rounds; round++) {
        reads[round] = time_pass(fixture, wn_pass_read);
        speeds[round] = time_pass(fixture, pass);
    }

    double speed = wn_median(speeds, bench->options.rounds);
    double read = wn_median(reads, bench->options.rounds);
    wn_row_t row = {0};

    wn_row_add_text(&row, "kernels", -9, fixture->codec->name);
    wn_row_add_text(&row, "pass", -10, name);
    wn_row_add(&row, "workers", 8, "%u", workers);
    wn_row_add(&row, "run_length", 11, "%u", bench->run_length);
    wn_row_add(&row, "density", 9, "%g", bench->density);
    wn_row_add(&row, "bytes", 11, "%zu", fixture->input.chunks * WN_CHUNK_BYTES);
    wn_row_add(&row, "gb_s", 10, "%.2f", speed);
    wn_row_add(&row, "read_gb_s", 11, "%.2f", read);
    wn_row_add(&row, "percent_of_read", 16, "%.0f", 100 * speed / read);
    wn_table_print(&bench->table, &row);
}

static void bench_kernels(bench_t *bench)
{
    bench_row(bench, "scan", wn_pass_scan, 0);
    bench_row(bench, "scan+pack", wn_pass_scan_and_pack, 0);
    bench_row(bench, "sum", wn_pass_sum, 0);
    bench_row(bench, "unpack", wn_pass_unpack, 0);
}

/* The @index-th of our cores, going round again if there are too few. */
static int bench_core(const bench_t *bench, unsigned index)
{
    int core = 0;

    index %= CPU_COUNT(&bench->cores);
    while (!CPU_ISSET(core, &bench->cores) || index-- > 0) {
        core++;
    }
    return core;
}

static wn_status_t bench_workers(bench_t *bench, unsigned count)
{
    wn_fixture_t *fixture = &bench->fixture;
    int cores[WN_WORKERS_MAX];

    for (unsigned i = 0; i < count; i++) {
        cores[i] = bench_core(bench, i + 1);
    }
    fixture->workers = NULL;

    wn_status_t status = wn_scanner_init(&fixture->scanner, fixture->codec, WN_RING_CHUNKS);
    if (status == WN_OK && count > 0) {
        status = wn_workers_create(cores, count, &fixture->workers);
    }
    if (status == WN_OK) {
        bench_row(bench, "scanner", wn_pass_scanner, count);
    }
    wn_workers_destroy(fixture->workers);
    wn_scanner_cleanup(&fixture->scanner);
    return status;
}

static wn_status_t bench_pattern(bench_t *bench)
{
    const wn_codec_options_t *options = &bench->options;
    wn_status_t status = WN_OK;

    wn_sample_fill(&bench->fixture.input, bench->density, bench->run_length, 1);
    wn_sample_fill(&bench->fixture.other, bench->density, bench->run_length, 2);
    for (size_t i = 0; i < options->kernels.count; i++) {
        bench->fixture.codec = options->kernels.item[i].codec;
        if (options->threads.count == 0) {
            bench_kernels(bench);
        }
        for (size_t j = 0; j < options->threads.count && status == WN_OK; j++) {
            status = bench_workers(bench, options->threads.item[j].number);
        }
    }
    return status;
}

static wn_status_t bench_sweep(bench_t *bench)
{
    const wn_codec_options_t *options = &bench->options;
    wn_status_t status = WN_OK;

    for (size_t i = 0; i < options->densities.count; i++) {
        for (size_t j = 0; j < options->run_lengths.count && status == WN_OK; j++) {
            bench->density = options->densities.item[i].density;
            bench->run_length = options->run_lengths.item[j].number;
            status = bench_pattern(bench);
        }
    }
    return status;
}

/* Pins this thread to the first allowed core, which leaves the others to the workers. */
static wn_status_t bench_init(bench_t *bench)
{
    size_t chunks = bench->options.chunks;

    if (sched_getaffinity(0, sizeof bench->cores, &bench->cores) != 0) {
        wn_error("cannot tell which cores this process may use");
        return WN_ERR_IO;
    }
    wn_thread_pin(pthread_self(), bench_core(bench, 0));

    if (wn_sample_init(&bench->fixture.input, chunks) != WN_OK ||
        wn_sample_init(&bench->fixture.other, chunks) != WN_OK ||
        wn_sample_init(&bench->fixture.target, chunks) != WN_OK) {
        wn_error("no memory for buffers of %zu bytes: lower --size", chunks * WN_CHUNK_BYTES);
        return WN_ERR_NO_MEMORY;
    }
    return WN_OK;
}

int main(int argc, char **argv)
{
    bench_t bench = {0};
    int status = wn_codec_options_parse(&bench.options, argc, argv);

    if (status != WN_CLI_PROCEED) {
        return status;
    }
    bench.table.format = bench.options.format;

    bool is_done = bench_init(&bench) == WN_OK && bench_sweep(&bench) == WN_OK;
    wn_sample_cleanup(&bench.fixture.input);
    wn_sample_cleanup(&bench.fixture.other);
    wn_sample_cleanup(&bench.fixture.target);
    if (!wn_table_end(&bench.table)) {
        wn_error("cannot write to standard output");
        return EXIT_FAILURE;
    }
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
