#include "tools/common/strvec.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void wn_strvec_add(wn_strvec_t *vector, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = wn_text_vformat(format, arguments);
    va_end(arguments);

    vector->items =
        wn_check_alloc(reallocarray(vector->items, vector->count + 2, sizeof *vector->items));
    vector->items[vector->count++] = text;
    vector->items[vector->count] = NULL;
}

void wn_strvec_extend(wn_strvec_t *vector, const char *format, ...)
{
    char **last = &vector->items[vector->count - 1];
    char *start = *last;
    va_list arguments;

    va_start(arguments, format);
    char *end = wn_text_vformat(format, arguments);
    va_end(arguments);
    *last = wn_text_format("%s%s", start, end);
    free(start);
    free(end);
}

void wn_strvec_cleanup(wn_strvec_t *vector)
{
    for (size_t i = 0; i < vector->count; i++) {
        free(vector->items[i]);
    }
    free(vector->items);
    *vector = (wn_strvec_t){0};
}

static bool needs_quotes(const char *text)
{
    for (const char *c = text; *c != '\0'; c++) {
        if (!isalnum((unsigned char)*c) && strchr("%+,-./:=@_", *c) == NULL) {
            return true;
        }
    }
    return *text == '\0';
}

static void print_quoted(const char *text, FILE *stream)
{
    fputc('\'', stream);
    for (; *text != '\0'; text++) {
        if (*text == '\'') {
            fputs("'\\'", stream);
        }
        fputc(*text, stream);
    }
    fputc('\'', stream);
}

void wn_strvec_print(const wn_strvec_t *vector, FILE *stream)
{
    for (size_t i = 0; i < vector->count; i++) {
        if (needs_quotes(vector->items[i])) {
            print_quoted(vector->items[i], stream);
        } else {
            fputs(vector->items[i], stream);
        }
        fputc(' ', stream);
    }
}

char *wn_strvec_join(char *const *items, size_t count)
{
    char *text = NULL;
    size_t size;
    FILE *stream = wn_check_alloc(open_memstream(&text, &size));

    for (size_t i = 0; i < count; i++) {
        fprintf(stream, "%s%s", i > 0 ? "," : "", items[i]);
    }
    fclose(stream);
    return wn_check_alloc(text);
}
