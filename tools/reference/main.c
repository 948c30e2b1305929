/* Prints the table of settings as the manual has it: in Markdown for docs/settings.md, or in roff
 * for winnow(7). It is not installed. */
#include "base/settings/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With a backslash before each @special. */
static void print_escaped(const char *text, char special)
{
    for (; *text != '\0'; text++) {
        printf("%s%c", *text == special ? "\\" : "", *text);
    }
}

static void print_markdown(const wn_setting_t *setting)
{
    const char *quote = *setting->preset != '\0' ? "`" : "";

    printf("| `%s`%s | `", wn_setting_bare(setting->name), setting->must_agree ? " †" : "");
    print_escaped(setting->syntax, '|');
    printf("` | %s%s%s | %s |\n", quote, setting->preset, quote, setting->help);
}

static void print_roff(const wn_setting_t *setting)
{
    printf(".TP\n\\fB%s\\fR=", setting->name);
    print_escaped(setting->syntax, '-');
    printf("\n\\&");
    print_escaped(setting->help, '-');
    printf("\n%sDefault: %s.\n", setting->must_agree ? "The same on all ranks.\n" : "",
           *setting->preset != '\0' ? setting->preset : "none");
}

int main(int argc, char **argv)
{
    bool is_markdown = argc == 2 && strcmp(argv[1], "markdown") == 0;

    if (!is_markdown && (argc != 2 || strcmp(argv[1], "roff") != 0)) {
        fputs("usage: reference markdown|roff\n", stderr);
        return EXIT_FAILURE;
    }
    if (is_markdown) {
        printf("| `WINNOW_` | Values | Default | Meaning |\n|---|---|---|---|\n");
    }
    for (size_t i = 0; i < wn_setting_count; i++) {
        (is_markdown ? print_markdown : print_roff)(&wn_setting_table[i]);
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
