#include "tools/winnow/receipt.h"

#include "base/log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool create_in(const char *directory, char *path)
{
    if (directory == NULL ||
        (size_t)snprintf(path, PATH_MAX, "%s/.winnow-report-XXXXXX", directory) >= PATH_MAX) {
        return false;
    }

    int file = mkstemp(path);
    return file >= 0 && close(file) == 0;
}

/* Prefers the working directory, because rank 0 may be on another host, which is more likely to
 * share that than /tmp. */
bool wn_receipt_create(char path[PATH_MAX])
{
    char here[PATH_MAX];

    if (create_in(getcwd(here, sizeof here), path) || create_in(getenv("TMPDIR"), path) ||
        create_in("/tmp", path)) {
        return true;
    }
    wn_error("cannot create a file for Winnow's report here or in /tmp: %s", strerror(errno));
    return false;
}
