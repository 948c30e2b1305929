/* A library to preload. It holds each write to the standard error back for a second, as a loaded
 * machine might. */
#include "base/util.h"

#include <stdio.h>
#include <unistd.h>

static ssize_t write_late(WN_UNUSED void *cookie, const char *text, size_t size)
{
    sleep(1);
    return write(STDERR_FILENO, text, size);
}

static __attribute__((constructor)) void replace_stderr(void)
{
    stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_late});
    setvbuf(stderr, NULL, _IOLBF, 0);
}
