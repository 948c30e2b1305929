/* Finds the shared objects that belong to Winnow: the engines, the CUDA module and the marker. */
#ifndef WN_BASE_MODULE_H
#define WN_BASE_MODULE_H

#include <limits.h>
#include <stdbool.h>

/* Gives the path of the module @name, and returns whether it exists. It looks only beside the
 * calling library, so that an installation can be moved. */
bool wn_module_find(const char *name, char path[PATH_MAX]);

#endif
