#include "tools/common/table.h"

#include "base/json.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

void wn_row_add(wn_row_t *row, const char *name, int width, const char *format, ...)
{
    wn_cell_t cell = {.name = name, .width = width};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cell.value, sizeof cell.value, format, arguments);
    va_end(arguments);
    assert(row->count < WN_ROW_CELLS_MAX);
    row->cells[row->count++] = cell;
}

void wn_row_add_text(wn_row_t *row, const char *name, int width, const char *text)
{
    wn_row_add(row, name, width, "%s", text);
    row->cells[row->count - 1].is_text = true;
}

/* A cell's width includes one space, which keeps it apart from its neighbour if it overflows. */
static void print_aligned(const wn_row_t *row, bool is_heading)
{
    for (const wn_cell_t *cell = row->cells; cell < row->cells + row->count; cell++) {
        const char *text = is_heading ? cell->name : cell->value;

        if (cell->width > 0) {
            printf(" %*s", cell->width - 1, text);
        } else if (cell->width < 0) {
            printf("%*s ", cell->width + 1, text);
        }
    }
    putchar('\n');
}

static void print_csv(const wn_row_t *row, bool is_heading)
{
    for (const wn_cell_t *cell = row->cells; cell < row->cells + row->count; cell++) {
        printf("%s%s", cell == row->cells ? "" : ",", is_heading ? cell->name : cell->value);
    }
    putchar('\n');
}

/* Numbers are read back from their text, so that they are rounded alike in all three formats. */
static json_t *cell_to_json(const wn_cell_t *cell)
{
    return cell->is_text
               ? wn_json.json_pack("s", cell->value)
               : wn_json.json_loadb(cell->value, strlen(cell->value), JSON_DECODE_ANY, NULL);
}

static bool print_json(const wn_row_t *row)
{
    json_t *object = wn_json.json_pack("{}");

    for (const wn_cell_t *cell = row->cells; cell < row->cells + row->count; cell++) {
        object = wn_json_set(object, cell->name, cell_to_json(cell));
    }
    return wn_json_write(object, WN_JSON_ONE_LINE, stdout);
}

void wn_table_print(wn_table_t *table, const wn_row_t *row)
{
    bool is_first = table->row_count++ == 0;

    if (table->format == WN_TABLE_JSON) {
        putchar(is_first ? '[' : ',');
        table->has_failed |= !print_json(row);
    } else {
        void (*print)(const wn_row_t *, bool) =
            table->format == WN_TABLE_CSV ? print_csv : print_aligned;

        if (is_first) {
            print(row, true);
        }
        print(row, false);
    }
    fflush(stdout);
}

bool wn_table_end(wn_table_t *table)
{
    if (table->format == WN_TABLE_JSON) {
        puts(table->row_count > 0 ? "]" : "[]");
    }
    return fflush(stdout) == 0 && !ferror(stdout) && !table->has_failed;
}
