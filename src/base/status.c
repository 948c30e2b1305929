#include "base/status.h"

const char *wn_status_string(wn_status_t status)
{
    switch (status) {
    case WN_OK:
        return "success";
    case WN_IN_PROGRESS:
        return "in progress";
    case WN_ERR_NO_MEMORY:
        return "out of memory";
    case WN_ERR_INVALID:
        return "invalid input";
    case WN_ERR_NETWORK:
        return "UCX failed";
    case WN_ERR_MPI:
        return "an MPI call failed";
    case WN_ERR_PROTOCOL:
        return "malformed message";
    case WN_ERR_MISMATCH:
        return "ranks disagree";
    case WN_ERR_IO:
        return "input or output failed";
    case WN_ERR_DEVICE:
        return "CUDA failed";
    case WN_ERR_AGGREGATOR:
        return "an aggregator was lost";
    case WN_ERR_TIMEOUT:
        return "it timed out";
    case WN_ERR_PEER:
        return "another rank failed";
    case WN_ERR_LIMIT:
        return "a resource limit is too low";
    }
    return "unknown status";
}
