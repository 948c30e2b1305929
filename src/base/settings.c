#include "base/settings.h"

#include "base/settings/gather.h"

#include <assert.h>
#include <string.h>

static const wn_source_t *source_of(const wn_sources_t *sources, const wn_setting_t *setting)
{
    return &sources->of[setting - wn_setting_table];
}

/* Logs the error with the name and value spelled as the user wrote them. */
static wn_status_t refuse(const wn_sources_t *sources, const wn_setting_t *setting)
{
    const wn_source_t *source = source_of(sources, setting);

    if (source->entry != NULL) {
        return wn_inifile_fail(&sources->file, source->entry->line,
                               "%s=%.200s is not valid: expected %s", source->entry->key,
                               source->text, setting->syntax);
    }
    wn_error("%s=%.200s is not valid: expected %s", setting->name, source->text, setting->syntax);
    return WN_ERR_INVALID;
}

static wn_status_t settings_parse(wn_settings_t *settings, const wn_sources_t *sources)
{
    wn_status_t status = WN_OK;

    memset(settings, 0, sizeof *settings);
    memcpy(settings->unneeded, sources->unneeded, sizeof settings->unneeded);
    for (size_t i = 0; i < wn_setting_count; i++) {
        const wn_setting_t *setting = &wn_setting_table[i];
        void *field = (char *)settings + setting->offset;

        if (!setting->parse(setting, sources->of[i].text, field)) {
            status = refuse(sources, setting);
            setting->parse(setting, setting->preset, field);
        }
    }
    return status;
}

static void sources_print(const wn_sources_t *sources, FILE *stream)
{
    for (size_t i = 0; i < wn_setting_count; i++) {
        const wn_setting_t *setting = &wn_setting_table[i];
        const wn_source_t *source = &sources->of[i];

        fprintf(stream, "%-26s %-16s ", setting->name, source->text);
        if (source->entry != NULL) {
            fprintf(stream, "%s:%u\n", sources->file.path, source->entry->line);
        } else {
            fprintf(stream, "%s\n", source->text == setting->preset ? "default" : "environment");
        }
    }
}

wn_status_t wn_settings_read_and_print(wn_settings_t *settings, char *const *environment,
                                       FILE *stream)
{
    wn_sources_t sources;
    wn_status_t gathered = wn_sources_gather(&sources, environment);
    wn_status_t parsed = settings_parse(settings, &sources);

    if (stream != NULL) {
        sources_print(&sources, stream);
    }
    wn_sources_cleanup(&sources);
    return gathered != WN_OK ? gathered : parsed;
}

wn_status_t wn_settings_read(wn_settings_t *settings, char *const *environment)
{
    return wn_settings_read_and_print(settings, environment, NULL);
}

void wn_settings_describe(const char *name, char *const *environment, char *text, size_t size)
{
    const wn_setting_t *setting = wn_setting_find(name);
    wn_sources_t sources;

    wn_sources_gather(&sources, environment);

    const wn_source_t *source = source_of(&sources, setting);
    if (source->entry != NULL) {
        snprintf(text, size, "%.200s (%s:%u)", source->text, sources.file.path,
                 source->entry->line);
    } else {
        snprintf(text, size, "%s", source->text == setting->preset ? "not set" : source->text);
    }
    wn_sources_cleanup(&sources);
}

void wn_settings_warn_unneeded(const wn_settings_t *settings)
{
    if (*settings->unneeded != '\0') {
        wn_warn("%s: not needed by Winnow, and ignored: %s", settings->config, settings->unneeded);
    }
}

static bool is_known(const char *variable)
{
    if (strncmp(variable, WN_SETTING_PREFIX "UCX_", strlen(WN_SETTING_PREFIX "UCX_")) == 0) {
        return true; /* UCX reads these itself */
    }
    for (size_t i = 0; i < wn_setting_count; i++) {
        if (wn_setting_value(&wn_setting_table[i], variable) != NULL) {
            return true;
        }
    }
    return false;
}

static void warn_unknown(const char *name, size_t length)
{
    const wn_setting_t *nearest = wn_setting_guess(name, length);

    if (nearest != NULL) {
        wn_warn("%.*s is not a setting: did you mean %s?", (int)length, name, nearest->name);
    } else {
        wn_warn("%.*s is not a setting: WINNOW_HELP=1 lists them", (int)length, name);
    }
}

unsigned wn_settings_warn_unknown(char *const *environment)
{
    unsigned unknown = 0;

    for (; *environment != NULL; environment++) {
        if (wn_setting_bare(*environment) != *environment && !is_known(*environment)) {
            warn_unknown(*environment, strcspn(*environment, "="));
            unknown++;
        }
    }
    return unknown;
}

size_t wn_settings_list_agreed(const wn_settings_t *settings, wn_agreed_t *list)
{
    size_t count = 0;

    for (size_t i = 0; i < wn_setting_count; i++) {
        const wn_setting_t *setting = &wn_setting_table[i];

        if (setting->must_agree) {
            assert(count < WN_SETTINGS_AGREED_MAX);
            list[count] = (wn_agreed_t){.name = setting->name};
            memcpy(&list[count++].value, (const char *)settings + setting->offset,
                   WN_MIN(setting->size, sizeof list->value));
        }
    }
    return count;
}

void wn_settings_print_help(FILE *stream)
{
    for (size_t i = 0; i < wn_setting_count; i++) {
        const wn_setting_t *setting = &wn_setting_table[i];

        fprintf(stream, "%s=%s (default %s%s)\n    %s\n", setting->name, setting->syntax,
                *setting->preset != '\0' ? setting->preset : "none",
                setting->must_agree ? "; the same on all ranks" : "", setting->help);
    }
}
