/* All JSON that Winnow reads or writes goes through Jansson. The library is opened at first need,
 * and reached only through the table wn_json. */
#ifndef WN_BASE_JSON_H
#define WN_BASE_JSON_H

#include "base/library.h"

#include <jansson.h>

#define WN_JSON_FUNCTIONS(X)  \
    X(json_array_append_new)  \
    X(json_array_get)         \
    X(json_array_size)        \
    X(json_delete)            \
    X(json_dumps)             \
    X(json_load_file)         \
    X(json_loadb)             \
    X(json_number_value)      \
    X(json_object_get)        \
    X(json_object_iter)       \
    X(json_object_iter_key)   \
    X(json_object_iter_next)  \
    X(json_object_iter_value) \
    X(json_object_set_new)    \
    X(json_pack)              \
    X(json_string_value)      \
    X(json_unpack)            \
    X(json_vpack_ex)

typedef struct {
    WN_JSON_FUNCTIONS(WN_LIBRARY_FIELD)
} wn_json_t;

extern wn_json_t wn_json;

/* Fills wn_json. Any thread may call it, any number of times. */
bool wn_json_load(wn_cause_t *cause);

/* To write JSON, build a value with wn_json.json_pack() and the functions below. Each of them takes
 * over the values that it is given, and accepts NULL for a value that could not be built. A failure
 * therefore travels up to the final write, which is the only call that needs a check. */

/* These return @array or @object, or NULL on failure. */
json_t *wn_json_append(json_t *array, json_t *item);
json_t *wn_json_set(json_t *object, const char *key, json_t *value);

/* Jansson's integers are signed, so a count above INT64_MAX becomes a real number. */
json_t *wn_json_count(uint64_t count);

typedef enum { WN_JSON_ONE_LINE, WN_JSON_INDENTED } wn_json_layout_t;

/* Returns the text for the caller to free, or NULL with errno set. Reals get up to 15 digits. */
char *wn_json_text(json_t *value, wn_json_layout_t layout);

/* Writes that text and a newline. On failure, errno says why. */
bool wn_json_write(json_t *value, wn_json_layout_t layout, FILE *stream);

enum { WN_DOCUMENT_MAX = 4 * 1024 * 1024, WN_DOCUMENT_DEPTH_MAX = 32 };

/* A plan, topology or sketch that is being read: an object that names its format and version. */
typedef struct {
    const char *path; /* for messages */
    json_t *root;
    wn_cause_t *cause;
} wn_document_t;

/* The bytes of a file of up to WN_DOCUMENT_MAX, for the caller to free; or NULL. */
char *wn_document_read(const char *path, size_t *size, wn_cause_t *cause);

/* Parses @text, which may start with a BOM. It must be of @format, in a version up to @version.
 * Here and below, false means that the cause has been set. Close the document in any case. */
bool wn_document_parse(wn_document_t *document, const char *path, const char *text, size_t size,
                       const char *format, int version, wn_cause_t *cause);
void wn_document_close(wn_document_t *document);

/* Sets the cause, after the file's name. */
void wn_document_complain(const wn_document_t *document, const char *format, ...) WN_PRINTF(2, 3);
#define wn_document_fail(document, ...) (wn_document_complain(document, __VA_ARGS__), false)

/* Whether @value, which messages call @what, is an object with no keys but those of "a|b|c". The
 * key "comment" is allowed anywhere. */
bool wn_document_object(const wn_document_t *document, json_t *value, const char *what,
                        const char *keys);

/* A number from @least to @most, perhaps a whole one. If @value is NULL, @number is left alone. */
bool wn_document_real(const wn_document_t *document, const json_t *value, const char *what,
                      double least, double most, double *number);
bool wn_document_size(const wn_document_t *document, const json_t *value, const char *what,
                      size_t least, size_t most, size_t *number);

#endif
