/* A timeline in the JSON trace-event format, which Perfetto opens. Each event is written as it
 * ends, so a job that dies leaves a usable file. Any thread may add events. */
#ifndef WN_BASE_TRACE_H
#define WN_BASE_TRACE_H

#include "base/status.h"
#include "base/util.h"

#include <stdbool.h>

/* Each %r in @pattern becomes @rank. Without one, only rank 0 traces. */
wn_status_t wn_trace_open(const char *pattern, int rank);
void wn_trace_close(void);

extern int wn_trace_file;

static inline bool wn_trace_is_on(void)
{
    return WN_UNLIKELY(wn_trace_file >= 0);
}

/* Adds a slice between two readings of wn_now(). @details and the arguments after it describe a
 * JSON object as for Jansson's json_pack(), or @details is "{}". The compiler cannot check them:
 * s takes a string, i an int, b an int, f a double, and I a 64-bit integer. For example:
 *
 *     wn_trace("set-up", start, wn_now(), "{si sI}", "ranks", ranks, "bytes", bytes); */
void wn_trace(const char *name, uint64_t start, uint64_t end, const char *details, ...);

#endif
