/* Winnow's settings. One table in settings.c gives their names, defaults, syntax and help. */
#ifndef WN_BASE_SETTINGS_H
#define WN_BASE_SETTINGS_H

#include "base/status.h"
#include "base/value.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define WN_SIZE_AUTO SIZE_MAX

typedef enum { WN_FALLBACK_WARN, WN_FALLBACK_SILENT, WN_FALLBACK_ERROR } wn_fallback_t;

/* Where some output goes: nowhere, to standard error, or to a file. */
typedef struct {
    bool enabled;
    char path[PATH_MAX]; /* empty for standard error */
} wn_output_t;

typedef struct {
    bool disable;
    bool help;
    int log;      /* a wn_log_level_t */
    int fallback; /* a wn_fallback_t */
    size_t min_bytes;
    char kernels[16];
    unsigned threads;
    wn_cores_t cores; /* none: the rank's own */
    wn_output_t report;
} wn_settings_t;

/* Fills @settings from the defaults and from @environment, a list like environ. An empty value
 * means the default. Logs an error for each bad value, and then gives WN_ERR_INVALID. */
wn_status_t wn_settings_read(wn_settings_t *settings, char *const *environment);

/* Warns of each WINNOW_ name in @environment that is no setting, and gives their number. */
unsigned wn_settings_warn_unknown(char *const *environment);

void wn_settings_print_help(FILE *stream);

/* Prints a line for each setting: its name, its value under @environment, and the value's source.
 */
void wn_settings_print_values(FILE *stream, char *const *environment);

#endif
