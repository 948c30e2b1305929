/* Libraries that are opened with dlopen() at first need instead of being linked. The user's program
 * then pays nothing for a library that its job does not use, and never sees that library's
 * symbols. */
#ifndef WN_BASE_LIBRARY_H
#define WN_BASE_LIBRARY_H

#include "base/log.h"

#include <stdbool.h>

typedef struct {
    const char *name;
    void **slot;
} wn_symbol_t;

/* For a list of functions given as a macro, LIST(X): the fields of a table of pointers to them. */
#define WN_LIBRARY_FIELD(name) __typeof__(name) *(name);

/* Opens @soname, never to close it, and fills in each symbol's slot. On failure, the cause names
 * @package. */
bool wn_library_load(const char *soname, const char *package, const wn_symbol_t *symbols,
                     size_t count, wn_cause_t *cause);

#endif
