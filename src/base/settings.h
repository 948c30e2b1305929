/* Winnow's settings. One table in settings/table.c gives their names, defaults, syntax and help. */
#ifndef WN_BASE_SETTINGS_H
#define WN_BASE_SETTINGS_H

#include "base/settings/values.h"
#include "base/status.h"

#include <stdio.h>

/* Fills @settings from @environment, a list like environ, then from the file that it names, then
 * from the defaults. An empty value is no value. Logs an error for each mistake, and then gives
 * WN_ERR_INVALID. */
wn_status_t wn_settings_read(wn_settings_t *settings, char *const *environment);

/* The same, and prints a line for each setting: its name, its value and the value's source. */
wn_status_t wn_settings_read_and_print(wn_settings_t *settings, char *const *environment,
                                       FILE *stream);

/* Says in a line which keys of the file have no effect, if any. One process of a job calls it. */
void wn_settings_warn_unneeded(const wn_settings_t *settings);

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

/* Describes the value of the setting @name under @environment, for a message: "not set", or its
 * text, followed by the file and line if it comes from the settings file. */
void wn_settings_describe(const char *name, char *const *environment, char *text, size_t size);

/* No setting, but the file in which rank 0 tells `winnow run` that it has loaded Winnow. */
#define WN_RECEIPT_VARIABLE "LIBWINNOW_RECEIPT"

#endif
