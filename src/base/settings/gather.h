/* Finds each setting's text: in the environment, or else in the file that WINNOW_CONFIG names, or
 * else among the table's defaults. */
#ifndef WN_BASE_SETTINGS_GATHER_H
#define WN_BASE_SETTINGS_GATHER_H

#include "base/settings/sources.h"

/* Gives every setting a text, even if the file has errors, which are logged. The caller must call
 * wn_sources_cleanup() whatever the result. */
wn_status_t wn_sources_gather(wn_sources_t *sources, char *const *environment);

#endif
