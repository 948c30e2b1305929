#include "team/runtime.h"

#include "agg/owner/startup.h"
#include "base/isolate.h"
#include "net/ucx/net.h"

wn_team_runtime_t wn_team_runtime;

typedef struct {
    int rank;
    int ranks;
} position_t;

static wn_status_t refuse_mpi(WN_UNUSED const wn_transport_params_t *params,
                              WN_UNUSED wn_transport_t **transport_p, wn_cause_t *cause)
{
    return wn_fail(cause, WN_ERR_NETWORK, "WINNOW_TRANSPORT=mpi is only for MPI programs");
}

static void runtime_init(void *argument)
{
    const position_t *own = argument;
    wn_context_params_t params = {.open_transport = {wn_ucx_transport_open, refuse_mpi},
                                  .other_library = "the program's other library"};
    wn_settings_t *settings = &wn_team_runtime.settings;
    bool are_valid = wn_owner_read_settings(settings, own->rank);

    if (settings->mode == WN_MODE_OBSERVE) {
        wn_log(own->rank == 0 ? WN_LOG_WARN : WN_LOG_DEBUG,
               "off: WINNOW_MODE=observe is only for MPI programs. To see the gain, time a run "
               "with WINNOW_DISABLE=1 and one without");
        settings->mode = WN_MODE_OFFLOAD;
        settings->disable = true;
    }
    wn_team_runtime.is_valid =
        wn_owner_open(&wn_team_runtime.context, params, settings, are_valid, own->rank, own->ranks);
}

void wn_team_runtime_start(int rank, int ranks)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool has_started;

    pthread_mutex_lock(&lock);
    if (!has_started) {
        has_started = true;
        wn_isolate(runtime_init, &(position_t){rank, ranks});
    }
    pthread_mutex_unlock(&lock);
}
