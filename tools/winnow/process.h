/* Starts other programs. No shell stands in between, so arguments arrive as they are. */
#ifndef WN_CLI_PROCESS_H
#define WN_CLI_PROCESS_H

#include "tools/winnow/words.h"

/* Becomes @argv, with @environment (NAME=VALUE words, or NULL) added to our own. If that fails,
 * says why and exits as a shell would. */
_Noreturn void wn_process_exec(char *const *argv, const wn_words_t *environment);

/* Runs the same as a child, and adds the lines of its standard output to @lines. A signal that
 * asks us to stop goes to the child. Gives the exit status as a shell would. */
int wn_process_capture(char *const *argv, const wn_words_t *environment, wn_words_t *lines);

#endif
