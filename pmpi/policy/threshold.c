#include "pmpi/policy/threshold.h"

#include "base/loaded.h"
#include "pmpi/local/host.h"

#include <glob.h>

/* The MPI's small reduce waits for nobody, whereas ours waits for all. A non-blocking sum must pay
 * for waking a thread. */
static const struct {
    size_t one_host;
    size_t across_hosts;
} thresholds[WN_SUM_KINDS] = {
    [WN_SUM_ALLREDUCE] = {0, WN_AUTO_MIN_BYTES},
    [WN_SUM_REDUCE] = {64 * WN_KIB, 512 * WN_KIB},
    [WN_SUM_REDUCE_SCATTER] = {16 * WN_KIB, 512 * WN_KIB},
    [WN_SUM_IALLREDUCE] = {256 * WN_KIB, 512 * WN_KIB},
};

size_t wn_threshold(const wn_runtime_t *runtime, wn_sum_kind_t kind, bool is_on_one_host)
{
    if (runtime->settings.min_bytes != WN_SIZE_AUTO) {
        return runtime->settings.min_bytes;
    }
    return is_on_one_host ? thresholds[kind].one_host : thresholds[kind].across_hosts;
}

bool wn_threshold_is_met(const wn_runtime_t *runtime, wn_sum_kind_t kind, MPI_Comm comm,
                         size_t bytes)
{
    bool is_met_on_host = bytes >= wn_threshold(runtime, kind, true);
    bool is_met_across = bytes >= wn_threshold(runtime, kind, false);

    return is_met_on_host != is_met_across && wn_mpi_host_holds(comm) ? is_met_on_host
                                                                      : is_met_across;
}

/* Small sums have been timed only on tcp, and in host memory. This looks at the hardware and not at
 * the transport, because that may be chosen by a clock, and whether a sum is offloaded must not be.
 *
 * A timeout fails a team for good, though not on every rank at once, and small sums must outlast
 * it. */
bool wn_threshold_may_be_low(const wn_settings_t *settings)
{
    glob_t found;
    bool has_rdma = glob("/sys/class/{infiniband,cxi}/*", GLOB_BRACE, NULL, &found) == 0;

    globfree(&found);
    return !has_rdma && settings->timeout == 0 &&
           !(wn_loaded_runtimes() & (WN_LOADED_CUDA | WN_LOADED_OTHER_GPU));
}
