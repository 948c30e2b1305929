#include "agg/owner/startup.h"

#include "agg/owner/report_file.h"
#include "base/isolate.h"
#include "base/trace.h"

#include <string.h>
#include <unistd.h>

static pid_t reporter; /* the process that is yet to finish its outputs; not a forked child */
static bool has_report;

bool wn_owner_read_settings(wn_settings_t *settings, int rank)
{
    wn_log_set_rank(rank);

    bool are_valid = wn_settings_read(settings, environ) == WN_OK;
    wn_log_set_level(settings->log);
    if (rank == 0) {
        wn_settings_warn_unknown(environ);
        wn_settings_warn_unneeded(settings);
    }
    if (rank == 0 && settings->help) {
        wn_settings_print_help(stderr);
    }
    return are_valid;
}

static const wn_codec_t *choose_codec(const char *name)
{
    const wn_codec_t *codec = strcmp(name, "auto") == 0 ? wn_codec_at(0) : wn_codec_named(name);

    if (codec == NULL) {
        wn_error("WINNOW_KERNELS=%s is not valid: this processor's best is %s", name,
                 wn_codec_at(0)->name);
    }
    return codec;
}

bool wn_owner_open(wn_context_t *context, wn_context_params_t params, wn_settings_t *settings,
                   bool are_valid, int rank, int ranks)
{
    params.settings = settings;
    params.codec = choose_codec(settings->kernels);
    wn_context_init(context, &params);

    has_report = rank == 0 && (settings->report.enabled || settings->mode == WN_MODE_OBSERVE);
    settings->report.enabled = has_report;
    if (has_report) {
        wn_report_acknowledge();
    }
    if (!are_valid || params.codec == NULL ||
        (settings->trace.enabled && wn_trace_open(settings->trace.path, rank) != WN_OK) ||
        (has_report && wn_report_open(context, ranks) != WN_OK)) {
        return false;
    }
    reporter = getpid();
    return true;
}

static void close_outputs(WN_UNUSED void *unused)
{
    if (has_report) {
        wn_report_close();
    }
    wn_trace_close();
}

__attribute__((destructor)) void wn_owner_close_outputs(void)
{
    if (reporter == getpid()) {
        reporter = 0;
        wn_isolate(close_outputs, NULL);
    }
}
