#include "base/settings/sources.h"

wn_status_t wn_sources_take(wn_sources_t *sources, const wn_setting_t *setting,
                            const wn_ini_entry_t *entry, const char *text)
{
    wn_source_t *source = &sources->of[setting - wn_setting_table];

    if (source->entry != NULL) {
        return wn_inifile_fail(&sources->file, entry->line,
                               "%s is already set, by %s on line %u: remove one", entry->key,
                               source->entry->key, source->entry->line);
    }
    *source = (wn_source_t){text, entry};
    return WN_OK;
}

void wn_sources_cleanup(wn_sources_t *sources)
{
    wn_inifile_cleanup(&sources->file);
}
