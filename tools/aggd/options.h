/* The command line of winnow-aggd. The settings supply its defaults. */
#ifndef WN_AGGD_OPTIONS_H
#define WN_AGGD_OPTIONS_H

#include "agg/daemon/options.h"
#include "tools/common/cli.h"

/* Returns WN_CLI_PROCEED or an exit status, as wn_cli_parse() does. */
int wn_daemon_options_parse(wn_daemon_options_t *options, int argc, char **argv);

#endif
