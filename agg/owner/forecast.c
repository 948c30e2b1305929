#include "agg/owner/forecast.h"

#include "base/counters.h"

#include <inttypes.h>

/* A smaller share of the run is lost in the noise of most machines. */
#define WORTH_SAVING 0.04

/* A collective that saves less is not worth listing. */
#define WORTH_LISTING 0.01

typedef struct {
    atomic_uint_least64_t calls;
    atomic_uint_least64_t would_offload;
    atomic_uint_least64_t bytes;
    atomic_uint_least64_t live_bytes;
    atomic_uint_least64_t time;
    atomic_uint_least64_t waiting;
    atomic_uint_least64_t saved;
} row_t;

typedef struct {
    double seconds;
    double waiting;
    double saved;
    uint64_t untimed_calls;
    bool helps;
    char collectives[sizeof WN_SUM_NAMES];
    char text[320];
} verdict_t;

static row_t rows[WN_SUM_KINDS][WN_SIZE_CLASSES];

void wn_forecast_add(const wn_observation_t *observation)
{
    row_t *row = &rows[observation->kind][wn_size_class_of(observation->bytes)];

    wn_count(&row->calls, 1);
    wn_count(&row->would_offload, observation->would_offload);
    wn_count(&row->bytes, observation->bytes);
    wn_count(&row->live_bytes, observation->live_bytes);
    wn_count(&row->time, observation->time);
    wn_count(&row->waiting, observation->waiting);
    wn_count(&row->saved, observation->saved);
}

static void verdict_add_kind(verdict_t *verdict, wn_sum_kind_t kind, double run_seconds)
{
    size_t length = strlen(verdict->collectives);
    double saved = 0;

    for (const row_t *row = rows[kind]; row < rows[kind] + WN_SIZE_CLASSES; row++) {
        verdict->seconds += wn_seconds(row->time);
        verdict->waiting += wn_seconds(row->waiting);
        verdict->untimed_calls += kind == WN_SUM_IALLREDUCE ? row->would_offload : 0;
        saved += wn_seconds(row->saved);
    }
    if (kind == WN_SUM_ALLREDUCE || saved >= WORTH_LISTING * run_seconds) {
        verdict->saved += saved;
        snprintf(verdict->collectives + length, sizeof verdict->collectives - length, "%s%s",
                 length > 0 ? "," : "", wn_sum_kind_name(kind));
    }
}

static int verdict_explain(verdict_t *verdict, double run_seconds)
{
    double percent = 100 * verdict->seconds / run_seconds;
    bool is_default = strcmp(verdict->collectives, wn_sum_kind_name(WN_SUM_ALLREDUCE)) == 0;

    if (verdict->helps) {
        return snprintf(verdict->text, sizeof verdict->text,
                        "Sums took %.3g s of %.3g. With %s%s, expect about %.3g s.",
                        verdict->seconds, run_seconds,
                        is_default ? "Winnow" : "WINNOW_COLLECTIVES=",
                        is_default ? "" : verdict->collectives, run_seconds - verdict->saved);
    }
    return snprintf(verdict->text, sizeof verdict->text,
                    "Winnow will not help%s: sums are %.0f%% of the run%s.",
                    verdict->untimed_calls > 0 ? " the blocking sums" : "", percent,
                    percent < 200 * WORTH_SAVING ? ""
                    : 2 * verdict->waiting > verdict->seconds
                        ? ", but most of that is waiting for late ranks"
                        : ", but little of that can be saved");
}

static verdict_t verdict_reach(double run_seconds)
{
    verdict_t verdict = {0};

    for (wn_sum_kind_t kind = 0; kind < WN_SUM_KINDS; kind++) {
        verdict_add_kind(&verdict, kind, run_seconds);
    }
    verdict.saved = WN_MIN(verdict.saved, run_seconds);
    verdict.helps = verdict.saved >= WORTH_SAVING * run_seconds;

    int length = verdict_explain(&verdict, run_seconds);
    if (verdict.untimed_calls > 0) {
        snprintf(verdict.text + length, sizeof verdict.text - length,
                 " The waits for %" PRIu64
                 " large MPI_Iallreduce calls cannot be seen: try them with "
                 "'winnow compare --set COLLECTIVES=all'.",
                 verdict.untimed_calls);
    }
    return verdict;
}

void wn_forecast_print(FILE *stream, double run_seconds)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

    fprintf(
        stream,
        "winnow:   collective       up to      calls   density   seconds   waiting     saved\n");
    for (int i = 0; i < WN_SUM_KINDS * WN_SIZE_CLASSES; i++) {
        int class = i % WN_SIZE_CLASSES;
        const row_t *row = &rows[i / WN_SIZE_CLASSES][class];

        if (row->calls > 0) {
            fprintf(stream, "winnow:   %-14s %3d %-3s %10" PRIu64 " %8.2f%% %9.3f %9.3f %9.3f\n",
                    wn_sum_kind_name(i / WN_SIZE_CLASSES), 1 << class % 10, units[class / 10],
                    (uint64_t)row->calls, 100 * wn_ratio(row->live_bytes, row->bytes),
                    wn_seconds(row->time), wn_seconds(row->waiting), wn_seconds(row->saved));
        }
    }
    fprintf(stream, "winnow: %s\n", verdict_reach(run_seconds).text);
}

json_t *wn_forecast_to_json(double run_seconds)
{
    verdict_t verdict = verdict_reach(run_seconds);
    json_t *list = wn_json.json_pack("[]");

    for (int i = 0; i < WN_SUM_KINDS * WN_SIZE_CLASSES; i++) {
        int class = i % WN_SIZE_CLASSES;
        const row_t *row = &rows[i / WN_SIZE_CLASSES][class];

        if (row->calls > 0) {
            list = wn_json_append(
                list, wn_json.json_pack(
                          "{ss so so so sf sf sf sf}", "collective",
                          wn_sum_kind_name(i / WN_SIZE_CLASSES), "up_to_bytes",
                          wn_json_count(UINT64_C(1) << class), "calls", wn_json_count(row->calls),
                          "calls_would_offload", wn_json_count(row->would_offload), "density",
                          wn_ratio(row->live_bytes, row->bytes), "seconds", wn_seconds(row->time),
                          "seconds_waiting", wn_seconds(row->waiting), "seconds_saved",
                          wn_seconds(row->saved)));
        }
    }
    return wn_json.json_pack("{ss sb ss sf sf sf so}", "verdict", verdict.text, "helps",
                             verdict.helps, "collectives", verdict.collectives, "seconds",
                             verdict.seconds, "seconds_waiting", verdict.waiting, "seconds_saved",
                             verdict.saved, "sums", list);
}
