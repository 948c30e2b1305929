#include "agg/control/stats.h"

const char *const wn_policy_names[] = {"fair", "fifo", "pack", "srtf"};

const char *const wn_lane_activity_names[] = {"opening", "idle",    "waiting",
                                              "adding",  "stalled", "closing"};

const char *const wn_refusal_names[] = {"token", "frame",  "timeout", "connections",
                                        "jobs",  "memory", "lane"};

void wn_usage_add(wn_usage_t *total, const wn_usage_t *usage)
{
    total->calls += usage->calls;
    total->reduced += usage->reduced;
    total->received += usage->received;
    total->sent += usage->sent;
    total->waited += usage->waited;
}
