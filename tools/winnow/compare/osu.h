/* Reads the tables that the OSU latency benchmarks print. */
#ifndef WN_WINNOW_COMPARE_OSU_H
#define WN_WINNOW_COMPARE_OSU_H

#include "tools/common/strvec.h"

/* A later value overrides an earlier one. */
typedef enum { WN_OSU_UNCHECKED, WN_OSU_PASS, WN_OSU_FAIL } wn_osu_check_t;

typedef struct {
    char datatype[48]; /* empty if the benchmark names none */
    size_t bytes;
    double microseconds; /* the average, which is the first column after the size */
    wn_osu_check_t check;
} wn_osu_row_t;

typedef struct {
    wn_osu_row_t *rows;
    size_t count;
} wn_osu_table_t;

/* Takes the rows under every heading in @lines, and passes over all else. It takes a launcher's
 * tags out of the lines. */
void wn_osu_table_init(wn_osu_table_t *table, const wn_strvec_t *lines);
void wn_osu_table_cleanup(wn_osu_table_t *table);

/* The row with the size and datatype of @like, or NULL. */
const wn_osu_row_t *wn_osu_table_find(const wn_osu_table_t *table, const wn_osu_row_t *like);

#endif
