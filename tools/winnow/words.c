#include "tools/winnow/words.h"

#include "base/log.h"
#include "base/value.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *wn_allocated(void *memory)
{
    if (memory == NULL) {
        wn_error("out of memory");
        exit(EXIT_FAILURE);
    }
    return memory;
}

void wn_words_add(wn_words_t *words, const char *format, ...)
{
    va_list arguments;
    char *word;

    va_start(arguments, format);
    int length = vasprintf(&word, format, arguments);
    va_end(arguments);

    words->word = wn_allocated(reallocarray(words->word, words->count + 2, sizeof *words->word));
    words->word[words->count++] = wn_allocated(length >= 0 ? word : NULL);
    words->word[words->count] = NULL;
}

void wn_words_cleanup(wn_words_t *words)
{
    for (size_t i = 0; i < words->count; i++) {
        free(words->word[i]);
    }
    free(words->word);
    *words = (wn_words_t){0};
}

static bool needs_quotes(const char *word)
{
    for (const char *c = word; *c != '\0'; c++) {
        if (!isalnum((unsigned char)*c) && strchr("%+,-./:=@_", *c) == NULL) {
            return true;
        }
    }
    return *word == '\0';
}

static void print_quoted(const char *word, FILE *stream)
{
    fputc('\'', stream);
    for (; *word != '\0'; word++) {
        if (*word == '\'') {
            fputs("'\\'", stream);
        }
        fputc(*word, stream);
    }
    fputc('\'', stream);
}

void wn_words_print(const wn_words_t *words, FILE *stream)
{
    for (size_t i = 0; i < words->count; i++) {
        if (needs_quotes(words->word[i])) {
            print_quoted(words->word[i], stream);
        } else {
            fputs(words->word[i], stream);
        }
        fputc(' ', stream);
    }
}

const char *wn_text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);

    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool wn_text_is_among(const char *text, const char *choices)
{
    int position;

    return wn_parse_choice(text, choices, &position);
}

char *wn_text_make(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return wn_allocated(length >= 0 ? text : NULL);
}

char *wn_words_join(char *const *word, size_t count)
{
    char *text = NULL;
    size_t size;
    FILE *stream = wn_allocated(open_memstream(&text, &size));

    for (size_t i = 0; i < count; i++) {
        fprintf(stream, "%s%s", i > 0 ? "," : "", word[i]);
    }
    fclose(stream);
    return wn_allocated(text);
}

char *wn_path_absolute(const char *path)
{
    char here[PATH_MAX];

    if (*path == '/' || getcwd(here, sizeof here) == NULL) {
        return wn_text_make("%s", path);
    }
    return strcmp(path, ".") == 0 ? wn_text_make("%s", here) : wn_text_make("%s/%s", here, path);
}
