/* The parsed value of every setting. */
#ifndef WN_BASE_SETTINGS_VALUES_H
#define WN_BASE_SETTINGS_VALUES_H

#include "base/value.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define WN_SIZE_AUTO SIZE_MAX

typedef enum { WN_FALLBACK_WARN, WN_FALLBACK_SILENT, WN_FALLBACK_ERROR } wn_fallback_t;

typedef enum { WN_MODE_OFFLOAD, WN_MODE_OBSERVE } wn_mode_t;

/* In the order of WN_SUM_NAMES. */
typedef enum {
    WN_SUM_ALLREDUCE,
    WN_SUM_REDUCE,
    WN_SUM_REDUCE_SCATTER,
    WN_SUM_IALLREDUCE,
    WN_SUM_KINDS
} wn_sum_kind_t;

#define WN_SUM_NAMES "allreduce|reduce|reduce_scatter|iallreduce"

static inline const char *wn_sum_kind_name(wn_sum_kind_t kind)
{
    static const char *const names[] = {"allreduce", "reduce", "reduce_scatter", "iallreduce"};

    return names[kind];
}

typedef enum { WN_CHOOSE_AUTO, WN_CHOOSE_UCX, WN_CHOOSE_MPI } wn_transport_choice_t;

typedef enum { WN_GPUDIRECT_AUTO, WN_GPUDIRECT_OFF, WN_GPUDIRECT_ON } wn_gpudirect_t;

/* Where some output goes: nowhere, to standard error, or to a file. */
typedef struct {
    bool enabled;
    char path[PATH_MAX]; /* empty for standard error */
} wn_output_t;

enum { WN_IB_AUTO = -1 };

/* The user's choice of RDMA port. A number that is left to UCX is WN_IB_AUTO. */
typedef struct {
    char device[64]; /* empty for any */
    int port;
    int gid_index;
    int service_level;
} wn_ib_settings_t;

enum { WN_SETTINGS_UNNEEDED_SIZE = 256 };

typedef struct {
    char config[PATH_MAX];
    char unneeded[WN_SETTINGS_UNNEEDED_SIZE]; /* the keys in that file that have no effect */
    bool disable;
    bool help;
    bool horovod_fp16;
    bool shm;
    bool cuda_ipc;
    int transport;        /* a wn_transport_choice_t */
    int streams;          /* 0 for auto */
    int gpudirect;        /* a wn_gpudirect_t */
    int gpu_sums;         /* a winnow_gpu_sums_t */
    int mode;             /* a wn_mode_t */
    int log;              /* a wn_log_level_t */
    int fallback;         /* a wn_fallback_t */
    unsigned collectives; /* a bit for each wn_sum_kind_t */
    size_t min_bytes;
    int lossless; /* never, auto, always */
    double threshold;
    char kernels[16];
    unsigned threads;
    wn_cores_t cores;       /* none: the rank's own */
    unsigned stall_warning; /* seconds */
    unsigned timeout;       /* seconds */
    unsigned init_timeout;  /* seconds */
    char plan[PATH_MAX];
    wn_endpoints_t aggregators;
    char token_file[PATH_MAX];
    unsigned aggregator_timeout; /* seconds */
    wn_cores_t aggregator_cores; /* for the daemon's threads; none: unpinned */
    size_t aggregator_window;
    char job_name[64];
    size_t job_work; /* bytes; 0 if not known */
    wn_ib_settings_t ib;
    wn_output_t report;
    wn_output_t trace;
} wn_settings_t;

/* Whether WINNOW_COLLECTIVES lists @kind. */
static inline bool wn_settings_list(const wn_settings_t *settings, wn_sum_kind_t kind)
{
    return settings->collectives >> kind & 1;
}

#endif
