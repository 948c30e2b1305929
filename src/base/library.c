#include "base/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

/* Each of our shared objects has its own hidden copy of this function, so the function's address
 * identifies the object that called it. For the main program, which has no name here, dlinfo() may
 * crash. */
static void find_own_directory(char directory[PATH_MAX])
{
    struct link_map *self;
    Dl_info info;

    if (dladdr1((void *)find_own_directory, &info, (void **)&self, RTLD_DL_LINKMAP) == 0 ||
        self->l_name[0] == '\0' || dlinfo(self, RTLD_DI_ORIGIN, directory) != 0) {
        memcpy(directory, ".", sizeof ".");
    }
}

bool wn_library_find_module(const char *name, char path[PATH_MAX])
{
    char origin[PATH_MAX];
    const char *const places[][2] = {{origin, "/winnow"}, {origin, ""}, {PKGLIBDIR, ""}};

    find_own_directory(origin);
    for (size_t i = 0; i < WN_COUNT_OF(places); i++) {
        int length = snprintf(path, PATH_MAX, "%s%s/%s", places[i][0], places[i][1], name);

        if (length < PATH_MAX && access(path, F_OK) == 0) {
            return true;
        }
    }
    return false;
}
