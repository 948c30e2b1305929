#include "net/ucx/memlock.h"

#include <linux/capability.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* UCX's pools grow by 20 to 40 MiB at a time, and a small job on one port overruns 64 MiB. */
#define LEAST (256 * WN_MIB)

static bool may_lock_any_amount(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective & CAP_TO_MASK(CAP_IPC_LOCK));
}

size_t wn_memlock_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ||
        may_lock_any_amount()) {
        return SIZE_MAX;
    }
    return limit.rlim_cur;
}

wn_status_t wn_memlock_check(const char *transports, wn_cause_t *cause)
{
    bool has_rdma = strstr(transports, "_verbs/") != NULL || strstr(transports, "_mlx5/") != NULL;
    size_t limit = has_rdma ? wn_memlock_limit() : SIZE_MAX;

    if (limit < LEAST) {
        return wn_fail(cause, WN_ERR_NO_MEMORY,
                       "RDMA needs %zu MiB of locked memory, and the limit is %zu KiB: set 'ulimit "
                       "-l unlimited', or WINNOW_UCX_TLS=^ib to do without RDMA",
                       LEAST / WN_MIB, limit / WN_KIB);
    }
    return WN_OK;
}
