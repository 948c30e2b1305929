#include "base/trace.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int wn_trace_file = -1;

static int trace_rank;
static uint64_t epoch; /* from wn_now() to the time of day, on which ranks' files line up */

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

/* One write an event, and no stdio buffer that a forked child would write a second time. */
static void trace_write(const char *text)
{
    static atomic_flag has_failed = ATOMIC_FLAG_INIT;
    size_t length = strlen(text);

    errno = ENOSPC;
    if (write(wn_trace_file, text, length) != (ssize_t)length &&
        !atomic_flag_test_and_set(&has_failed)) {
        wn_warn("the WINNOW_TRACE file is incomplete: %s", strerror(errno));
    }
}

wn_status_t wn_trace_open(const char *pattern, int rank)
{
    char path[PATH_MAX];
    char text[128];
    struct timespec day;

    if (rank != 0 && strstr(pattern, "%r") == NULL) {
        return WN_OK;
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
    snprintf(text, sizeof text,
             "[{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"rank %d\"}}",
             rank, rank);
    trace_write(text);
    return WN_OK;
}

void wn_trace_close(void)
{
    if (wn_trace_file >= 0) {
        trace_write("]\n");
        close(wn_trace_file);
        wn_trace_file = -1;
    }
}

void wn_trace(const char *name, uint64_t start, uint64_t end, const char *details, ...)
{
    uint64_t from = (start + epoch) / WN_MICROSECOND;
    uint64_t to = (end + epoch) / WN_MICROSECOND;
    char members[256];
    char text[512];
    va_list arguments;

    if (!wn_trace_is_on()) {
        return;
    }
    va_start(arguments, details);
    vsnprintf(members, sizeof members, details, arguments);
    va_end(arguments);
    snprintf(text, sizeof text,
             ",\n{\"ph\":\"X\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRIu64
             ",\"dur\":%" PRIu64 ",\"args\":{%s}}",
             name, trace_rank, (int)gettid(), from, to - from, members);
    trace_write(text);
}
