#include "base/settings/gather.h"

#include "base/settings/omnireduce.h"

#include <string.h>
#include <strings.h>

static const char *environment_find(char *const *environment, const wn_setting_t *setting)
{
    for (; *environment != NULL; environment++) {
        const char *value = wn_setting_value(setting, *environment);

        if (value != NULL && *value != '\0') {
            return value;
        }
    }
    return NULL;
}

static wn_status_t refuse_unknown(const wn_inifile_t *file, const wn_ini_entry_t *entry)
{
    const wn_setting_t *nearest = wn_setting_guess(entry->key, strlen(entry->key));

    if (wn_omnireduce_has_key(entry->key)) {
        return wn_inifile_fail(file, entry->line, "%s is OmniReduce's: put it under [omnireduce]",
                               entry->key);
    }
    if (strncasecmp(wn_setting_bare(entry->key), "UCX_", strlen("UCX_")) == 0) {
        return wn_inifile_fail(file, entry->line, "%s is UCX's: set it in the environment",
                               entry->key);
    }
    if (nearest != NULL) {
        return wn_inifile_fail(file, entry->line, "%s is not a setting: did you mean %s?",
                               entry->key, wn_setting_bare(nearest->name));
    }
    return wn_inifile_fail(file, entry->line, "%s is not a setting: 'winnow info' lists them",
                           entry->key);
}

static wn_status_t take_own(wn_sources_t *sources, const wn_ini_entry_t *entry)
{
    const wn_setting_t *setting = wn_setting_find(entry->key);

    if (setting == NULL) {
        return refuse_unknown(&sources->file, entry);
    }
    if (setting == wn_setting_find("CONFIG")) {
        return wn_inifile_fail(&sources->file, entry->line,
                               "one settings file cannot name another: remove %s", entry->key);
    }
    return wn_sources_take(sources, setting, entry, entry->value);
}

static wn_status_t refuse_section(const wn_inifile_t *file, const wn_ini_entry_t *entry)
{
    size_t length = strlen(entry->section);
    bool is_ours = wn_edit_distance(entry->section, length, "winnow") <=
                   wn_edit_distance(entry->section, length, WN_OMNIREDUCE_SECTION);

    return wn_inifile_fail(file, entry->section_line, "[%s] is not a section: did you mean [%s]?",
                           entry->section, is_ours ? "winnow" : WN_OMNIREDUCE_SECTION);
}

/* Continues after a bad entry, so that one run reports all of them. */
static wn_status_t take_file(wn_sources_t *sources)
{
    const wn_inifile_t *file = &sources->file;
    wn_status_t status = WN_OK;

    for (const wn_ini_entry_t *entry = file->entries; entry < file->entries + file->count;
         entry++) {
        wn_status_t taken;

        if (*entry->section == '\0' || strcasecmp(entry->section, "winnow") == 0) {
            taken = take_own(sources, entry);
        } else if (strcasecmp(entry->section, WN_OMNIREDUCE_SECTION) == 0) {
            taken = wn_omnireduce_take(sources, entry);
        } else {
            return refuse_section(file, entry);
        }
        status = taken != WN_OK ? taken : status;
    }
    return status;
}

wn_status_t wn_sources_gather(wn_sources_t *sources, char *const *environment)
{
    const char *path = environment_find(environment, wn_setting_find("CONFIG"));
    wn_status_t status = WN_OK;

    *sources = (wn_sources_t){0};
    if (path != NULL) {
        status = wn_inifile_read(&sources->file, path);
    }
    if (path != NULL && status == WN_OK) {
        status = take_file(sources);
    }
    for (size_t i = 0; i < wn_setting_count; i++) {
        const char *text = environment_find(environment, &wn_setting_table[i]);
        wn_source_t *source = &sources->of[i];

        if (text != NULL) {
            *source = (wn_source_t){.text = text};
        } else if (source->text == NULL || *source->text == '\0') {
            *source = (wn_source_t){.text = wn_setting_table[i].preset};
        }
    }
    return status;
}
