#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

wn_log_level_t wn_log_level = WN_LOG_WARN;
static char log_origin[32] = "winnow";

void wn_log_set_level(wn_log_level_t level)
{
    wn_log_level = level;
}

void wn_log_set_rank(int rank)
{
    snprintf(log_origin, sizeof log_origin, "winnow[%d]", rank);
}

void wn_log(wn_log_level_t level, const char *format, ...)
{
    static const char *const names[] = {"error", "warning", "info", "debug"};
    char text[1024];
    va_list arguments;

    if (!wn_log_is_on(level)) {
        return;
    }
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    /* One call makes one write, so that the lines of different ranks do not mix. */
    fprintf(stderr, "%s: %s: %s\n", log_origin, names[level], text);
}

void wn_cause_set(wn_cause_t *cause, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause->text, sizeof cause->text, format, arguments);
    va_end(arguments);
}
