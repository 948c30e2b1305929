#include "tools/common/text.h"

#include "base/log.h"
#include "base/value.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *wn_check_alloc(void *memory)
{
    if (memory == NULL) {
        wn_error("out of memory");
        exit(EXIT_FAILURE);
    }
    return memory;
}

char *wn_text_vformat(const char *format, va_list arguments)
{
    char *text;

    return wn_check_alloc(vasprintf(&text, format, arguments) >= 0 ? text : NULL);
}

char *wn_text_format(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = wn_text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

const char *wn_text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);

    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool wn_text_is_among(const char *text, const char *choices)
{
    int position;

    return wn_parse_choice(text, choices, &position);
}

char *wn_path_absolute(const char *path)
{
    char here[PATH_MAX];

    if (*path == '/' || getcwd(here, sizeof here) == NULL) {
        return wn_text_format("%s", path);
    }
    return strcmp(path, ".") == 0 ? wn_text_format("%s", here)
                                  : wn_text_format("%s/%s", here, path);
}
