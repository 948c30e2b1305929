/* The variables that every rank must get: the preload, and the settings of our environment. */
#ifndef WN_WINNOW_LAUNCH_EXPORTS_H
#define WN_WINNOW_LAUNCH_EXPORTS_H

#include "tools/common/strvec.h"

#define WN_PRELOAD "LD_PRELOAD"

typedef struct {
    const char *library;
    wn_strvec_t environment; /* the launcher's: ours, and then what `env` wrappers set */
    wn_strvec_t variables;   /* NAME=VALUE, the preload first */
} wn_exports_t;

/* The wrappers are the words from @command up to the @launcher. */
void wn_exports_init(wn_exports_t *exports, const char *library, char *const *command,
                     char *const *launcher);
void wn_exports_cleanup(wn_exports_t *exports);

/* Returns the value that the launcher would see, or NULL. */
const char *wn_exports_getenv(const wn_exports_t *exports, const char *name);

/* Adds the word @prefix, then the libraries of @preload (which may be NULL), then ours. */
void wn_exports_add_preload(const wn_exports_t *exports, wn_strvec_t *vector, const char *prefix,
                            const char *preload);

/* Appends @separator and the name of each variable, from the one at @first, to the last string. */
void wn_exports_append_names(const wn_exports_t *exports, size_t first, const char *separator,
                             wn_strvec_t *vector);

/* Whether the word at @at, among those from @first, is an option or an assignment of `env`. */
bool wn_is_env_argument(char *const *first, char *const *at);

#endif
