#include "pmpi/report.h"

#include "base/counters.h"
#include "base/log.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *key;
    const char *text;
} reasons[WN_PASSED_COUNT] = {
    [WN_PASSED_DISABLED] = {"disabled", "WINNOW_DISABLE is set"},
    [WN_PASSED_OP] = {"op", "not MPI_SUM"},
    [WN_PASSED_DATATYPE] = {"datatype", "a datatype that Winnow does not add"},
    [WN_PASSED_COMMUNICATOR] = {"communicator", "an intercommunicator, or a single rank"},
    [WN_PASSED_ARGUMENTS] = {"arguments", "invalid arguments"},
    [WN_PASSED_SMALL] = {"small", "under WINNOW_MIN_BYTES"},
    [WN_PASSED_FALLBACK] = {"fallback", "set-up failed"},
};

static double ratio(wn_counter_t part, wn_counter_t whole)
{
    uint64_t divisor = wn_counter_read(whole);

    return divisor > 0 ? (double)wn_counter_read(part) / (double)divisor : 0;
}

static double in_units(wn_counter_t counter, uint64_t unit)
{
    return (double)wn_counter_read(counter) / (double)unit;
}

static void print_text(FILE *stream, int ranks)
{
    fprintf(stream, "winnow: rank 0 of %d: %" PRIu64 " calls offloaded, %" PRIu64 " passed on\n",
            ranks, wn_counter_read(WN_CALLS_OFFLOADED), wn_counters_calls_passed());
    for (wn_counter_t reason = 0; reason < WN_PASSED_COUNT; reason++) {
        if (wn_counter_read(reason) > 0) {
            fprintf(stream, "winnow:   passed on %" PRIu64 ": %s\n", wn_counter_read(reason),
                    reasons[reason].text);
        }
    }
    if (wn_counter_read(WN_CALLS_OFFLOADED) == 0) {
        return;
    }
    fprintf(stream, "winnow:   summed %.2f MiB at a density of %.2f%% in %.3f s\n",
            in_units(WN_BYTES_REDUCED, WN_MIB), 100 * ratio(WN_BYTES_LIVE, WN_BYTES_REDUCED),
            in_units(WN_NANOSECONDS, WN_SECOND));
    fprintf(stream, "winnow:   sent %.2f MiB, %.1f%% of a dense ring's %.2f MiB\n",
            in_units(WN_BYTES_SENT, WN_MIB), 100 * ratio(WN_BYTES_SENT, WN_BYTES_DENSE_RING),
            in_units(WN_BYTES_DENSE_RING, WN_MIB));
}

static void print_integer(FILE *stream, const char *key, uint64_t value)
{
    fprintf(stream, "  \"%s\": %" PRIu64 ",\n", key, value);
}

static void print_json(FILE *stream, int ranks)
{
    fprintf(stream, "{\n  \"version\": \"%s\",\n", PACKAGE_VERSION);
    print_integer(stream, "ranks", ranks);
    print_integer(stream, "calls_offloaded", wn_counter_read(WN_CALLS_OFFLOADED));
    print_integer(stream, "calls_passed", wn_counters_calls_passed());
    fprintf(stream, "  \"passed_by_reason\": {");
    for (wn_counter_t reason = 0; reason < WN_PASSED_COUNT; reason++) {
        fprintf(stream, "%s\"%s\": %" PRIu64, reason > 0 ? ", " : "", reasons[reason].key,
                wn_counter_read(reason));
    }
    fprintf(stream, "},\n");
    print_integer(stream, "bytes_reduced", wn_counter_read(WN_BYTES_REDUCED));
    print_integer(stream, "bytes_scanned_by_workers", wn_counter_read(WN_BYTES_HELPED));
    print_integer(stream, "bytes_sent", wn_counter_read(WN_BYTES_SENT));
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

static bool write_json(const char *path, int ranks)
{
    FILE *stream = fopen(path, "we");

    if (stream == NULL) {
        return false;
    }
    print_json(stream, ranks);
    return fclose(stream) == 0;
}

void wn_report_write(const wn_output_t *output, int ranks)
{
    /* The program's locale might write a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t own = uselocale(plain);

    if (output->path[0] == '\0') {
        print_text(stderr, ranks);
    } else if (!write_json(output->path, ranks)) {
        wn_error("WINNOW_REPORT=%s cannot be written: %s", output->path, strerror(errno));
        print_text(stderr, ranks);
    }
    uselocale(own);
    if (plain != (locale_t)0) {
        freelocale(plain);
    }
}
