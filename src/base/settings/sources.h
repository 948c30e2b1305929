/* The unparsed text of each setting, and where it came from. gather.c fills this in. */
#ifndef WN_BASE_SETTINGS_SOURCES_H
#define WN_BASE_SETTINGS_SOURCES_H

#include "base/inifile.h"
#include "base/settings/table.h"

typedef struct {
    const char *text;
    const wn_ini_entry_t *entry; /* NULL unless it is from the file */
} wn_source_t;

/* Each text points into this struct, the file's entries, the environment or the table. */
typedef struct {
    wn_source_t of[WN_SETTINGS_MAX]; /* in the table's order */
    wn_inifile_t file;
    char aggregators[sizeof(wn_endpoints_t) + WN_ENDPOINTS_MAX * sizeof "[]:65535,"];
    char unneeded[WN_SETTINGS_UNNEEDED_SIZE];
} wn_sources_t;

void wn_sources_cleanup(wn_sources_t *sources);

/* Takes @text, which @entry of the file gives for @setting. Two entries for one are an error. */
wn_status_t wn_sources_take(wn_sources_t *sources, const wn_setting_t *setting,
                            const wn_ini_entry_t *entry, const char *text);

#endif
