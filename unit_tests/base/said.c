#include "unit_tests/base/said.h"

#include "unit_tests/unit.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static FILE *capture;
static int real_stderr;

void capture_begin(void)
{
    capture = tmpfile();
    real_stderr = dup(STDERR_FILENO);
    ck_assert_ptr_nonnull(capture);
    ck_assert_int_ge(dup2(fileno(capture), STDERR_FILENO), 0);
}

void capture_end(void)
{
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    fclose(capture);
}

const char *said(void)
{
    static char text[8192];
    ssize_t size = pread(fileno(capture), text, sizeof text - 1, 0);

    text[size > 0 ? size : 0] = '\0';
    return text;
}

void assert_said(const char *words)
{
    ck_assert_msg(strstr(said(), words) != NULL, "no '%s' in '%s'", words, said());
}
