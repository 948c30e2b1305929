/* Finds the library that was installed with this program, even if the prefix has been moved. */
#ifndef WN_WINNOW_INSTALL_H
#define WN_WINNOW_INSTALL_H

#include "base/status.h"

#include <limits.h>

#define WN_LIBRARY_NAME "libwinnow.so"

typedef struct {
    char directory[PATH_MAX];
    char library[PATH_MAX + sizeof WN_LIBRARY_NAME];
} wn_install_t;

wn_status_t wn_install_find(wn_install_t *install);

/* The path of the program @name beside this one, for the caller to free. */
char *wn_install_sibling(const char *name);

#endif
