/* The command line of winnow-aggd. The settings supply its defaults. */
#ifndef WN_AGGD_OPTIONS_H
#define WN_AGGD_OPTIONS_H

#include "agg/daemon/options.h"

/* Logs what is wrong. Exits after --help or --version. */
wn_status_t wn_daemon_options_parse(wn_daemon_options_t *options, int argc, char **argv);

#endif
