#include "tools/winnow/compare/osu.h"

#include <ctype.h>
#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

static bool parse_row(const char *line, wn_osu_row_t *row)
{
    char *latency;
    char *rest;

    row->bytes = strtoull(line, &latency, 10);
    row->microseconds = strtod(latency, &rest);
    if (!isdigit((unsigned char)*line) || !isblank((unsigned char)*latency) || rest == latency ||
        (*rest != '\0' && !isblank((unsigned char)*rest)) || !isfinite(row->microseconds)) {
        return false;
    }
    row->check = strstr(rest, "Fail") != NULL   ? WN_OSU_FAIL
                 : strstr(rest, "Pass") != NULL ? WN_OSU_PASS
                                                : WN_OSU_UNCHECKED;
    return true;
}

/* Takes out the tags with which launchers mark a rank's output: "[1,0]<stdout>:" of Open MPI, which
 * can also stand within a line, "[0] " of Hydra and "0: " of srun. */
static char *remove_tags(const regex_t *tag, char *line)
{
    regmatch_t match;

    while (regexec(tag, line, 1, &match, 0) == 0) {
        memmove(line + match.rm_so, line + match.rm_eo, strlen(line + match.rm_eo) + 1);
    }
    return line + strspn(line, " ");
}

void wn_osu_table_init(wn_osu_table_t *table, const wn_strvec_t *lines)
{
    wn_osu_row_t row = {0};
    bool has_heading = false;
    regex_t tag;

    regcomp(&tag, "\\[[^]]*\\] ?<stdout>:|^\\[[0-9]+\\] |^ *[0-9]+: ", REG_EXTENDED);
    table->rows = wn_check_alloc(calloc(lines->count + 1, sizeof *table->rows));
    table->count = 0;
    for (size_t i = 0; i < lines->count; i++) {
        const char *line = remove_tags(&tag, lines->items[i]);
        const char *datatype = wn_text_after(line, "# Datatype: ");

        if (datatype != NULL) {
            snprintf(row.datatype, sizeof row.datatype, "%.*s", (int)strcspn(datatype, "."),
                     datatype);
        } else if (wn_text_after(line, "# Size") != NULL) {
            has_heading = strstr(line, "Latency") != NULL;
        } else if (has_heading && parse_row(line, &row)) {
            table->rows[table->count++] = row;
        }
    }
    regfree(&tag);
}

void wn_osu_table_cleanup(wn_osu_table_t *table)
{
    free(table->rows);
    *table = (wn_osu_table_t){0};
}

const wn_osu_row_t *wn_osu_table_find(const wn_osu_table_t *table, const wn_osu_row_t *like)
{
    for (size_t i = 0; i < table->count; i++) {
        const wn_osu_row_t *row = &table->rows[i];

        if (row->bytes == like->bytes && strcmp(row->datatype, like->datatype) == 0) {
            return row;
        }
    }
    return NULL;
}
