/* Messages for the user, a line each, on standard error. */
#ifndef WN_BASE_LOG_H
#define WN_BASE_LOG_H

#include "base/status.h"
#include "base/util.h"

#include <stdbool.h>

typedef enum {
    WN_LOG_NONE = -1,
    WN_LOG_ERROR,
    WN_LOG_WARN,
    WN_LOG_INFO,
    WN_LOG_DEBUG
} wn_log_level_t;

/* Call both before there are threads that log. Lines name the rank once it is set. */
void wn_log_set_level(wn_log_level_t level);
void wn_log_set_rank(int rank);

extern wn_log_level_t wn_log_level;

/* Whether a message of @level would be printed. */
static inline bool wn_log_is_on(wn_log_level_t level)
{
    return level <= wn_log_level;
}

void wn_log(wn_log_level_t level, const char *format, ...) WN_PRINTF(2, 3);

#define wn_error(...) wn_log(WN_LOG_ERROR, __VA_ARGS__)
#define wn_warn(...)  wn_log(WN_LOG_WARN, __VA_ARGS__)
#define wn_info(...)  wn_log(WN_LOG_INFO, __VA_ARGS__)

/* Debug lines lie on fast paths, so their arguments are evaluated only if they are printed. */
#define wn_debug(...) \
    (WN_UNLIKELY(wn_log_is_on(WN_LOG_DEBUG)) ? wn_log(WN_LOG_DEBUG, __VA_ARGS__) : (void)0)

/* The cause of a failure, for a caller that decides whether the user should hear of it. */
typedef struct {
    char text[400];
} wn_cause_t;

void wn_cause_set(wn_cause_t *cause, const char *format, ...) WN_PRINTF(2, 3);

/* Records why, and gives @status. */
#define wn_fail(cause, status, ...) (wn_cause_set(cause, __VA_ARGS__), (status))

/* For a step whose status says it all: records "@what: why" unless that is WN_OK, and gives it. */
static inline wn_status_t wn_explain(wn_cause_t *cause, wn_status_t status, const char *what)
{
    return status == WN_OK ? WN_OK
                           : wn_fail(cause, status, "%s: %s", what, wn_status_string(status));
}

#endif
