/* A thread that progresses its share of the lanes, and sleeps when none has work. */
#ifndef WN_DAEMON_ADDER_H
#define WN_DAEMON_ADDER_H

#include "agg/daemon/roster.h"

/* Returns when the roster is drained. */
void wn_adder_run(wn_roster_t *roster, unsigned index);

#endif
