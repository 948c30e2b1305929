#include "base/inifile.h"

#include "base/inih.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLANKS    " \t\f"
#define COMMENTS  "#;"
#define QUOTES    "\"'"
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

static wn_status_t file_check_text(const wn_inifile_t *file, const char *text, size_t size)
{
    const unsigned char *byte = (const unsigned char *)text;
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

static wn_status_t file_load_from(const wn_inifile_t *file, char *text, int descriptor)
{
    struct stat status;
    size_t size = 0;
    ssize_t got;

    if (fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode)) {
        return file_refuse(file, "it is a pipe, which only one process could read");
    }
    while ((got = read(descriptor, text + size, WN_INIFILE_BYTES_MAX + 1 - size)) > 0) {
        size += got;
    }
    if (got < 0) {
        return file_refuse(file, strerror(errno));
    }
    if (size > WN_INIFILE_BYTES_MAX) {
        return file_refuse(file, "it is larger than 1 MiB");
    }
    text[size] = '\0';
    return file_check_text(file, text, size);
}

static wn_status_t file_load(const wn_inifile_t *file, char *text)
{
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (descriptor < 0) {
        return file_refuse(file, strerror(errno));
    }

    wn_status_t status = file_load_from(file, text, descriptor);
    close(descriptor);
    return status;
}

/* inih parses the lines. What is left here is what it has no option for: lines that end in a lone
 * CR, non-breaking spaces, a BOM below the first line, quotes, and text after a heading. */
typedef struct {
    wn_inifile_t *file;
    char *rest; /* of the text */
    unsigned line;
    unsigned section_line;
    const char *fault; /* in the current line, if we and not inih found it */
} parser_t;

static bool starts_with_any(const char *text, const char *set)
{
    return strspn(text, set) > 0;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

static bool is_empty_or_comment(const char *text)
{
    text = skip_blanks(text);
    return *text == '\0' || starts_with_any(text, COMMENTS);
}

/* Text that is pasted from a web page has non-breaking spaces where it shows spaces. */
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

static const char *parser_take_line(parser_t *parser)
{
    char *line = parser->rest;
    char *end = line + strcspn(line, "\r\n");

    parser->rest = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    parser->line++;
    *end = '\0';
    /* Files that have been concatenated have a BOM further down. */
    line += wn_bom_size(line, end - line);
    replace_hard_spaces(line);
    return skip_blanks(line);
}

/* inih's reader: hands it the next line. */
static char *parser_read(char *buffer, int size, void *context)
{
    parser_t *parser = context;

    if (*parser->rest == '\0') {
        return NULL;
    }

    const char *line = parser_take_line(parser);
    bool is_heading = *line == '[';
    const char *mark = strpbrk(line, is_heading ? "]" : "=:");
    const char *after = mark != NULL ? skip_blanks(mark + 1) : "";

    if (is_heading && !is_empty_or_comment(after)) {
        /* inih would silently drop the rest of the line, which may be a setting. */
        parser->fault = "a [section] heading needs a line of its own";
        return NULL;
    }
    if (is_heading) {
        parser->section_line = parser->line;
    }
    /* A # or ; between brackets or quotes starts no comment. */
    wn_inih_allow_inline_comments(!is_heading && !starts_with_any(after, QUOTES));
    snprintf(buffer, size, "%s", line);
    return buffer;
}

/* Narrows @value and @length to what is between the quotes, if it has any. Returns false if the
 * quotes do not enclose the whole value. */
static bool unquote(const char **value, size_t *length)
{
    if (!starts_with_any(*value, QUOTES)) {
        return true;
    }

    const char *end = strchr(*value + 1, **value);
    if (end == NULL || !is_empty_or_comment(end + 1)) {
        return false;
    }
    *length = end - ++*value;
    return true;
}

/* inih leaves the blanks in "[ name ]". */
static void copy_trimmed(char *target, size_t size, const char *text)
{
    snprintf(target, size, "%s", skip_blanks(text));
    for (char *end = strchr(target, '\0'); end > target && starts_with_any(end - 1, BLANKS);) {
        *--end = '\0';
    }
}

/* inih's handler: stores an entry. Returns false to end the parse. */
static int parser_add(void *context, const char *section, const char *key, const char *value)
{
    parser_t *parser = context;
    wn_inifile_t *file = parser->file;
    wn_ini_entry_t entry = {.line = parser->line, .section_line = parser->section_line};
    size_t length = strlen(value);

    if (*key == '\0') {
        return false;
    }
    if (!unquote(&value, &length)) {
        parser->fault = "a quote is not closed, or more follows it: quote the whole value or none";
    } else if (file->count == WN_INIFILE_ENTRIES_MAX) {
        parser->fault = "there are more entries than there are settings";
    } else if ((entry.value = strndup(value, length)) == NULL) {
        parser->fault = "out of memory";
    } else {
        snprintf(entry.key, sizeof entry.key, "%s", key);
        copy_trimmed(entry.section, sizeof entry.section, section);
        file->entries[file->count++] = entry;
    }
    return parser->fault == NULL;
}

static wn_status_t file_parse(wn_inifile_t *file, char *text)
{
    parser_t parser = {.file = file, .rest = text};
    wn_cause_t cause;

    if (!wn_inih_load(&cause)) {
        return file_refuse(file, cause.text);
    }

    int line_max = (int)(strlen(text) + sizeof "\r\n");
    int bad_line = wn_inih_parse(parser_read, parser_add, &parser, line_max);
    if (parser.fault != NULL) {
        return wn_inifile_fail(file, parser.line, "%s", parser.fault);
    }
    if (bad_line > 0) {
        return wn_inifile_fail(file, bad_line,
                               "expected NAME = VALUE on one line, a [section] or a # comment");
    }
    return bad_line == 0 ? WN_OK : file_refuse(file, strerror(ENOMEM));
}

wn_status_t wn_inifile_read(wn_inifile_t *file, const char *path)
{
    char *text = malloc(WN_INIFILE_BYTES_MAX + 1);

    *file = (wn_inifile_t){.path = path,
                           .entries = calloc(WN_INIFILE_ENTRIES_MAX, sizeof *file->entries)};

    wn_status_t status = text != NULL && file->entries != NULL
                             ? file_load(file, text)
                             : file_refuse(file, strerror(ENOMEM));
    if (status == WN_OK) {
        status = file_parse(file, text);
    }
    free(text);
    return status;
}

void wn_inifile_cleanup(wn_inifile_t *file)
{
    for (size_t i = 0; i < file->count; i++) {
        free(file->entries[i].value);
    }
    free(file->entries);
}
