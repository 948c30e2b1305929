/* Starts other programs. No shell stands in between, so arguments arrive as they are. */
#ifndef WN_COMMON_PROCESS_H
#define WN_COMMON_PROCESS_H

#include "tools/common/strvec.h"

#include <sys/types.h>

/* Executes @argv in place of this process, with @environment (NAME=VALUE strings, or NULL) added to
 * our own. If that fails, it says why and exits as a shell would. */
_Noreturn void wn_process_exec(char *const *argv, const wn_strvec_t *environment);

/* Runs @argv as a child, and adds the lines of its standard output to @lines. Returns the exit
 * status as a shell would. */
int wn_process_capture(char *const *argv, const wn_strvec_t *environment, wn_strvec_t *lines);

/* After this call, a stop signal such as SIGINT or SIGTERM no longer ends this process. It ends the
 * current child, and keeps wn_process_capture() and wn_process_run() from running any more, so that
 * the caller can clean up. */
void wn_process_defer_stop(void);

/* Returns the exit status for the stop signal that has come, or 0 if none has. */
int wn_process_stop_status(void);

/* After wn_process_defer_stop(), runs a child with both its outputs on the descriptor @log, or on
 * ours if that is -1. Gives its own exit status as a shell would. */
int wn_process_run(char *const *argv, const wn_strvec_t *environment, int log);

/* Runs a child even after a stop signal, for a command that cleans up. */
int wn_process_run_cleanup(char *const *argv);

/* Starts a background child, which has no input and no controlling terminal, and gets SIGTERM if
 * this process dies. Returns its id, with a pipe from its standard output in @output; or returns
 * -1. */
pid_t wn_process_start_service(char *const *argv, int *output);

#endif
