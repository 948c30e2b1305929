/* Small operations on strings and paths. If memory runs out, the program exits. */
#ifndef WN_COMMON_TEXT_H
#define WN_COMMON_TEXT_H

#include "base/util.h"

#include <stdarg.h>
#include <stdbool.h>

/* Returns @memory, which an allocator has just returned, or exits if it is NULL. */
void *wn_check_alloc(void *memory) __attribute__((returns_nonnull));

/* Returns a formatted string, for the caller to free. */
char *wn_text_format(const char *format, ...) WN_PRINTF(1, 2);
char *wn_text_vformat(const char *format, va_list arguments) WN_PRINTF(1, 0);

/* Returns what follows @prefix in @text, or NULL if @text does not start with it. */
const char *wn_text_after(const char *text, const char *prefix);

/* Whether @text is one of the words in @choices, which are written "a|b|c". Case is ignored. */
bool wn_text_is_among(const char *text, const char *choices);

/* Returns an absolute path, for the caller to free. Symbolic links are not resolved, because they
 * may point elsewhere on the other hosts that will use the path. */
char *wn_path_absolute(const char *path);

#endif
