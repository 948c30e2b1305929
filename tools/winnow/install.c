#include "tools/winnow/install.h"

#include "base/log.h"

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

wn_status_t wn_install_find(wn_install_t *install)
{
    char self[PATH_MAX];
    const char *bin = realpath("/proc/self/exe", self) != NULL ? dirname(self) : BINDIR;

    if (install_try(install, bin, "/../lib") || install_try(install, bin, "/../lib64") ||
        install_try(install, LIBDIR, "")) {
        return WN_OK;
    }
    wn_error(WN_LIBRARY_NAME " is neither in %s/../lib nor in %s: run 'make install'", bin, LIBDIR);
    return WN_ERR_IO;
}
