#include "tools/common/file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* The temporary file lies beside @path, because a rename cannot cross file systems. */
static FILE *temporary_open(const char *path, char temporary[PATH_MAX])
{
    if (snprintf(temporary, PATH_MAX, "%s.%ld.tmp", path, (long)getpid()) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    return fopen(temporary, "wxe");
}

bool wn_file_replace(const char *path, const char *text)
{
    char temporary[PATH_MAX];
    FILE *stream = temporary_open(path, temporary);

    if (stream == NULL) {
        return false;
    }

    bool is_written =
        fprintf(stream, "%s\n", text) >= 0 && fflush(stream) == 0 && fsync(fileno(stream)) == 0;
    if (fclose(stream) == 0 && is_written && rename(temporary, path) == 0) {
        return true;
    }

    int error = errno;
    unlink(temporary);
    errno = error;
    return false;
}

bool wn_file_can_replace(const char *path)
{
    char temporary[PATH_MAX];
    FILE *stream = temporary_open(path, temporary);

    if (stream == NULL) {
        return false;
    }
    fclose(stream);
    unlink(temporary);
    return true;
}
