/* The statistics that a daemon reports to a query: its limits, its lanes and its traffic. */
#ifndef WN_CONTROL_STATS_H
#define WN_CONTROL_STATS_H

#include <stdint.h>

enum { WN_JOBS_MAX = 64, WN_NAME_SIZE = 64 };

typedef enum {
    WN_POLICY_FAIR,
    WN_POLICY_FIFO,
    WN_POLICY_PACK,
    WN_POLICY_SRTF,
    WN_POLICY_COUNT
} wn_policy_kind_t;

#define WN_POLICY_CHOICES "fair|fifo|pack|srtf"

typedef enum {
    WN_LANE_OPENING,
    WN_LANE_IDLE,
    WN_LANE_WAITING, /* the policy has not yet let its call add */
    WN_LANE_ADDING,
    WN_LANE_STALLED, /* it may add, but its call gets no further */
    WN_LANE_CLOSING,
    WN_LANE_ACTIVITY_COUNT
} wn_lane_activity_t;

typedef enum {
    WN_REFUSED_TOKEN,
    WN_REFUSED_FRAME,
    WN_REFUSED_TIMEOUT,
    WN_REFUSED_CONNECTIONS,
    WN_REFUSED_JOBS,
    WN_REFUSED_MEMORY,
    WN_REFUSED_LANE, /* the request was bad, or its lane could not be opened */
    WN_REFUSED_COUNT
} wn_refusal_t;

typedef struct {
    uint64_t calls;
    uint64_t reduced; /* total size of the calls' buffers, in bytes */
    uint64_t received;
    uint64_t sent;
    uint64_t waited; /* nanoseconds for which the policy held calls back */
} wn_usage_t;

typedef struct {
    uint64_t lane; /* lanes are numbered from 1, in order of admission */
    char name[WN_NAME_SIZE];
    char peer[WN_NAME_SIZE];
    unsigned activity; /* a wn_lane_activity_t */
    unsigned thread;
    unsigned ranks;
    uint64_t memory;
    uint64_t work;
    uint64_t age; /* nanoseconds */
    wn_usage_t usage;
} wn_job_stats_t;

typedef struct {
    char version[WN_NAME_SIZE];
    unsigned policy; /* a wn_policy_kind_t */
    unsigned threads;
    unsigned connections;
    uint64_t uptime; /* nanoseconds */
    uint64_t memory_limit;
    uint64_t memory_reserved;
    uint64_t granted; /* lanes granted since the daemon started */
    wn_usage_t total; /* summed over all those lanes */
    uint64_t refusals[WN_REFUSED_COUNT];
    unsigned job_count;
    wn_job_stats_t jobs[WN_JOBS_MAX];
} wn_daemon_stats_t;

extern const char *const wn_policy_names[WN_POLICY_COUNT];
extern const char *const wn_lane_activity_names[WN_LANE_ACTIVITY_COUNT];
extern const char *const wn_refusal_names[WN_REFUSED_COUNT];

void wn_usage_add(wn_usage_t *total, const wn_usage_t *usage);

#endif
