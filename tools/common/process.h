/* Starts other programs. No shell stands in between, so arguments arrive as they are. */
#ifndef WN_COMMON_PROCESS_H
#define WN_COMMON_PROCESS_H

#include "tools/common/strvec.h"

#include <sys/types.h>

/* Becomes @argv, with @environment (NAME=VALUE words, or NULL) added to our own. If that fails,
 * says why and exits as a shell would. */
_Noreturn void wn_process_exec(char *const *argv, const wn_strvec_t *environment);

/* Runs the same as a child, and adds the lines of its standard output to @lines. Gives the exit
 * status as a shell would. */
int wn_process_capture(char *const *argv, const wn_strvec_t *environment, wn_strvec_t *lines);

/* From now on a signal that asks us to stop only ends the child of the moment, and keeps later ones
 * from being captured or run. We go on. */
void wn_process_defer_stop(void);

/* The exit status that such a signal calls for, or 0 if none has come. */
int wn_process_stop_status(void);

/* After wn_process_defer_stop(), runs a child with both its outputs on the descriptor @log, or on
 * ours if that is -1. Gives its own exit status as a shell would. */
int wn_process_run(char *const *argv, const wn_strvec_t *environment, int log);

/* The same, on our outputs, for what must run even after such a signal. */
int wn_process_run_cleanup(char *const *argv);

/* Starts a child that has no input, is out of the terminal's reach, and gets SIGTERM if we die.
 * Gives its id, and in @output a pipe from it; or else -1. */
pid_t wn_process_start_service(char *const *argv, int *output);

#endif
