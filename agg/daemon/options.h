/* How a daemon is to run. winnow-aggd fills this in from its command line and the settings. */
#ifndef WN_DAEMON_OPTIONS_H
#define WN_DAEMON_OPTIONS_H

#include "agg/control/stats.h"
#include "base/settings.h"

enum { WN_PROGRESS_THREADS_MAX = 64 };

typedef struct {
    wn_settings_t settings;
    wn_endpoint_t listen;
    const char *token_file;
    size_t memory;
    wn_policy_kind_t policy;
    unsigned threads;
} wn_daemon_options_t;

#endif
