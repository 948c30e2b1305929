/* The daemon's command line, over the defaults that the settings give. */
#ifndef WN_DAEMON_OPTIONS_H
#define WN_DAEMON_OPTIONS_H

#include "agg/control/census.h"
#include "base/settings.h"

enum { WN_ADDERS_MAX = 64 };

typedef struct {
    wn_settings_t settings;
    wn_endpoint_t listen;
    const char *token_file;
    size_t memory;
    wn_policy_kind_t policy;
    unsigned threads;
    bool is_answered; /* --help or --version has been printed, and nothing else is set */
} wn_daemon_options_t;

/* Logs what is wrong. */
wn_status_t wn_daemon_options_parse(wn_daemon_options_t *options, int argc, char **argv);

#endif
