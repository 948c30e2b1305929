#include "base/trace.h"

#include "base/json.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

int wn_trace_file = -1;

static int trace_rank;
static uint64_t epoch; /* added to wn_now(), gives the time of day, which all ranks share */

static bool expand(const char *pattern, int rank, char *path, size_t size)
{
    size_t used = 0;

    for (const char *mark; used < size && (mark = strstr(pattern, "%r")); pattern = mark + 2) {
        used += snprintf(path + used, size - used, "%.*s%d", (int)(mark - pattern), pattern, rank);
    }
    if (used < size) {
        used += snprintf(path + used, size - used, "%s", pattern);
    }
    errno = ENAMETOOLONG;
    return used < size;
}

/* Uses one system call, so that threads' events do not mix, and no stdio buffer, which a forked
 * child would write a second time. @text is NULL if it could not be made. */
static void trace_write(const char *separator, const char *text)
{
    static atomic_flag has_failed = ATOMIC_FLAG_INIT;

    if (text != NULL) {
        struct iovec parts[] = {{(void *)separator, strlen(separator)},
                                {(void *)text, strlen(text)}};

        errno = ENOSPC; /* a short write sets no errno */
        if (writev(wn_trace_file, parts, 2) == (ssize_t)(parts[0].iov_len + parts[1].iov_len)) {
            return;
        }
    }
    if (!atomic_flag_test_and_set(&has_failed)) {
        wn_warn("the WINNOW_TRACE file is incomplete: %s", strerror(errno));
    }
}

static void trace_write_event(const char *separator, json_t *event)
{
    char *text = wn_json_text(event, WN_JSON_ONE_LINE);

    trace_write(separator, text);
    free(text);
}

wn_status_t wn_trace_open(const char *pattern, int rank)
{
    char path[PATH_MAX];
    char label[32];
    struct timespec day;
    wn_cause_t cause;

    if (rank != 0 && strstr(pattern, "%r") == NULL) {
        return WN_OK;
    }
    if (!wn_json_load(&cause)) {
        wn_error("WINNOW_TRACE=%s cannot be written: %s", pattern, cause.text);
        return WN_ERR_IO;
    }
    if (expand(pattern, rank, path, sizeof path)) {
        wn_trace_file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    }
    if (wn_trace_file < 0) {
        wn_error("WINNOW_TRACE=%s cannot be written: %s", pattern, strerror(errno));
        return WN_ERR_IO;
    }

    clock_gettime(CLOCK_REALTIME, &day);
    epoch = (uint64_t)day.tv_sec * WN_SECOND + (uint64_t)day.tv_nsec - wn_now();
    trace_rank = rank;
    snprintf(label, sizeof label, "rank %d", rank);
    trace_write_event("[", wn_json.json_pack("{ss ss si s{ss}}", "ph", "M", "name", "process_name",
                                             "pid", rank, "args", "name", label));
    return WN_OK;
}

void wn_trace_close(void)
{
    if (wn_trace_file >= 0) {
        trace_write("]", "\n");
        close(wn_trace_file);
        wn_trace_file = -1;
    }
}

void wn_trace(const char *name, uint64_t start, uint64_t end, const char *details, ...)
{
    uint64_t from = (start + epoch) / WN_MICROSECOND;
    uint64_t to = (end + epoch) / WN_MICROSECOND;
    va_list arguments;

    if (!wn_trace_is_on()) {
        return;
    }
    va_start(arguments, details);
    json_t *object = wn_json.json_vpack_ex(NULL, 0, details, arguments);
    va_end(arguments);
    trace_write_event(",\n",
                      wn_json.json_pack("{ss ss si si sI sI so}", "ph", "X", "name", name, "pid",
                                        trace_rank, "tid", (int)gettid(), "ts", (json_int_t)from,
                                        "dur", (json_int_t)(to - from), "args", object));
}
