#include "base/json.h"

#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Doubles hold every whole number up to this. */
#define WHOLE_MAX ((size_t)1 << 53)

wn_json_t wn_json;

static bool is_loaded;
static wn_cause_t load_cause;

static void load_once(void)
{
    static const wn_symbol_t functions[] = {
#define WN_JSON_ENTRY(name) {#name, (void **)&wn_json.name},
        WN_JSON_FUNCTIONS(WN_JSON_ENTRY)
#undef WN_JSON_ENTRY
    };

    is_loaded = wn_library_load("libjansson.so.4", "Jansson (libjansson4)", functions,
                                WN_COUNT_OF(functions), &load_cause);
}

bool wn_json_load(wn_cause_t *cause)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load_once);
    if (!is_loaded) {
        *cause = load_cause;
    }
    return is_loaded;
}

json_t *wn_json_append(json_t *array, json_t *item)
{
    if (wn_json.json_array_append_new(array, item) != 0) {
        wn_json.json_delete(array);
        return NULL;
    }
    return array;
}

json_t *wn_json_set(json_t *object, const char *key, json_t *value)
{
    if (wn_json.json_object_set_new(object, key, value) != 0) {
        wn_json.json_delete(object);
        return NULL;
    }
    return object;
}

json_t *wn_json_count(uint64_t count)
{
    return count <= INT64_MAX ? wn_json.json_pack("I", (json_int_t)count)
                              : wn_json.json_pack("f", (double)count);
}

char *wn_json_text(json_t *value, wn_json_layout_t layout)
{
    /* With more than DBL_DIG digits, 0.1 would be written as 0.10000000000000001. */
    size_t flags = JSON_REAL_PRECISION(DBL_DIG) | JSON_INDENT(layout == WN_JSON_INDENTED ? 2 : 0);
    char *text = wn_json.json_dumps(value, flags);

    wn_json.json_delete(value);
    if (text == NULL && errno != ENOMEM) {
        errno = EILSEQ; /* Jansson also refuses a string that is not UTF-8 */
    }
    return text;
}

bool wn_json_write(json_t *value, wn_json_layout_t layout, FILE *stream)
{
    char *text = wn_json_text(value, layout);
    bool is_written = text != NULL && fprintf(stream, "%s\n", text) >= 0;

    free(text);
    return is_written;
}

/* Returns what went wrong, or NULL on success. */
static const char *read_all(int file, char **text_p, size_t *size)
{
    struct stat about;
    ssize_t got = 1;

    if (fstat(file, &about) != 0 || !S_ISREG(about.st_mode)) {
        return "it is not a regular file";
    }
    if (about.st_size > WN_DOCUMENT_MAX) {
        return "it is larger than 4 MiB";
    }
    if ((*text_p = malloc(about.st_size + 1)) == NULL) {
        return "out of memory";
    }
    for (*size = 0; got != 0 && *size < (size_t)about.st_size; *size += WN_MAX(got, 0)) {
        if ((got = read(file, *text_p + *size, about.st_size - *size)) < 0 && errno != EINTR) {
            return strerror(errno);
        }
    }
    return NULL;
}

char *wn_document_read(const char *path, size_t *size, wn_cause_t *cause)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char *text = NULL;
    const char *problem = file < 0 ? strerror(errno) : read_all(file, &text, size);

    if (file >= 0) {
        close(file);
    }
    if (problem != NULL) {
        wn_document_complain(&(wn_document_t){.path = path, .cause = cause}, "%s", problem);
        free(text);
        return NULL;
    }
    return text;
}

void wn_document_complain(const wn_document_t *document, const char *format, ...)
{
    enum { PATH_SHOWN = 100 };
    size_t length = strlen(document->path);
    size_t skipped = length > PATH_SHOWN ? length - PATH_SHOWN : 0;
    wn_cause_t detail;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(detail.text, sizeof detail.text, format, arguments);
    va_end(arguments);
    wn_cause_set(document->cause, "%s%s: %s", skipped > 0 ? "..." : "", document->path + skipped,
                 detail.text);
}

/* Jansson's parser recurses, and its own depth limit would overflow a small thread's stack. */
static bool is_too_deep(const char *text, size_t size)
{
    bool is_quoted = false;
    long depth = 0;

    for (size_t i = 0; i < size && depth <= WN_DOCUMENT_DEPTH_MAX; i++) {
        if (text[i] == '"') {
            is_quoted = !is_quoted;
        } else if (is_quoted) {
            i += text[i] == '\\';
        } else {
            depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');
        }
    }
    return depth > WN_DOCUMENT_DEPTH_MAX;
}

static bool document_check_kind(const wn_document_t *document, const char *format, int version)
{
    const char *found =
        wn_json.json_string_value(wn_json.json_object_get(document->root, "format"));
    const json_t *number = wn_json.json_object_get(document->root, "version");
    size_t its_version = 0;

    if (found == NULL) {
        return wn_document_fail(document, "it lacks \"format\": \"%s\"", format);
    }
    if (strcmp(found, format) != 0) {
        return wn_document_fail(document, "it is a %.40s, where a %s is wanted", found, format);
    }
    if (number == NULL) {
        return wn_document_fail(document, "it lacks \"version\": %d", version);
    }
    if (!wn_document_size(document, number, "version", 1, INT32_MAX, &its_version)) {
        return false;
    }
    return its_version <= (size_t)version ||
           wn_document_fail(document, "it has version %zu, and this Winnow reads up to %d",
                            its_version, version);
}

bool wn_document_parse(wn_document_t *document, const char *path, const char *text, size_t size,
                       const char *format, int version, wn_cause_t *cause)
{
    size_t start = wn_bom_size(text, size);
    json_error_t error;

    *document = (wn_document_t){.path = path, .cause = cause};
    if (!wn_json_load(cause)) {
        return false;
    }
    if (memchr(text, '\0', size) != NULL) {
        return wn_document_fail(document, "it is binary or UTF-16: save it as UTF-8");
    }
    if (is_too_deep(text, size)) {
        return wn_document_fail(document, "it is nested more than %d deep", WN_DOCUMENT_DEPTH_MAX);
    }
    document->root = wn_json.json_loadb(text + start, size - start, JSON_REJECT_DUPLICATES, &error);
    if (document->root == NULL) {
        return wn_document_fail(document, "line %d, column %d: %s", error.line, error.column,
                                error.text);
    }
    return document_check_kind(document, format, version);
}

void wn_document_close(wn_document_t *document)
{
    if (document->root != NULL) {
        wn_json.json_delete(document->root);
        document->root = NULL;
    }
}

static bool is_among(const char *key, const char *keys)
{
    for (size_t length; *keys != '\0'; keys += length + (keys[length] == '|')) {
        length = strcspn(keys, "|");
        if (strlen(key) == length && memcmp(key, keys, length) == 0) {
            return true;
        }
    }
    return false;
}

bool wn_document_object(const wn_document_t *document, json_t *value, const char *what,
                        const char *keys)
{
    if (!json_is_object(value)) {
        return wn_document_fail(document, "%s must be an object, {...}", what);
    }
    for (void *at = wn_json.json_object_iter(value); at != NULL;
         at = wn_json.json_object_iter_next(value, at)) {
        const char *key = wn_json.json_object_iter_key(at);

        if (!is_among(key, keys) && strcmp(key, "comment") != 0) {
            return wn_document_fail(document, "%s has the unknown key \"%.40s\"; it takes %s", what,
                                    key, keys);
        }
    }
    return true;
}

static bool is_between(const json_t *value, double least, double most)
{
    return json_is_number(value) && wn_json.json_number_value(value) >= least &&
           wn_json.json_number_value(value) <= most;
}

bool wn_document_real(const wn_document_t *document, const json_t *value, const char *what,
                      double least, double most, double *number)
{
    if (value == NULL) {
        return true;
    }
    if (!is_between(value, least, most)) {
        return wn_document_fail(document, "%s must be a number from %g to %g", what, least, most);
    }
    *number = wn_json.json_number_value(value);
    return true;
}

bool wn_document_size(const wn_document_t *document, const json_t *value, const char *what,
                      size_t least, size_t most, size_t *number)
{
    if (value == NULL) {
        return true;
    }

    double real = wn_json.json_number_value(value);
    most = WN_MIN(most, WHOLE_MAX);
    if (!is_between(value, (double)least, (double)most) || real != (double)(size_t)real) {
        return wn_document_fail(document, "%s must be a whole number from %zu to %zu", what, least,
                                most);
    }
    *number = (size_t)real;
    return true;
}
