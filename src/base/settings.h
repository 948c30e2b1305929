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

typedef enum { WN_MODE_OFFLOAD, WN_MODE_OBSERVE } wn_mode_t;

typedef enum { WN_GPUDIRECT_AUTO, WN_GPUDIRECT_OFF, WN_GPUDIRECT_ON } wn_gpudirect_t;

/* Where some output goes: nowhere, to standard error, or to a file. */
typedef struct {
    bool enabled;
    char path[PATH_MAX]; /* empty for standard error */
} wn_output_t;

typedef struct {
    bool disable;
    bool help;
    bool horovod_fp16;
    bool cuda_ipc;
    int gpudirect; /* a wn_gpudirect_t */
    int mode;      /* a wn_mode_t */
    int log;       /* a wn_log_level_t */
    int fallback;  /* a wn_fallback_t */
    size_t min_bytes;
    char kernels[16];
    unsigned threads;
    wn_cores_t cores;      /* none: the rank's own */
    unsigned init_timeout; /* seconds */
    wn_endpoints_t aggregators;
    char token_file[PATH_MAX];
    unsigned aggregator_timeout; /* seconds */
    wn_cores_t aggregator_cores; /* for the daemon's threads; none: unpinned */
    char job_name[64];
    size_t job_work; /* bytes; 0 if not known */
    wn_output_t report;
    wn_output_t trace;
} wn_settings_t;

/* Fills @settings from the defaults and from @environment, a list like environ. An empty value
 * means the default. Logs an error for each bad value, and then gives WN_ERR_INVALID. */
wn_status_t wn_settings_read(wn_settings_t *settings, char *const *environment);

/* Warns of each WINNOW_ name in @environment that is no setting, and gives their number. */
unsigned wn_settings_warn_unknown(char *const *environment);

enum { WN_SETTINGS_AGREED_MAX = 30 };

/* A setting that must be the same on all ranks. Equal settings have equal values. */
typedef struct {
    const char *name;
    uint64_t value;
} wn_agreed_t;

/* Fills up to WN_SETTINGS_AGREED_MAX entries, and says how many. */
size_t wn_settings_list_agreed(const wn_settings_t *settings, wn_agreed_t *list);

void wn_settings_print_help(FILE *stream);

/* Prints a line for each setting: its name, its value under @environment, and the value's source.
 */
void wn_settings_print_values(FILE *stream, char *const *environment);

#endif
