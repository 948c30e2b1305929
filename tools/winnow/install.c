#include "tools/winnow/install.h"

#include "base/log.h"
#include "tools/common/text.h"

#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool install_try(wn_install_t *install, const char *base, const char *rest)
{
    char path[PATH_MAX];

    if ((size_t)snprintf(path, sizeof path, "%s%s", base, rest) >= sizeof path ||
        realpath(path, install->directory) == NULL) {
        return false;
    }
    snprintf(install->library, sizeof install->library, "%s/" WN_LIBRARY_NAME, install->directory);
    return access(install->library, R_OK) == 0;
}

static const char *own_directory(char buffer[PATH_MAX])
{
    return realpath("/proc/self/exe", buffer) != NULL ? dirname(buffer) : BINDIR;
}

char *wn_install_sibling(const char *name)
{
    char self[PATH_MAX];

    return wn_text_format("%s/%s", own_directory(self), name);
}

wn_status_t wn_install_find(wn_install_t *install)
{
    char self[PATH_MAX];
    const char *bin = own_directory(self);

    if (install_try(install, bin, "/../lib") || install_try(install, bin, "/../lib64") ||
        install_try(install, LIBDIR, "")) {
        return WN_OK;
    }
    wn_error(WN_LIBRARY_NAME " is neither in %s/../lib nor in %s: run 'make install'", bin, LIBDIR);
    return WN_ERR_IO;
}
