#include "pmpi/diag/report.h"

#include "base/counters.h"
#include "base/json.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static void print_text(FILE *stream, const wn_report_facts_t *facts)
{
    double mebibytes = in_units(WN_BYTES_REDUCED, WN_MIB);
    double density = 100 * ratio(WN_BYTES_LIVE, WN_BYTES_REDUCED);

    fprintf(stream, "winnow: rank 0 of %d: %" PRIu64 " calls offloaded, %" PRIu64 " passed on\n",
            facts->ranks, wn_counter_read(WN_CALLS_OFFLOADED), wn_counters_calls_passed());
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
    if (facts->transport->name != NULL) {
        fprintf(stream, "winnow:   transport %s (%s), as %s\n", facts->transport->name,
                facts->transport->devices.text, facts->transport->reason.text);
    }
    print_packing(stream, facts->threshold);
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

static json_t *sizes_to_json(void)
{
    json_t *list = wn_json.json_pack("[]");

    for (int i = 0; i < WN_SIZE_CLASSES; i++) {
        const wn_size_class_t *sums = &wn_size_classes[i];

        if (sums->calls > 0) {
            list = wn_json_append(list, wn_json.json_pack("{so so sf}", "up_to_bytes",
                                                          wn_json_count(UINT64_C(1) << i), "calls",
                                                          wn_json_count(sums->calls), "density",
                                                          class_density(sums)));
        }
    }
    return list;
}

static json_t *set_counter(json_t *object, const char *key, wn_counter_t counter)
{
    return wn_json_set(object, key, wn_json_count(wn_counter_read(counter)));
}

static json_t *set_real(json_t *object, const char *key, double value)
{
    return wn_json_set(object, key, wn_json.json_pack("f", value));
}

static json_t *reasons_to_json(void)
{
    json_t *object = wn_json.json_pack("{}");

    for (wn_counter_t reason = 0; reason < WN_PASSED_COUNT; reason++) {
        object = set_counter(object, wn_reason_name(reason), reason);
    }
    return object;
}

static json_t *transport_to_json(const wn_transport_use_t *use)
{
    return use->name == NULL ? wn_json.json_pack("n")
                             : wn_json.json_pack("{ss ss ss}", "name", use->name, "device",
                                                 use->devices.text, "reason", use->reason.text);
}

static json_t *report_to_json(const wn_report_facts_t *facts)
{
    json_t *report =
        wn_json.json_pack("{ss si}", "version", PACKAGE_VERSION, "ranks", facts->ranks);

    report = set_counter(report, "calls_offloaded", WN_CALLS_OFFLOADED);
    report = wn_json_set(report, "calls_passed", wn_json_count(wn_counters_calls_passed()));
    report = wn_json_set(report, "passed_by_reason", reasons_to_json());
    report = set_counter(report, "calls_would_offload", WN_CALLS_WOULD_OFFLOAD);
    report = set_counter(report, "calls_aggregated", WN_CALLS_AGGREGATED);
    report = set_counter(report, "calls_recovered", WN_CALLS_RECOVERED);
    report = set_counter(report, "calls_on_device", WN_CALLS_ON_DEVICE);
    report = set_counter(report, "calls_cuda_ipc", WN_CALLS_IPC);
    report = set_counter(report, "calls_staged", WN_CALLS_STAGED);
    report = wn_json_set(report, "transport", transport_to_json(facts->transport));
    report = wn_json_set(report, "sizes", sizes_to_json());
    report = set_counter(report, "bytes_reduced", WN_BYTES_REDUCED);
    report = set_counter(report, "bytes_scanned_by_workers", WN_BYTES_HELPED);
    report = set_counter(report, "bytes_sent", WN_BYTES_SENT);
    report = set_counter(report, "bytes_sent_gpudirect", WN_BYTES_GPUDIRECT);
    report = set_counter(report, "bytes_saved_lossless", WN_BYTES_SAVED);
    report = set_counter(report, "bytes_dropped", WN_BYTES_DROPPED);
    report = wn_json_set(report, "lossy", wn_json.json_pack("b", facts->threshold > 0));
    report = set_real(report, "threshold", facts->threshold);
    report = set_counter(report, "bytes_dense_ring", WN_BYTES_DENSE_RING);
    report = set_real(report, "density", ratio(WN_BYTES_LIVE, WN_BYTES_REDUCED));
    return set_real(report, "seconds", in_units(WN_NANOSECONDS, WN_SECOND));
}

wn_status_t wn_report_prepare(wn_output_t *output)
{
    char anchored[PATH_MAX];
    wn_cause_t cause;

    if (output->path[0] == '\0') {
        return WN_OK;
    }
    if (!wn_json_load(&cause)) {
        wn_error("WINNOW_REPORT=%s cannot be written: %s", output->path, cause.text);
        return WN_ERR_IO;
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

static bool write_json(const char *path, const wn_report_facts_t *facts)
{
    FILE *stream = fopen(path, "we");

    if (stream == NULL) {
        return false;
    }

    bool is_written = wn_json_write(report_to_json(facts), WN_JSON_INDENTED, stream);
    return fclose(stream) == 0 && is_written;
}

void wn_report_acknowledge(void)
{
    const char *path = secure_getenv(WN_RECEIPT_VARIABLE);
    int file = path != NULL ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;

    if (file >= 0) {
        dprintf(file, "loaded\n");
        close(file);
    }
}

void wn_report_write(const wn_output_t *output, const wn_report_facts_t *facts)
{
    if (output->path[0] == '\0') {
        print_text(stderr, facts);
    } else if (!write_json(output->path, facts)) {
        wn_error("WINNOW_REPORT=%s cannot be written: %s", output->path, strerror(errno));
        print_text(stderr, facts);
    }
}
