/* The thread that opens and closes lanes. Both are slow, so neither the server nor an adder does
 * them. */
#ifndef WN_DAEMON_PORTER_H
#define WN_DAEMON_PORTER_H

#include "agg/daemon/roster.h"

/* Returns when the roster is drained. */
void wn_porter_run(wn_roster_t *roster, const wn_net_options_t *net_options);

#endif
