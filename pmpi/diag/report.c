#include "pmpi/diag/report.h"

#include "base/counters.h"
#include "base/log.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

static double ratio(wn_counter_t part, wn_counter_t whole)
{
    uint64_t divisor = wn_counter_read(whole);

    return divisor > 0 ? (double)wn_counter_read(part) / (double)divisor : 0;
}

static double in_units(wn_counter_t counter, uint64_t unit)
{
    return (double)wn_counter_read(counter) / (double)unit;
}

static double class_density(const wn_size_class_t *sums)
{
    return sums->bytes > 0 ? (double)sums->live_bytes / (double)sums->bytes : 0;
}

static void print_size_table(FILE *stream)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

    fprintf(stream, "winnow:   sums of up to      calls   density\n");
    for (int i = 0; i < WN_SIZE_CLASSES; i++) {
        const wn_size_class_t *sums = &wn_size_classes[i];

        if (sums->calls > 0) {
            fprintf(stream, "winnow:   %9d %-3s %10" PRIu64 " %8.2f%%\n", 1 << i % 10,
                    units[i / 10], (uint64_t)sums->calls, 100 * class_density(sums));
        }
    }
}

static void print_traffic(FILE *stream, const char *verb)
{
    fprintf(stream, "winnow:   %s %.2f MiB, %.1f%% of a dense ring's %.2f MiB\n", verb,
            in_units(WN_BYTES_SENT, WN_MIB), 100 * ratio(WN_BYTES_SENT, WN_BYTES_DENSE_RING),
            in_units(WN_BYTES_DENSE_RING, WN_MIB));
}

static void print_packing(FILE *stream, double threshold)
{
    if (wn_counter_read(WN_BYTES_SAVED) > 0) {
        fprintf(stream, "winnow:   lossless packing saved %.2f MiB\n",
                in_units(WN_BYTES_SAVED, WN_MIB));
    }
    if (threshold > 0) {
        fprintf(
            stream,
            "winnow:   LOSSY: WINNOW_THRESHOLD=%g dropped %.2f MiB, %.2f%% of what was not zero\n",
            threshold, in_units(WN_BYTES_DROPPED, WN_MIB),
            100 * ratio(WN_BYTES_DROPPED, WN_BYTES_LIVE));
    }
}

static void print_text(FILE *stream, int ranks, double threshold)
{
    double mebibytes = in_units(WN_BYTES_REDUCED, WN_MIB);
    double density = 100 * ratio(WN_BYTES_LIVE, WN_BYTES_REDUCED);

    fprintf(stream, "winnow: rank 0 of %d: %" PRIu64 " calls offloaded, %" PRIu64 " passed on\n",
            ranks, wn_counter_read(WN_CALLS_OFFLOADED), wn_counters_calls_passed());
    for (wn_counter_t reason = 0; reason < WN_PASSED_COUNT; reason++) {
        if (wn_counter_read(reason) > 0) {
            fprintf(stream, "winnow:   passed on %" PRIu64 ": %s\n", wn_counter_read(reason),
                    wn_reason_text(reason));
        }
    }
    if (wn_counter_read(WN_CALLS_OFFLOADED) > 0) {
        fprintf(stream, "winnow:   summed %.2f MiB at a density of %.2f%% in %.3f s\n", mebibytes,
                density, in_units(WN_NANOSECONDS, WN_SECOND));
        print_traffic(stream, "sent");
    }
    print_packing(stream, threshold);
    if (wn_counter_read(WN_CALLS_AGGREGATED) + wn_counter_read(WN_CALLS_RECOVERED) > 0) {
        fprintf(stream, "winnow:   with aggregators: %" PRIu64 ", and %" PRIu64 " that lost one\n",
                wn_counter_read(WN_CALLS_AGGREGATED), wn_counter_read(WN_CALLS_RECOVERED));
    }
    if (wn_counter_read(WN_CALLS_ON_DEVICE) + wn_counter_read(WN_CALLS_STAGED) > 0) {
        fprintf(stream,
                "winnow:   on a GPU: %" PRIu64 " offloaded, %" PRIu64 " of them with IPC; %" PRIu64
                " staged and passed on\n",
                wn_counter_read(WN_CALLS_ON_DEVICE), wn_counter_read(WN_CALLS_IPC),
                wn_counter_read(WN_CALLS_STAGED));
    }
    if (wn_counter_read(WN_PASSED_OBSERVED) > 0) {
        print_size_table(stream);
        fprintf(stream,
                "winnow:   would have offloaded %" PRIu64 ": %.2f MiB at a density of %.2f%%\n",
                wn_counter_read(WN_CALLS_WOULD_OFFLOAD), mebibytes, density);
        print_traffic(stream, "would have sent about");
    }
}

static void print_size_list(FILE *stream)
{
    const char *separator = "";

    fprintf(stream, "  \"sizes\": [");
    for (int i = 0; i < WN_SIZE_CLASSES; i++) {
        const wn_size_class_t *sums = &wn_size_classes[i];

        if (sums->calls > 0) {
            fprintf(stream,
                    "%s\n    {\"up_to_bytes\": %" PRIu64 ", \"calls\": %" PRIu64
                    ", \"density\": %.6g}",
                    separator, UINT64_C(1) << i, (uint64_t)sums->calls, class_density(sums));
            separator = ",";
        }
    }
    fprintf(stream, "],\n");
}

static void print_integer(FILE *stream, const char *key, uint64_t value)
{
    fprintf(stream, "  \"%s\": %" PRIu64 ",\n", key, value);
}

static void print_json(FILE *stream, int ranks, double threshold)
{
    fprintf(stream, "{\n  \"version\": \"%s\",\n", PACKAGE_VERSION);
    print_integer(stream, "ranks", ranks);
    print_integer(stream, "calls_offloaded", wn_counter_read(WN_CALLS_OFFLOADED));
    print_integer(stream, "calls_passed", wn_counters_calls_passed());
    fprintf(stream, "  \"passed_by_reason\": {");
    for (wn_counter_t reason = 0; reason < WN_PASSED_COUNT; reason++) {
        fprintf(stream, "%s\"%s\": %" PRIu64, reason > 0 ? ", " : "", wn_reason_name(reason),
                wn_counter_read(reason));
    }
    fprintf(stream, "},\n");
    print_integer(stream, "calls_would_offload", wn_counter_read(WN_CALLS_WOULD_OFFLOAD));
    print_integer(stream, "calls_aggregated", wn_counter_read(WN_CALLS_AGGREGATED));
    print_integer(stream, "calls_recovered", wn_counter_read(WN_CALLS_RECOVERED));
    print_integer(stream, "calls_on_device", wn_counter_read(WN_CALLS_ON_DEVICE));
    print_integer(stream, "calls_cuda_ipc", wn_counter_read(WN_CALLS_IPC));
    print_integer(stream, "calls_staged", wn_counter_read(WN_CALLS_STAGED));
    print_size_list(stream);
    print_integer(stream, "bytes_reduced", wn_counter_read(WN_BYTES_REDUCED));
    print_integer(stream, "bytes_scanned_by_workers", wn_counter_read(WN_BYTES_HELPED));
    print_integer(stream, "bytes_sent", wn_counter_read(WN_BYTES_SENT));
    print_integer(stream, "bytes_sent_gpudirect", wn_counter_read(WN_BYTES_GPUDIRECT));
    print_integer(stream, "bytes_saved_lossless", wn_counter_read(WN_BYTES_SAVED));
    print_integer(stream, "bytes_dropped", wn_counter_read(WN_BYTES_DROPPED));
    fprintf(stream, "  \"lossy\": %s,\n  \"threshold\": %.17g,\n", threshold > 0 ? "true" : "false",
            threshold);
    print_integer(stream, "bytes_dense_ring", wn_counter_read(WN_BYTES_DENSE_RING));
    fprintf(stream, "  \"density\": %.6g,\n  \"seconds\": %.9f\n}\n",
            ratio(WN_BYTES_LIVE, WN_BYTES_REDUCED), in_units(WN_NANOSECONDS, WN_SECOND));
}

wn_status_t wn_report_prepare(wn_output_t *output)
{
    char anchored[PATH_MAX];

    if (output->path[0] == '\0') {
        return WN_OK;
    }

    FILE *stream = fopen(output->path, "ae");
    if (stream == NULL) {
        wn_error("WINNOW_REPORT=%s cannot be written: %s", output->path, strerror(errno));
        return WN_ERR_IO;
    }
    fclose(stream);
    if (output->path[0] != '/' && realpath(output->path, anchored) != NULL) {
        memcpy(output->path, anchored, sizeof anchored);
    }
    return WN_OK;
}

static bool write_json(const char *path, int ranks, double threshold)
{
    FILE *stream = fopen(path, "we");

    if (stream == NULL) {
        return false;
    }
    print_json(stream, ranks, threshold);
    return fclose(stream) == 0;
}

void wn_report_write(const wn_output_t *output, int ranks, double threshold)
{
    /* The program's locale might write a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t own = uselocale(plain);

    if (output->path[0] == '\0') {
        print_text(stderr, ranks, threshold);
    } else if (!write_json(output->path, ranks, threshold)) {
        wn_error("WINNOW_REPORT=%s cannot be written: %s", output->path, strerror(errno));
        print_text(stderr, ranks, threshold);
    }
    uselocale(own);
    if (plain != (locale_t)0) {
        freelocale(plain);
    }
}
