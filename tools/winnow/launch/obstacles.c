#include "tools/winnow/launch/obstacles.h"

#include "base/log.h"
#include "tools/winnow/install.h"
#include "tools/winnow/launch/exports.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Whether @text may set a preload that has neither ours nor the inherited one. */
static bool replaces_preload(const char *text)
{
    bool sets = strstr(text, WN_PRELOAD "=") != NULL || strstr(text, "env -i") != NULL ||
                strstr(text, "-env " WN_PRELOAD) != NULL ||
                strstr(text, "-genv " WN_PRELOAD) != NULL;

    return sets && strstr(text, WN_LIBRARY_NAME) == NULL && strstr(text, "$" WN_PRELOAD) == NULL &&
           strstr(text, "${" WN_PRELOAD) == NULL;
}

/* If the file cannot be read, the launcher will say so. A pipe could be read only once. */
static wn_status_t check_file(const char *path)
{
    struct stat kind;
    FILE *file = stat(path, &kind) == 0 && S_ISREG(kind.st_mode) ? fopen(path, "re") : NULL;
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

/* Whether @word is a cluster of short options, such as -ec, that has @letter. */
static bool has_letter(const char *word, char letter, const char *letters)
{
    return word[0] == '-' && strspn(word + 1, letters) == strlen(word + 1) &&
           strchr(word, letter) != NULL;
}

/* For an argument of env. We cannot add to a preload within the string of -S. */
static bool clears_preload(char *const *at)
{
    return wn_text_is_among(*at, "-|--ignore-environment|-u" WN_PRELOAD "|--unset=" WN_PRELOAD) ||
           has_letter(*at, 'i', "iv0") || strcmp(*at, WN_PRELOAD) == 0 ||
           (strcmp(at[-1], "-S") == 0 && replaces_preload(*at));
}

static bool is_program(const wn_syntax_t *syntax, char *const *arguments, char *const *at)
{
    return syntax != NULL && !wn_syntax_is_option(syntax, arguments, at) &&
           (at == arguments || strcmp(at[-1], ":") == 0 ||
            wn_syntax_is_option(syntax, arguments, at - 1));
}

/* Returns the file of applications or of variables that the word at @at names, or NULL. */
static const char *find_file(const wn_syntax_t *syntax, char *const *arguments, char *const *at)
{
    if (syntax != NULL && wn_syntax_is_option(syntax, arguments, at)) {
        return wn_text_is_among(at[-1], "-app|--app|-tune|--tune|-configfile|--configfile")
                   ? *at
                   : wn_text_after(*at, "--app=");
    }
    for (char *const *option = arguments; option < at; option++) {
        if (strcmp(*option, "--multi-prog") == 0 && is_program(syntax, arguments, at)) {
            return *at;
        }
    }
    return NULL;
}

wn_status_t wn_obstacles_check(const wn_syntax_t *syntax, char *const *arguments)
{
    const char *program = "";

    for (char *const *at = arguments; *at != NULL; at++) {
        const char *file = find_file(syntax, arguments, at);
        bool clears = wn_is_env_argument(arguments, at) && clears_preload(at);

        program = is_program(syntax, arguments, at) ? basename(*at) : program;
        if (file != NULL && check_file(file) != WN_OK) {
            return WN_ERR_INVALID;
        }
        if (clears && strcmp(program, "env") == 0) {
            wn_error("'env' would take " WN_PRELOAD " from the ranks, at '%s': leave that out",
                     *at);
            return WN_ERR_INVALID;
        }
        if (clears || (has_letter(at[-1], 'c', "celux") && replaces_preload(*at))) {
            wn_warn("'%s' changes " WN_PRELOAD ", so what follows may run without Winnow: end the "
                    "value with :$" WN_PRELOAD,
                    *at);
        }
    }
    return WN_OK;
}
