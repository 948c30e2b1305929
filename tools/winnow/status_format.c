#include "tools/winnow/status_format.h"

#include "base/util.h"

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

static void print_measure(const measure_t *measure, const wn_usage_t *usage)
{
    uint64_t value;

    memcpy(&value, (const char *)usage + measure->offset, sizeof value);
    if (measure->is_time) {
        printf("%.6f", wn_seconds(value));
    } else {
        printf("%" PRIu64, value);
    }
}

/* The decoder lets only printable ASCII through, which JSON and Prometheus quote alike. */
static void print_quoted(const char *before, const char *text)
{
    printf("%s\"", before);
    for (; *text != '\0'; text++) {
        printf(*text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
    }
    putchar('"');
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

static void table_jobs(const wn_census_t *census)
{
    int width = (int)strlen("job");

    for (unsigned i = 0; i < census->job_count; i++) {
        width = WN_MAX(width, (int)strlen(census->jobs[i].name));
    }
    printf("\nlane  %-*s  state    ranks %10s %8s %10s %10s %10s %9s  from\n", width, "job",
           "memory", "calls", "reduced", "received", "sent", "waited");
    for (unsigned i = 0; i < census->job_count; i++) {
        const wn_census_job_t *job = &census->jobs[i];
        const wn_usage_t *usage = &job->usage;

        printf("%4" PRIu64 "  %-*s  %-8s %5u %10s %8" PRIu64 " %10s %10s %10s %7.1f s  %s\n",
               job->lane, width, job->name, wn_lane_activity_names[job->activity], job->ranks,
               size_cell(job->memory).text, usage->calls, size_cell(usage->reduced).text,
               size_cell(usage->received).text, size_cell(usage->sent).text,
               wn_seconds(usage->waited), job->peer);
    }
}

void wn_census_print_table(const wn_census_t *census)
{
    const wn_usage_t *total = &census->total;

    printf("version   %s, up for %.0f s\n", census->version, wn_seconds(census->uptime));
    printf("policy    %s\n", wn_policy_names[census->policy]);
    printf("threads   %u\n", census->threads);
    printf("memory    %s reserved of %s\n", size_cell(census->memory_reserved).text,
           size_cell(census->memory_limit).text);
    printf("lanes     %u now, %" PRIu64 " since the start\n", census->job_count, census->granted);
    printf("total     %" PRIu64 " calls, %s reduced, %s received, %s sent\n", total->calls,
           size_cell(total->reduced).text, size_cell(total->received).text,
           size_cell(total->sent).text);
    for (int i = 0; i < WN_REFUSED_COUNT; i++) {
        printf("%s%s %" PRIu64, i == 0 ? "refusals  " : ", ", wn_refusal_names[i],
               census->refusals[i]);
    }
    putchar('\n');
    if (census->job_count > 0) {
        table_jobs(census);
    }
}

static void json_usage(const wn_usage_t *usage)
{
    for (size_t i = 0; i < WN_COUNT_OF(measures); i++) {
        printf(", \"%s\": ", measures[i].name);
        print_measure(&measures[i], usage);
    }
    putchar('}');
}

static void json_job(const wn_census_job_t *job)
{
    printf("\n    {\"lane\": %" PRIu64, job->lane);
    print_quoted(", \"name\": ", job->name);
    print_quoted(", \"peer\": ", job->peer);
    print_quoted(", \"state\": ", wn_lane_activity_names[job->activity]);
    printf(", \"thread\": %u, \"ranks\": %u, \"memory_bytes\": %" PRIu64
           ", \"work_bytes\": %" PRIu64 ", \"age_seconds\": %.3f",
           job->thread, job->ranks, job->memory, job->work, wn_seconds(job->age));
    json_usage(&job->usage);
}

void wn_census_print_json(const wn_census_t *census)
{
    print_quoted("{\n  \"version\": ", census->version);
    print_quoted(",\n  \"policy\": ", wn_policy_names[census->policy]);
    printf(",\n  \"threads\": %u,\n  \"connections\": %u,\n  \"uptime_seconds\": %.3f,\n",
           census->threads, census->connections, wn_seconds(census->uptime));
    printf("  \"memory\": {\"limit_bytes\": %" PRIu64 ", \"reserved_bytes\": %" PRIu64 "},\n",
           census->memory_limit, census->memory_reserved);
    printf("  \"totals\": {\"lanes\": %" PRIu64, census->granted);
    json_usage(&census->total);
    for (int i = 0; i < WN_REFUSED_COUNT; i++) {
        printf("%s\"%s\": %" PRIu64, i == 0 ? ",\n  \"refusals\": {" : ", ", wn_refusal_names[i],
               census->refusals[i]);
    }
    printf("},\n  \"jobs\": [");
    for (unsigned i = 0; i < census->job_count; i++) {
        fputs(i > 0 ? "," : "", stdout);
        json_job(&census->jobs[i]);
    }
    printf("%s]\n}\n", census->job_count > 0 ? "\n  " : "");
}

#define METRIC "winnow_aggd_"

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
static void metric_label(const char *name, const wn_census_job_t *job)
{
    /* Prometheus itself sets a label called "job". */
    printf(METRIC "%s{lane=\"%" PRIu64 "\"", name, job->lane);
    print_quoted(",name=", job->name);
}

static void metrics_of_measure(const wn_census_t *census, const measure_t *measure)
{
    char name[64];

    snprintf(name, sizeof name, "%s_total", measure->name);
    metric_declare(name, measure->help);
    printf(METRIC "%s ", name);
    print_measure(measure, &census->total);
    putchar('\n');
    snprintf(name, sizeof name, "lane_%s_total", measure->name);
    metric_declare(name, measure->help);
    for (unsigned i = 0; i < census->job_count; i++) {
        metric_label(name, &census->jobs[i]);
        printf("} ");
        print_measure(measure, &census->jobs[i].usage);
        putchar('\n');
    }
}

static void metrics_of_lanes(const wn_census_t *census)
{
    metric_declare("lane_state", "What a lane is doing");
    for (unsigned i = 0; i < census->job_count; i++) {
        metric_label("lane_state", &census->jobs[i]);
        printf(",state=\"%s\"} 1\n", wn_lane_activity_names[census->jobs[i].activity]);
    }
    metric_declare("lane_ranks", "The ranks that use a lane");
    for (unsigned i = 0; i < census->job_count; i++) {
        metric_label("lane_ranks", &census->jobs[i]);
        printf("} %u\n", census->jobs[i].ranks);
    }
    metric_declare("lane_memory_bytes", "What a lane has reserved");
    for (unsigned i = 0; i < census->job_count; i++) {
        metric_label("lane_memory_bytes", &census->jobs[i]);
        printf("} %" PRIu64 "\n", census->jobs[i].memory);
    }
}

void wn_census_print_prometheus(const wn_census_t *census)
{
    metric_declare("info", "The daemon's version and policy");
    print_quoted(METRIC "info{version=", census->version);
    printf(",policy=\"%s\"} 1\n", wn_policy_names[census->policy]);
    metric_print("uptime_seconds", "Time since the start", census->uptime / WN_SECOND);
    metric_print("threads", "Threads that add", census->threads);
    metric_print("connections", "Control connections", census->connections);
    metric_print("memory_limit_bytes", "What lanes may reserve", census->memory_limit);
    metric_print("memory_reserved_bytes", "What lanes have reserved", census->memory_reserved);
    metric_print("lanes", "Lanes now", census->job_count);
    metric_print("lanes_granted_total", "Lanes since the start", census->granted);
    metric_declare("refusals_total", "Connections and jobs refused");
    for (int i = 0; i < WN_REFUSED_COUNT; i++) {
        printf(METRIC "refusals_total{cause=\"%s\"} %" PRIu64 "\n", wn_refusal_names[i],
               census->refusals[i]);
    }
    for (size_t i = 0; i < WN_COUNT_OF(measures); i++) {
        metrics_of_measure(census, &measures[i]);
    }
    metrics_of_lanes(census);
}
