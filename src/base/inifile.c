#include "base/inifile.h"

#include "base/library.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef HAVE_INI_H
#include <ini.h>
#endif

#define BLANKS    " \t\f"
#define COMMENTS  "#;"
#define UTF8_NBSP "\xc2\xa0"

wn_status_t wn_inifile_fail(const wn_inifile_t *file, unsigned line, const char *format, ...)
{
    char text[768];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    wn_error("%s:%u: %s", file->path, line, text);
    return WN_ERR_INVALID;
}

static wn_status_t file_refuse(const wn_inifile_t *file, const char *why)
{
    wn_error("cannot read the settings file %s: %s", file->path, why);
    return WN_ERR_INVALID;
}

static wn_status_t file_check_text(const wn_inifile_t *file, size_t size)
{
    const unsigned char *byte = (const unsigned char *)file->text;
    unsigned line = 1;

    if (size >= 2 && (memcmp(byte, "\xff\xfe", 2) == 0 || memcmp(byte, "\xfe\xff", 2) == 0)) {
        return wn_inifile_fail(file, line, "the file is in UTF-16: save it as UTF-8");
    }
    for (size_t i = 0; i < size; i++) {
        if (byte[i] == '\0' || (byte[i] < ' ' && strchr(BLANKS "\r\n", byte[i]) == NULL)) {
            return wn_inifile_fail(
                file, line, "byte 0x%02x is not text: the file is binary or UTF-16, not UTF-8",
                byte[i]);
        }
        line += byte[i] == '\n';
    }
    return WN_OK;
}

static wn_status_t file_load_from(wn_inifile_t *file, int descriptor)
{
    struct stat status;
    size_t size = 0;
    ssize_t got;

    if (fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode)) {
        return file_refuse(file, "it is a pipe, which only one process could read");
    }
    while ((got = read(descriptor, file->text + size, WN_INIFILE_BYTES_MAX + 1 - size)) > 0) {
        size += got;
    }
    if (got < 0) {
        return file_refuse(file, strerror(errno));
    }
    if (size > WN_INIFILE_BYTES_MAX) {
        return file_refuse(file, "it is larger than 1 MiB");
    }
    file->text[size] = '\0';
    return file_check_text(file, size);
}

static wn_status_t file_load(wn_inifile_t *file)
{
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (descriptor < 0) {
        return file_refuse(file, strerror(errno));
    }

    wn_status_t status = file_load_from(file, descriptor);
    close(descriptor);
    return status;
}

#ifdef HAVE_INI_H

/* inih cuts a long line, at a length that is fixed when it is built, and knows neither quotes nor
 * a # after a value. So it is given each line only up to the = sign, and the value stays here. */
typedef struct {
    wn_inifile_t *file;
    char *rest;  /* of the text */
    char *value; /* of the current line, or NULL */
    unsigned line;
    unsigned section_line;
    const char *fault; /* of the current line; it ends the reading */
} parser_t;

static bool is_among(char character, const char *set)
{
    return character != '\0' && strchr(set, character) != NULL;
}

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length > 0 && is_among(text[length - 1], BLANKS)) {
        text[--length] = '\0';
    }
    return text + strspn(text, BLANKS);
}

/* Text that is pasted from a web page has these where it shows spaces. */
static void replace_hard_spaces(char *text)
{
    char *to = text;

    for (const char *from = text; *from != '\0'; from++) {
        bool is_hard = strncmp(from, UTF8_NBSP, strlen(UTF8_NBSP)) == 0;

        *to++ = (char)(is_hard ? ' ' : *from);
        from += is_hard;
    }
    *to = '\0';
}

static bool says_nothing(const char *text)
{
    text += strspn(text, BLANKS);
    return *text == '\0' || is_among(*text, COMMENTS);
}

/* Takes off quotes, or else a comment, which starts at a # or ; after a blank. NULL if the quotes
 * do not enclose the whole value. */
static char *value_clean(char *value)
{
    char *start = value + strspn(value, BLANKS);

    if (is_among(*start, "\"'")) {
        char *end = strchr(start + 1, *start);

        if (end == NULL || !says_nothing(end + 1)) {
            return NULL;
        }
        *end = '\0';
        return start + 1;
    }
    for (char *at = value; *at != '\0'; at++) {
        if (is_among(*at, BLANKS) && is_among(at[1], COMMENTS)) {
            at[1] = '\0';
        }
    }
    return trim(value);
}

static char *parser_take_line(parser_t *parser)
{
    char *line = parser->rest;
    char *end = line + strcspn(line, "\r\n");

    parser->rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    parser->line++;
    *end = '\0';
    /* Files that have been joined have a BOM further down. */
    line += wn_bom_size(line, end - line);
    replace_hard_spaces(line);
    return trim(line); /* to inih, an indented line would continue the one above */
}

/* How much of @line is for inih. */
static size_t parser_split_line(parser_t *parser, char *line)
{
    size_t length = strcspn(line, *line == '[' ? "]" : "=:");

    parser->value = NULL;
    if (says_nothing(line)) {
        return 0;
    }
    if (line[length++] == '\0') {
        return length - 1;
    }
    if (*line != '[') {
        parser->value = line + length;
    } else if (says_nothing(line + length)) {
        parser->section_line = parser->line;
    } else {
        parser->fault = "a [section] heading needs a line of its own";
    }
    return length;
}

static char *parser_read(char *buffer, int size, void *context)
{
    parser_t *parser = context;

    if (parser->fault != NULL || *parser->rest == '\0') {
        return NULL;
    }

    char *line = parser_take_line(parser);
    if (snprintf(buffer, size, "%.*s\n", (int)parser_split_line(parser, line), line) >= size) {
        parser->fault = "expected NAME = VALUE, but the line starts with no name";
    }
    return parser->fault == NULL ? buffer : NULL;
}

static int parser_add(void *context, const char *section, const char *key,
                      WN_UNUSED const char *nothing)
{
    parser_t *parser = context;
    wn_inifile_t *file = parser->file;

    if (parser->value == NULL || *key == '\0') {
        return false;
    }

    const char *value = value_clean(parser->value);
    if (value == NULL) {
        parser->fault = "a quote is not closed, or more follows it: quote the whole value or none";
    } else if (file->count == WN_INIFILE_ENTRIES_MAX) {
        parser->fault = "there are more entries than there are settings";
    } else {
        wn_ini_entry_t *entry = &file->entries[file->count++];

        *entry = (wn_ini_entry_t){
            .value = value, .line = parser->line, .section_line = parser->section_line};
        snprintf(entry->key, sizeof entry->key, "%s", key);
        snprintf(entry->section, sizeof entry->section, "%s", section + strspn(section, BLANKS));
        trim(entry->section);
    }
    return true;
}

static wn_status_t file_parse(wn_inifile_t *file)
{
    __typeof__(ini_parse_stream) *parse;
    const wn_symbol_t symbol = {"ini_parse_stream", (void **)&parse};
    parser_t parser = {.file = file, .rest = file->text};
    wn_cause_t cause;

    /* The first name is Debian's, and the second everyone else's. */
    if (!wn_library_load("libinih.so.1", "inih", &symbol, 1, &cause) &&
        !wn_library_load("libinih.so.0", "inih (libinih1)", &symbol, 1, &cause)) {
        return file_refuse(file, cause.text);
    }

    int bad_line = parse(parser_read, &parser, parser_add, &parser);
    if (bad_line < 0) {
        return file_refuse(file, strerror(ENOMEM));
    }
    if (bad_line > 0) {
        return wn_inifile_fail(file, bad_line,
                               "expected NAME = VALUE on one line, a [section] or a # comment");
    }
    return parser.fault == NULL ? WN_OK : wn_inifile_fail(file, parser.line, "%s", parser.fault);
}

#else

static wn_status_t file_parse(wn_inifile_t *file)
{
    return file_refuse(file, "Winnow was built without inih: install libinih-dev and build again");
}

#endif

wn_status_t wn_inifile_read(wn_inifile_t *file, const char *path)
{
    *file = (wn_inifile_t){.path = path,
                           .text = malloc(WN_INIFILE_BYTES_MAX + 1),
                           .entries = calloc(WN_INIFILE_ENTRIES_MAX, sizeof *file->entries)};
    if (file->text == NULL || file->entries == NULL) {
        return file_refuse(file, strerror(ENOMEM));
    }

    wn_status_t status = file_load(file);
    return status == WN_OK ? file_parse(file) : status;
}

void wn_inifile_cleanup(wn_inifile_t *file)
{
    free(file->text);
    free(file->entries);
}
