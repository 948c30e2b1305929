#include "tools/winnow/status/format.h"

#include "base/json.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char text[32];
} cell_t;

/* The fields of a wn_usage_t. */
typedef struct {
    const char *name;
    const char *help;
    size_t offset;
    bool is_time;
} measure_t;

static const measure_t measures[] = {
    {"calls", "Calls begun", offsetof(wn_usage_t, calls), false},
    {"reduced_bytes", "The sizes of the calls' buffers", offsetof(wn_usage_t, reduced), false},
    {"received_bytes", "Bytes received", offsetof(wn_usage_t, received), false},
    {"sent_bytes", "Bytes sent", offsetof(wn_usage_t, sent), false},
    {"waited_seconds", "Time that calls waited for a turn", offsetof(wn_usage_t, waited), true},
};

static uint64_t measure_read(const measure_t *measure, const wn_usage_t *usage)
{
    uint64_t value;

    memcpy(&value, (const char *)usage + measure->offset, sizeof value);
    return value;
}

static cell_t size_cell(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    int unit = 0;
    cell_t cell;

    for (; value >= WN_KIB; unit++) {
        value /= WN_KIB;
    }
    snprintf(cell.text, sizeof cell.text, "%.*f %s", unit > 0, value, units[unit]);
    return cell;
}

static void table_jobs(const wn_daemon_stats_t *stats)
{
    int width = (int)strlen("job");

    for (unsigned i = 0; i < stats->job_count; i++) {
        width = WN_MAX(width, (int)strlen(stats->jobs[i].name));
    }
    printf("\nlane  %-*s  state    ranks %10s %8s %10s %10s %10s %9s  from\n", width, "job",
           "memory", "calls", "reduced", "received", "sent", "waited");
    for (unsigned i = 0; i < stats->job_count; i++) {
        const wn_job_stats_t *job = &stats->jobs[i];
        const wn_usage_t *usage = &job->usage;

        printf("%4" PRIu64 "  %-*s  %-8s %5u %10s %8" PRIu64 " %10s %10s %10s %7.1f s  %s\n",
               job->lane, width, job->name, wn_lane_activity_names[job->activity], job->ranks,
               size_cell(job->memory).text, usage->calls, size_cell(usage->reduced).text,
               size_cell(usage->received).text, size_cell(usage->sent).text,
               wn_seconds(usage->waited), job->peer);
    }
}

void wn_stats_print_table(const wn_daemon_stats_t *stats)
{
    const wn_usage_t *total = &stats->total;

    printf("version   %s, up for %.0f s\n", stats->version, wn_seconds(stats->uptime));
    printf("policy    %s\n", wn_policy_names[stats->policy]);
    printf("threads   %u\n", stats->threads);
    printf("memory    %s reserved of %s\n", size_cell(stats->memory_reserved).text,
           size_cell(stats->memory_limit).text);
    printf("lanes     %u now, %" PRIu64 " since the start\n", stats->job_count, stats->granted);
    printf("total     %" PRIu64 " calls, %s reduced, %s received, %s sent\n", total->calls,
           size_cell(total->reduced).text, size_cell(total->received).text,
           size_cell(total->sent).text);
    for (int i = 0; i < WN_REFUSED_COUNT; i++) {
        printf("%s%s %" PRIu64, i == 0 ? "refusals  " : ", ", wn_refusal_names[i],
               stats->refusals[i]);
    }
    putchar('\n');
    if (stats->job_count > 0) {
        table_jobs(stats);
    }
}

static json_t *set_usage(json_t *object, const wn_usage_t *usage)
{
    for (const measure_t *measure = measures; measure < measures + WN_COUNT_OF(measures);
         measure++) {
        uint64_t value = measure_read(measure, usage);

        object = wn_json_set(object, measure->name,
                             measure->is_time ? wn_json.json_pack("f", wn_seconds(value))
                                              : wn_json_count(value));
    }
    return object;
}

static json_t *job_to_json(const wn_job_stats_t *job)
{
    json_t *object =
        wn_json.json_pack("{so ss ss ss}", "lane", wn_json_count(job->lane), "name", job->name,
                          "peer", job->peer, "state", wn_lane_activity_names[job->activity]);

    object = wn_json_set(object, "thread", wn_json_count(job->thread));
    object = wn_json_set(object, "ranks", wn_json_count(job->ranks));
    object = wn_json_set(object, "memory_bytes", wn_json_count(job->memory));
    object = wn_json_set(object, "work_bytes", wn_json_count(job->work));
    object = wn_json_set(object, "age_seconds", wn_json.json_pack("f", wn_seconds(job->age)));
    return set_usage(object, &job->usage);
}

bool wn_stats_print_json(const wn_daemon_stats_t *stats)
{
    json_t *memory = wn_json.json_pack("{so so}", "limit_bytes", wn_json_count(stats->memory_limit),
                                       "reserved_bytes", wn_json_count(stats->memory_reserved));
    json_t *totals = wn_json.json_pack("{so}", "lanes", wn_json_count(stats->granted));
    json_t *refusals = wn_json.json_pack("{}");
    json_t *jobs = wn_json.json_pack("[]");

    for (int i = 0; i < WN_REFUSED_COUNT; i++) {
        refusals = wn_json_set(refusals, wn_refusal_names[i], wn_json_count(stats->refusals[i]));
    }
    for (unsigned i = 0; i < stats->job_count; i++) {
        jobs = wn_json_append(jobs, job_to_json(&stats->jobs[i]));
    }

    json_t *root = wn_json.json_pack("{ss ss}", "version", stats->version, "policy",
                                     wn_policy_names[stats->policy]);
    root = wn_json_set(root, "threads", wn_json_count(stats->threads));
    root = wn_json_set(root, "connections", wn_json_count(stats->connections));
    root = wn_json_set(root, "uptime_seconds", wn_json.json_pack("f", wn_seconds(stats->uptime)));
    root = wn_json_set(root, "memory", memory);
    root = wn_json_set(root, "totals", set_usage(totals, &stats->total));
    root = wn_json_set(root, "refusals", refusals);
    root = wn_json_set(root, "jobs", jobs);
    return wn_json_write(root, WN_JSON_INDENTED, stdout);
}

#define METRIC "winnow_aggd_"

static void print_measure(const measure_t *measure, const wn_usage_t *usage)
{
    uint64_t value = measure_read(measure, usage);

    if (measure->is_time) {
        printf("%.6f", wn_seconds(value));
    } else {
        printf("%" PRIu64, value);
    }
}

/* The frame decoder lets only printable ASCII through, so nothing else needs an escape. */
static void print_quoted(const char *before, const char *text)
{
    printf("%s\"", before);
    for (; *text != '\0'; text++) {
        printf(*text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
    }
    putchar('"');
}

static void metric_declare(const char *name, const char *help)
{
    const char *type = strstr(name, "_total") != NULL ? "counter" : "gauge";

    printf("# HELP " METRIC "%s %s.\n# TYPE " METRIC "%s %s\n", name, help, name, type);
}

static void metric_print(const char *name, const char *help, uint64_t value)
{
    metric_declare(name, help);
    printf(METRIC "%s %" PRIu64 "\n", name, value);
}

/* Leaves the braces open, for more labels. */
static void metric_label(const char *name, const wn_job_stats_t *job)
{
    /* Prometheus itself sets a label called "job". */
    printf(METRIC "%s{lane=\"%" PRIu64 "\"", name, job->lane);
    print_quoted(",name=", job->name);
}

static void metrics_of_measure(const wn_daemon_stats_t *stats, const measure_t *measure)
{
    char name[64];

    snprintf(name, sizeof name, "%s_total", measure->name);
    metric_declare(name, measure->help);
    printf(METRIC "%s ", name);
    print_measure(measure, &stats->total);
    putchar('\n');
    snprintf(name, sizeof name, "lane_%s_total", measure->name);
    metric_declare(name, measure->help);
    for (unsigned i = 0; i < stats->job_count; i++) {
        metric_label(name, &stats->jobs[i]);
        printf("} ");
        print_measure(measure, &stats->jobs[i].usage);
        putchar('\n');
    }
}

static void metrics_of_lanes(const wn_daemon_stats_t *stats)
{
    metric_declare("lane_state", "What a lane is doing");
    for (unsigned i = 0; i < stats->job_count; i++) {
        metric_label("lane_state", &stats->jobs[i]);
        printf(",state=\"%s\"} 1\n", wn_lane_activity_names[stats->jobs[i].activity]);
    }
    metric_declare("lane_ranks", "The ranks that use a lane");
    for (unsigned i = 0; i < stats->job_count; i++) {
        metric_label("lane_ranks", &stats->jobs[i]);
        printf("} %u\n", stats->jobs[i].ranks);
    }
    metric_declare("lane_memory_bytes", "What a lane has reserved");
    for (unsigned i = 0; i < stats->job_count; i++) {
        metric_label("lane_memory_bytes", &stats->jobs[i]);
        printf("} %" PRIu64 "\n", stats->jobs[i].memory);
    }
}

void wn_stats_print_prometheus(const wn_daemon_stats_t *stats)
{
    metric_declare("info", "The daemon's version and policy");
    print_quoted(METRIC "info{version=", stats->version);
    printf(",policy=\"%s\"} 1\n", wn_policy_names[stats->policy]);
    metric_print("uptime_seconds", "Time since the start", stats->uptime / WN_SECOND);
    metric_print("threads", "Threads that add", stats->threads);
    metric_print("connections", "Control connections", stats->connections);
    metric_print("memory_limit_bytes", "What lanes may reserve", stats->memory_limit);
    metric_print("memory_reserved_bytes", "What lanes have reserved", stats->memory_reserved);
    metric_print("lanes", "Lanes now", stats->job_count);
    metric_print("lanes_granted_total", "Lanes since the start", stats->granted);
    metric_declare("refusals_total", "Connections and jobs refused");
    for (int i = 0; i < WN_REFUSED_COUNT; i++) {
        printf(METRIC "refusals_total{cause=\"%s\"} %" PRIu64 "\n", wn_refusal_names[i],
               stats->refusals[i]);
    }
    for (size_t i = 0; i < WN_COUNT_OF(measures); i++) {
        metrics_of_measure(stats, &measures[i]);
    }
    metrics_of_lanes(stats);
}
