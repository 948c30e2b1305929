#include "tools/winnow/compare/timing.h"

#include "base/median.h"

#include <stdio.h>

typedef struct {
    wn_side_t side;
    double *wall;
    double *sums;
    wn_run_report_t report; /* of the latest run */
} series_t;

static int series_run(series_t *series, const wn_compared_job_t *job, unsigned run)
{
    wn_strvec_t lines = {0};
    int status = wn_compared_job_run(job, series->side, &lines, &series->wall[run]);

    if (status == EXIT_SUCCESS && !wn_compared_job_read(job, &series->report)) {
        status = EXIT_FAILURE;
    }
    series->sums[run] = series->report.seconds_in_sums;
    wn_strvec_cleanup(&lines);
    return status;
}

static double mean(const double *values, unsigned count)
{
    double sum = 0;

    for (unsigned i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum / count;
}

static double variance_of_mean(const double *values, unsigned count)
{
    double middle = mean(values, count);
    double sum = 0;

    for (unsigned i = 0; i < count; i++) {
        sum += (values[i] - middle) * (values[i] - middle);
    }
    return sum / (count - 1) / count;
}

/* Welch's test at about 95%. The critical value is a little above Student's for any count. */
static bool is_noise(const double *a, const double *b, unsigned count)
{
    double critical = 2 + 2.4 / (count - 1);
    double difference = mean(a, count) - mean(b, count);

    return difference * difference <=
           critical * critical * (variance_of_mean(a, count) + variance_of_mean(b, count));
}

static double print_spread(double *values, unsigned count)
{
    double median = wn_median(values, count);
    char *text = wn_text_format("%.3f (%.3f to %.3f)", median, values[0], values[count - 1]);

    printf("%-30s", text);
    free(text);
    return median;
}

static void print_row(const char *title, double *without, double *with, unsigned runs)
{
    printf("%-16s", title);

    double before = print_spread(without, runs);
    double after = print_spread(with, runs);
    if (is_noise(without, with, runs) || before <= 0 || after <= 0) {
        printf("the difference is noise\n");
    } else {
        printf("%.2fx %s\n", WN_MAX(before, after) / WN_MIN(before, after),
               after < before ? "faster" : "slower");
    }
}

int wn_timing_compare(const wn_compared_job_t *job, unsigned runs)
{
    double *values = wn_check_alloc(calloc(runs, 4 * sizeof *values));
    series_t series[] = {
        {WN_SIDE_DISABLED, values, values + runs, {0}},
        {WN_SIDE_WINNOW, values + 2 * (size_t)runs, values + 3 * (size_t)runs, {0}}};
    int status = EXIT_SUCCESS;

    for (unsigned i = 0; i < 2 * runs && status == EXIT_SUCCESS; i++) {
        status = series_run(&series[i % 2], job, i / 2);
    }
    if (status == EXIT_SUCCESS) {
        printf("# Seconds: the median of %u runs, and their range. Sums are timed on rank 0.\n",
               runs);
        printf("%-16s%-30s%s\n", "", "Without Winnow", "With Winnow");
        print_row("Wall time", series[0].wall, series[1].wall, runs);
        print_row("Time in sums", series[0].sums, series[1].sums, runs);
        wn_run_report_print(&series[1].report);
    }
    free(values);
    return status;
}
