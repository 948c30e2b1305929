/* The server runs on the daemon's main thread. It accepts control connections, limits their number,
 * and serves them. */
#ifndef WN_DAEMON_SERVER_H
#define WN_DAEMON_SERVER_H

#include "agg/daemon/control_conn.h"

#include <signal.h>

enum { WN_CONNECTIONS_MAX = 256, WN_UNAUTHENTICATED_MAX = 128 };

/* Serves until @must_stop is set and table->server_wakeup is signalled. It then closes the
 * listener, drains the job table, and returns when the last job has gone. */
void wn_server_run(wn_job_table_t *table, wn_listener_t *listener, const wn_token_t *token,
                   const volatile sig_atomic_t *must_stop);

#endif
