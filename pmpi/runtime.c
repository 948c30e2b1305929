#include "pmpi/runtime.h"

#include "base/counters.h"
#include "base/trace.h"
#include "net/ucx/net.h"
#include "pmpi/diag/report_file.h"
#include "pmpi/isolate.h"
#include "pmpi/policy/datatype.h"
#include "pmpi/transport/transport.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

const wn_runtime_t *_Atomic wn_runtime_started;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static wn_runtime_t runtime;
static wn_context_t context;
static pid_t reporter; /* the process that is yet to finish its outputs; not a forked child */

static void runtime_ask_mpi(MPI_Comm comm)
{
    int thread_level = MPI_THREAD_MULTIPLE;
    int has_world = 0;

    PMPI_Initialized(&has_world);
    if (has_world) {
        PMPI_Query_thread(&thread_level);
    }
    wn_is_serial = thread_level != MPI_THREAD_MULTIPLE;
    PMPI_Comm_rank(has_world ? MPI_COMM_WORLD : comm, &runtime.rank);
    PMPI_Comm_size(has_world ? MPI_COMM_WORLD : comm, &runtime.ranks);
    wn_log_set_rank(runtime.rank);
}

static void runtime_choose_codec(void)
{
    const char *name = runtime.settings.kernels;

    runtime.codec = strcmp(name, "auto") == 0 ? wn_codec_at(0) : wn_codec_named(name);
    if (runtime.codec == NULL) {
        wn_error("WINNOW_KERNELS=%s is not valid: this processor's best is %s", name,
                 wn_codec_at(0)->name);
        runtime.is_valid = false;
    }
}

static void runtime_open_outputs(void)
{
    wn_settings_t *settings = &runtime.settings;

    settings->report.enabled |= settings->mode == WN_MODE_OBSERVE;
    settings->report.enabled &= runtime.rank == 0;
    if (settings->report.enabled) {
        wn_report_acknowledge();
    }
    if (settings->trace.enabled && runtime.is_valid) {
        runtime.is_valid = wn_trace_open(settings->trace.path, runtime.rank) == WN_OK;
    }
    if (settings->report.enabled && runtime.is_valid) {
        runtime.is_valid = wn_report_open(&context, runtime.ranks) == WN_OK;
    }
    reporter = runtime.is_valid ? getpid() : 0;
}

static void runtime_init(void *comm)
{
    const wn_settings_t *settings = &runtime.settings;

    runtime_ask_mpi(*(MPI_Comm *)comm);
    runtime.is_valid = wn_settings_read(&runtime.settings, environ) == WN_OK;
    wn_log_set_level(settings->log);
    if (runtime.rank == 0) {
        wn_settings_warn_unknown(environ);
        wn_settings_warn_unneeded(settings);
    }
    if (runtime.rank == 0 && settings->help) {
        wn_settings_print_help(stderr);
    }
    runtime_choose_codec();
    wn_datatypes_init();
    wn_context_init(&context, &(wn_context_params_t){settings,
                                                     runtime.codec,
                                                     {wn_ucx_transport_open, wn_mpi_transport_open},
                                                     NULL});
    runtime.context = &context;
    runtime_open_outputs();
    runtime.is_off = settings->disable || !runtime.is_valid;

    bool is_auto = settings->min_bytes == WN_SIZE_AUTO;
    runtime.min_bytes = is_auto ? WN_AUTO_MIN_BYTES : settings->min_bytes;
    runtime.large_bytes = is_auto ? WN_AUTO_LARGE_BYTES : settings->min_bytes;
    runtime.one_host_large_bytes = is_auto ? WN_AUTO_LARGE_BYTES_ONE_HOST : settings->min_bytes;
}

const wn_runtime_t *wn_runtime_start(MPI_Comm comm)
{
    pthread_mutex_lock(&lock);
    if (wn_runtime_started == NULL) {
        wn_isolate(runtime_init, (void *)&comm);
        wn_runtime_started = &runtime;
    }
    pthread_mutex_unlock(&lock);
    return &runtime;
}

/* The settings are read again once the rank is known, and only then are mistakes named. */
static void runtime_peek(WN_UNUSED void *unused)
{
    wn_log_set_level(WN_LOG_NONE);
    runtime.is_valid = wn_settings_read(&runtime.settings, environ) == WN_OK;
    wn_log_set_level(WN_LOG_WARN);
}

bool wn_runtime_needs_threads(void)
{
    const wn_settings_t *settings = &runtime.settings;

    if (wn_runtime_started == NULL) {
        wn_isolate(runtime_peek, NULL);
    }
    return runtime.is_valid && !settings->disable && settings->mode == WN_MODE_OFFLOAD &&
           wn_settings_list(settings, WN_SUM_IALLREDUCE);
}

void wn_runtime_turn_off(void)
{
    runtime.is_off = true;
}

static void runtime_report(WN_UNUSED void *unused)
{
    if (reporter != getpid()) {
        return;
    }
    reporter = 0;
    if (runtime.settings.report.enabled) {
        wn_report_close();
    }
    wn_trace_close();
}

/* For a program whose MPI_Finalize does not come through us. */
__attribute__((destructor)) static void runtime_report_at_exit(void)
{
    wn_isolate(runtime_report, NULL);
}

void wn_runtime_stop(void)
{
    runtime.is_off = true;
    runtime_report(NULL);
    wn_context_cleanup(&context);
}
