/* What a reader needs to repeat a series of trials: versions, hosts, the command and the settings.
 * Of the environment, which may hold secrets, only chosen names are taken. */
#ifndef WN_WINNOW_RUN_SYSTEM_INFO_H
#define WN_WINNOW_RUN_SYSTEM_INFO_H

#include "tools/winnow/launch/launcher.h"

void wn_system_info_print(char *const *command, const wn_launch_t *launch, FILE *stream);

#endif
