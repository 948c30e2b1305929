#include "base/module.h"

#include "base/util.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

/* Each of our shared objects has its own hidden copy of this function, so the function's address
 * identifies the object that called it. The main program has no name here, and dlinfo() may crash
 * for it. */
static void find_own_directory(char directory[PATH_MAX])
{
    struct link_map *self;
    Dl_info info;

    if (dladdr1((void *)find_own_directory, &info, (void **)&self, RTLD_DL_LINKMAP) == 0 ||
        self->l_name[0] == '\0' || dlinfo(self, RTLD_DI_ORIGIN, directory) != 0) {
        snprintf(directory, PATH_MAX, ".");
    }
}

bool wn_module_find(const char *name, char path[PATH_MAX])
{
    static const char *const subdirectories[] = {"/winnow", ""};
    char origin[PATH_MAX];

    find_own_directory(origin);
    for (size_t i = 0; i < WN_COUNT_OF(subdirectories); i++) {
        int length = snprintf(path, PATH_MAX, "%s%s/%s", origin, subdirectories[i], name);

        if (length < PATH_MAX && access(path, F_OK) == 0) {
            return true;
        }
    }
    return false;
}
