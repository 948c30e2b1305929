#include "tools/winnow/launch/obstacles.h"

#include "base/log.h"
#include "tools/winnow/install.h"
#include "tools/winnow/launch/exports.h"

#include <stdlib.h>
#include <string.h>

/* Whether @text may set a preload that has neither ours nor the inherited one. */
static bool replaces_preload(const char *text)
{
    bool sets = strstr(text, WN_PRELOAD "=") != NULL || strstr(text, "-env " WN_PRELOAD) != NULL ||
                strstr(text, "-genv " WN_PRELOAD) != NULL;

    return sets && strstr(text, WN_LIBRARY_NAME) == NULL && strstr(text, "$" WN_PRELOAD) == NULL &&
           strstr(text, "${" WN_PRELOAD) == NULL;
}

/* If the file cannot be read, the launcher will say so. */
static wn_status_t check_file(const char *path)
{
    FILE *file = fopen(path, "re");
    bool is_replaced = false;
    unsigned number = 0;
    char *line = NULL;
    size_t size = 0;

    if (file == NULL) {
        return WN_OK;
    }
    for (; !is_replaced && getline(&line, &size, file) >= 0; number++) {
        line[strcspn(line, "#")] = '\0';
        is_replaced = replaces_preload(line);
    }
    free(line);
    fclose(file);
    if (is_replaced) {
        wn_error("%s:%u sets " WN_PRELOAD
                 ", so its ranks would run without Winnow: add the path of " WN_LIBRARY_NAME
                 " there, or move that preload to the environment",
                 path, number);
    }
    return is_replaced ? WN_ERR_INVALID : WN_OK;
}

static bool clears_preload(char *const *at)
{
    return wn_text_is_among(*at,
                            "-|-i|--ignore-environment|-u" WN_PRELOAD "|--unset=" WN_PRELOAD) ||
           strcmp(*at, WN_PRELOAD) == 0;
}

wn_status_t wn_obstacles_check(char *const *launcher)
{
    for (char *const *at = launcher + 1; *at != NULL; at++) {
        if (wn_text_is_among(at[-1], "-app|--app|-configfile|--configfile|--multi-prog") &&
            check_file(*at) != WN_OK) {
            return WN_ERR_INVALID;
        }
        if (wn_is_env_argument(launcher, at) && clears_preload(at)) {
            wn_error("'env' would take " WN_PRELOAD " from the ranks, at '%s': leave that out",
                     *at);
            return WN_ERR_INVALID;
        }
        if (strcmp(at[-1], "-c") == 0 && replaces_preload(*at)) {
            wn_warn("a script sets " WN_PRELOAD ", so what it starts may run without Winnow: end "
                    "the value with :$" WN_PRELOAD);
        }
    }
    return WN_OK;
}
