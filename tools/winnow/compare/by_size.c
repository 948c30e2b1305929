#include "tools/winnow/compare/by_size.h"

#include "base/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const check_names[] = {
    [WN_OSU_UNCHECKED] = "",
    [WN_OSU_PASS] = "Pass",
    [WN_OSU_FAIL] = "Fail",
};

static void print_heading(const wn_osu_row_t *row)
{
    if (row->datatype[0] != '\0') {
        printf("# Datatype: %s\n", row->datatype);
    }
    printf("%-12s%14s%14s%10s%s\n", "# Size", "MPI (us)", "Winnow (us)", "Speed-up",
           row->check != WN_OSU_UNCHECKED ? "  Validation" : "");
}

static void print_row(const wn_osu_row_t *plain, const wn_osu_row_t *winnow)
{
    printf("%-12zu%14.2f%14.2f", plain->bytes, plain->microseconds, winnow->microseconds);
    if (winnow->microseconds > 0) {
        printf("%10.2f", plain->microseconds / winnow->microseconds);
    } else {
        printf("%10s", "-");
    }
    if (winnow->check != WN_OSU_UNCHECKED) {
        printf("%12s", check_names[winnow->check]);
    }
    printf("\n");
}

static bool print_table(const wn_osu_table_t *plain, const wn_osu_table_t *winnow)
{
    for (size_t i = 0; i < plain->count; i++) {
        const wn_osu_row_t *row = &plain->rows[i];
        const wn_osu_row_t *twin = wn_osu_table_find(winnow, row);

        if (twin == NULL) {
            wn_error("the run with Winnow has no row for %zu bytes %s", row->bytes, row->datatype);
            return false;
        }
        if (i == 0 || strcmp(row->datatype, row[-1].datatype) != 0) {
            print_heading(row);
        }
        print_row(row, twin);
    }
    printf(
        "# OSU's buffers are dense, so this is Winnow's floor: winnow-bench shows sparse data.\n");
    return true;
}

static bool is_valid(const wn_osu_table_t *table, wn_side_t side)
{
    for (const wn_osu_row_t *row = table->rows; row < table->rows + table->count; row++) {
        if (row->check == WN_OSU_FAIL) {
            wn_error("OSU's validation failed %s, at %zu bytes %s", wn_side_title(side), row->bytes,
                     row->datatype);
            return false;
        }
    }
    return true;
}

int wn_by_size_compare(const wn_compared_job_t *job, const wn_osu_table_t *plain)
{
    wn_strvec_t lines = {0};
    wn_run_report_t report;
    wn_osu_table_t winnow;
    double seconds;

    if (!is_valid(plain, WN_SIDE_PLAIN)) {
        return EXIT_FAILURE;
    }

    int status = wn_compared_job_run(job, WN_SIDE_WINNOW, &lines, &seconds);
    wn_osu_table_init(&winnow, &lines);
    if (!is_valid(&winnow, WN_SIDE_WINNOW) ||
        (status == EXIT_SUCCESS &&
         !(print_table(plain, &winnow) && wn_compared_job_read(job, &report)))) {
        status = EXIT_FAILURE;
    } else if (status == EXIT_SUCCESS) {
        wn_run_report_print(&report);
    }
    wn_osu_table_cleanup(&winnow);
    wn_strvec_cleanup(&lines);
    return status;
}
