/* What a reader needs to repeat a series of trials: versions, hosts, the command and the settings.
 * Of the environment, which may hold secrets, only chosen names are taken. */
#ifndef WN_CLI_RECORD_H
#define WN_CLI_RECORD_H

#include "tools/winnow/launcher.h"

void wn_record_print(char *const *command, const wn_launch_t *launch, FILE *stream);

#endif
