#include "base/rlimit.h"

#include "base/util.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MARGIN = 4 };

/* Returns the bytes of address space in use, or SIZE_MAX if there is no descriptor to ask with. */
static size_t memory_in_use(void)
{
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    char pages[32] = "";

    if (file < 0) {
        return SIZE_MAX;
    }

    ssize_t length = read(file, pages, sizeof pages - 1);
    close(file);
    return length > 0 ? strtoull(pages, NULL, 10) * getpagesize() : SIZE_MAX;
}

static size_t limit_of(int resource)
{
    struct rlimit limit;

    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

/* ulimit -d covers only a part of the address space, so counting all of it errs on the safe side.
 */
wn_status_t wn_rlimit_check_memory(size_t bytes, const char *user, wn_cause_t *cause)
{
    size_t limit = WN_MIN(limit_of(RLIMIT_AS), limit_of(RLIMIT_DATA));
    size_t left = limit == SIZE_MAX ? SIZE_MAX : limit - WN_MIN(limit, memory_in_use());

    if (left >= MARGIN * bytes) {
        return WN_OK;
    }
    return wn_fail(
        cause, WN_ERR_LIMIT, "ulimit -%c leaves %zu MiB, and %s is taken only if %zu MiB are left",
        limit == limit_of(RLIMIT_AS) ? 'v' : 'd', left / WN_MIB, user, MARGIN * bytes / WN_MIB);
}

/* The kernel hands out the lowest free numbers, so the search starts with the highest. */
wn_status_t wn_rlimit_check_descriptors(unsigned count, const char *user, wn_cause_t *cause)
{
    unsigned left = 0;

    for (int number = (int)WN_MIN(limit_of(RLIMIT_NOFILE), (size_t)INT32_MAX);
         number-- > 0 && left < MARGIN * count;) {
        left += fcntl(number, F_GETFD) < 0;
    }
    if (left >= MARGIN * count) {
        return WN_OK;
    }
    return wn_fail(cause, WN_ERR_LIMIT,
                   "ulimit -n leaves %u descriptors, and %s is taken only if %u are left", left,
                   user, MARGIN * count);
}
