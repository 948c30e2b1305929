#include "agg/owner/report.h"

#include "agg/owner/forecast.h"
#include "base/counters.h"

#include <inttypes.h>

static double ratio(wn_counter_t part, wn_counter_t whole)
{
    return wn_ratio(wn_counter_read(part), wn_counter_read(whole));
}

static double in_units(wn_counter_t counter, uint64_t unit)
{
    return (double)wn_counter_read(counter) / (double)unit;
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

void wn_report_print(FILE *stream, const wn_report_facts_t *facts)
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
    if (facts->transport.name != NULL) {
        fprintf(stream, "winnow:   transport %s (%s), as %s\n", facts->transport.name,
                facts->transport.devices.text, facts->transport.reason.text);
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
        fprintf(stream,
                "winnow:   would have offloaded %" PRIu64 ": %.2f MiB at a density of %.2f%%\n",
                wn_counter_read(WN_CALLS_WOULD_OFFLOAD), mebibytes, density);
        print_traffic(stream, "would have sent about");
    }
    if (facts->is_observing) {
        wn_forecast_print(stream, facts->run_seconds);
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
                                                          wn_ratio(sums->live_bytes, sums->bytes)));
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

json_t *wn_report_to_json(const wn_report_facts_t *facts)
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
    report = wn_json_set(report, "transport", transport_to_json(&facts->transport));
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
    report = set_real(report, "seconds", in_units(WN_NANOSECONDS, WN_SECOND));
    report = set_real(report, "seconds_in_sums", in_units(WN_NANOSECONDS_IN_SUMS, WN_SECOND));
    report = set_real(report, "seconds_of_run", facts->run_seconds);
    report = wn_json_set(report, "complete", wn_json.json_pack("b", facts->is_complete));
    return wn_json_set(report, "forecast",
                       facts->is_observing ? wn_forecast_to_json(facts->run_seconds)
                                           : wn_json.json_pack("n"));
}
