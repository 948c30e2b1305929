#include "base/library.h"

#include <dlfcn.h>

bool wn_library_load(const char *soname, const char *package, const wn_symbol_t *symbols,
                     size_t count, wn_cause_t *cause)
{
    void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);

    if (library == NULL) {
        return wn_fail(cause, false, "%s: install %s", dlerror(), package);
    }
    for (size_t i = 0; i < count; i++) {
        *symbols[i].slot = dlsym(library, symbols[i].name);
        if (*symbols[i].slot == NULL) {
            return wn_fail(cause, false, "this %s is too old: it lacks %s", package,
                           symbols[i].name);
        }
    }
    return true;
}
