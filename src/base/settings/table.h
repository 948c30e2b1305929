/* The one table of settings: their names, defaults, syntax and help. */
#ifndef WN_BASE_SETTINGS_TABLE_H
#define WN_BASE_SETTINGS_TABLE_H

#include "base/settings/values.h"

#define WN_SETTING_PREFIX "WINNOW_"

enum { WN_SETTINGS_MAX = 48 };

typedef struct wn_setting wn_setting_t;

struct wn_setting {
    const char *name; /* with the prefix */
    const char *preset;
    const char *syntax; /* for a choice, also the list that is parsed */
    bool (*parse)(const wn_setting_t *setting, const char *text, void *field);
    size_t offset;
    size_t size;
    const char *help;
    bool must_agree; /* across ranks; only the field's first 8 bytes are compared */
};

extern const wn_setting_t wn_setting_table[];
extern const size_t wn_setting_count;

/* The setting called @name, in any letter case and with or without the prefix, or NULL. */
const wn_setting_t *wn_setting_find(const char *name);

/* Returns the setting of which the first @length bytes of @name may be a misspelling, or NULL. */
const wn_setting_t *wn_setting_guess(const char *name, size_t length);

/* What follows the prefix in @name, or all of it if it has none. */
const char *wn_setting_bare(const char *name);

/* The value in @variable ("NAME=value") if it names @setting, or else NULL. */
const char *wn_setting_value(const wn_setting_t *setting, const char *variable);

#endif
