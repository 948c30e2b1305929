/* The keys of OmniReduce's omnireduce.cfg, and the settings that they stand for. */
#ifndef WN_BASE_SETTINGS_OMNIREDUCE_H
#define WN_BASE_SETTINGS_OMNIREDUCE_H

#include "base/settings/sources.h"

#define WN_OMNIREDUCE_SECTION "omnireduce"

bool wn_omnireduce_has_key(const char *name);

/* Takes an entry of that section from the sources' file. */
wn_status_t wn_omnireduce_take(wn_sources_t *sources, const wn_ini_entry_t *entry);

#endif
