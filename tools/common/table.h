/* Rows of results on standard output: aligned for people, or as CSV, or as a JSON array of objects.
 * Each row is flushed at once, so a run that is cut short leaves what it has measured. */
#ifndef WN_COMMON_TABLE_H
#define WN_COMMON_TABLE_H

#include "base/util.h"

#include <stdbool.h>

#define WN_TABLE_FORMATS "table|csv|json"

typedef enum { WN_TABLE_ALIGNED, WN_TABLE_CSV, WN_TABLE_JSON } wn_table_format_t;

enum { WN_ROW_CELLS_MAX = 24, WN_NOT_SHOWN = 0 };

typedef struct {
    const char *name;
    int width; /* in the aligned format: negative to align left, or WN_NOT_SHOWN */
    bool is_text;
    char value[32];
} wn_cell_t;

/* Starts zeroed. All rows of a table must have the same columns. */
typedef struct {
    size_t count;
    wn_cell_t cells[WN_ROW_CELLS_MAX];
} wn_row_t;

/* Adds a cell whose formatted value is a finite number, "true" or "false". */
void wn_row_add(wn_row_t *row, const char *name, int width, const char *format, ...)
    WN_PRINTF(4, 5);

/* Adds a cell of text. It is not quoted in CSV, so it must have no comma. */
void wn_row_add_text(wn_row_t *row, const char *name, int width, const char *text);

/* Starts zeroed, except for the format. For JSON, the caller must first call wn_json_load(). */
typedef struct {
    wn_table_format_t format;
    size_t row_count;
    bool has_failed;
} wn_table_t;

/* Prints @row, after the column names if it is the first. */
void wn_table_print(wn_table_t *table, const wn_row_t *row);

/* Returns false if any part of the table could not be written. */
bool wn_table_end(wn_table_t *table);

#endif
