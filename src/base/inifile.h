/* An INI file as people save it, read into a list of entries. A BOM, any line ending, indentation,
 * comments and quotes round a value make no difference, and no line is too long. */
#ifndef WN_BASE_INIFILE_H
#define WN_BASE_INIFILE_H

#include "base/log.h"

enum { WN_INIFILE_BYTES_MAX = 1 << 20, WN_INIFILE_ENTRIES_MAX = 128 };

typedef struct {
    char section[64]; /* empty above the first heading */
    char key[64];
    char *value;
    unsigned line;
    unsigned section_line;
} wn_ini_entry_t;

typedef struct {
    const char *path; /* the caller's */
    wn_ini_entry_t *entries;
    size_t count;
} wn_inifile_t;

/* Logs the first error, with its line. Call wn_inifile_cleanup() whatever the result. */
wn_status_t wn_inifile_read(wn_inifile_t *file, const char *path);
void wn_inifile_cleanup(wn_inifile_t *file);

/* Logs an error at @line, and gives WN_ERR_INVALID. */
wn_status_t wn_inifile_fail(const wn_inifile_t *file, unsigned line, const char *format, ...)
    WN_PRINTF(3, 4);

#endif
