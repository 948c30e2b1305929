#include "pmpi/runtime.h"

#include "base/counters.h"
#include "base/isolate.h"
#include "net/ucx/net.h"
#include "pmpi/policy/datatype.h"
#include "pmpi/transport/transport.h"

#include <pthread.h>
#include <unistd.h>

const wn_runtime_t *_Atomic wn_runtime_started;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static wn_runtime_t runtime;
static wn_context_t context;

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
}

static void runtime_init(void *comm)
{
    wn_context_params_t params = {.open_transport = {wn_ucx_transport_open, wn_mpi_transport_open},
                                  .other_library = "the real MPI"};
    wn_settings_t *settings = &runtime.settings;

    runtime_ask_mpi(*(MPI_Comm *)comm);
    wn_datatypes_init();
    runtime.is_valid =
        wn_owner_open(&context, params, settings, wn_owner_read_settings(settings, runtime.rank),
                      runtime.rank, runtime.ranks);
    runtime.codec = context.params.codec;
    runtime.context = &context;
    runtime.is_off = settings->disable || !runtime.is_valid;
    runtime.min_bytes =
        settings->min_bytes == WN_SIZE_AUTO ? WN_AUTO_MIN_BYTES : settings->min_bytes;
    runtime.large_bytes = wn_large_bytes(settings, false);
    runtime.one_host_large_bytes = wn_large_bytes(settings, true);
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

void wn_runtime_stop(void)
{
    runtime.is_off = true;
    wn_owner_close_outputs();
    wn_context_cleanup(&context);
}
