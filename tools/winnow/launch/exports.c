#include "tools/winnow/launch/exports.h"

#include "base/settings.h"
#include "tools/winnow/install.h"
#include "tools/winnow/launch/launch.h"

#include <string.h>
#include <unistd.h>

static bool is_env_word(char *const *first, char *const *at)
{
    return **at == '-' || strchr(*at, '=') != NULL ||
           (at > first && wn_text_is_among(at[-1], "-u|--unset|-C|--chdir"));
}

bool wn_is_env_argument(char *const *first, char *const *at)
{
    for (; at > first && is_env_word(first, at); at--) {
        if (strcmp(basename(at[-1]), "env") == 0) {
            return true;
        }
    }
    return false;
}

/* Returns the last of @environment that sets the variable of @entry, or NULL. */
static const char *find_entry(const wn_strvec_t *environment, const char *entry)
{
    size_t length = strcspn(entry, "=");

    for (size_t i = environment->count; i-- > 0;) {
        if (strncmp(environment->items[i], entry, length) == 0 &&
            environment->items[i][length] == '=') {
            return environment->items[i];
        }
    }
    return NULL;
}

const char *wn_exports_getenv(const wn_exports_t *exports, const char *name)
{
    const char *entry = find_entry(&exports->environment, name);

    return entry != NULL ? entry + strlen(name) + 1 : NULL;
}

void wn_exports_add_preload(const wn_exports_t *exports, wn_strvec_t *vector, const char *prefix,
                            const char *preload)
{
    if (preload == NULL || *preload == '\0') {
        wn_strvec_add(vector, "%s%s", prefix, exports->library);
    } else if (strstr(preload, WN_LIBRARY_NAME) != NULL) {
        wn_strvec_add(vector, "%s%s", prefix, preload);
    } else {
        wn_strvec_add(vector, "%s%s:%s", prefix, preload, exports->library);
    }
}

void wn_exports_append_names(const wn_exports_t *exports, size_t first, const char *separator,
                             wn_strvec_t *vector)
{
    for (size_t i = first; i < exports->variables.count; i++) {
        const char *entry = exports->variables.items[i];

        wn_strvec_extend(vector, "%s%.*s", separator, (int)strcspn(entry, "="), entry);
    }
}

static bool is_exported(const char *entry)
{
    return wn_text_after(entry, "WINNOW_") != NULL ||
           wn_text_after(entry, WN_RECEIPT_VARIABLE "=") != NULL ||
           wn_text_after(entry, WN_TRIAL_NUMBER "=") != NULL ||
           wn_text_after(entry, WN_TRIAL_SEED "=") != NULL;
}

void wn_exports_init(wn_exports_t *exports, const char *library, char *const *command,
                     char *const *launcher)
{
    wn_strvec_t *environment = &exports->environment;

    *exports = (wn_exports_t){.library = library};
    for (char **entry = environ; *entry != NULL; entry++) {
        wn_strvec_add(environment, "%s", *entry);
    }
    for (char *const *at = command; at < launcher; at++) {
        if (**at != '-' && wn_is_env_argument(command, at)) {
            wn_strvec_add(environment, "%s", *at);
        }
    }
    wn_exports_add_preload(exports, &exports->variables, WN_PRELOAD "=",
                           wn_exports_getenv(exports, WN_PRELOAD));
    for (size_t i = 0; i < environment->count; i++) {
        const char *entry = environment->items[i];

        if (is_exported(entry) && find_entry(environment, entry) == entry) {
            wn_strvec_add(&exports->variables, "%s", entry);
        }
    }
}

void wn_exports_cleanup(wn_exports_t *exports)
{
    wn_strvec_cleanup(&exports->environment);
    wn_strvec_cleanup(&exports->variables);
}
