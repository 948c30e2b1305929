#include "base/assert.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void wn_assert_fail(const char *file, int line, const char *condition, const char *format, ...)
{
    char values[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(values, sizeof values, format, arguments);
    va_end(arguments);
    fprintf(stderr, "winnow: %s:%d: assertion '%s' failed: %s\n", file, line, condition, values);
    abort();
}
