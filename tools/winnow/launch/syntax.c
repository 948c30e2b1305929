#include "tools/winnow/launch/syntax.h"

#include "tools/common/text.h"

#include <ctype.h>
#include <string.h>

/* Names are written "a|b|c", without their one or two dashes. */
struct wn_syntax {
    const char *switches;     /* no value follows */
    const char *pairs;        /* a name and a value follow */
    const char *letters;      /* short switches, if they can be clustered as in -lu; or NULL */
    bool has_one_application; /* a lone colon is then a word like any other */
};

const wn_syntax_t wn_syntax_openmpi = {
    .switches = "allow-run-as-root|bind-to-core|bind-to-socket|bycore|bynode|byslot|d|debug|"
                "debug-daemons|display-allocation|display-map|display-topo|leave-session-attached|"
                "merge-stderr-to-stdout|nolocal|nooversubscribe|noprefix|oversubscribe|pernode|q|"
                "quiet|report-bindings|s|tag-output|timestamp-output|use-hwthread-cpus|v|verbose",
    .pairs = "mca|gmca|omca|gomca|pmixmca|gpmixmca|prtemca",
};

const wn_syntax_t wn_syntax_hydra = {
    .switches = "disable-auto-cleanup|disable-hostname-propagation|disable-x|enable-x|envall|"
                "envnone|genvall|genvnone|l|prepend-rank|print-all-exitcodes|v|verbose",
    .pairs = "env|genv",
};

/* A value that is optional can only be joined to its option, so those count as switches. */
const wn_syntax_t wn_syntax_srun = {
    .switches = "bcast|compress|container-entrypoint|container-entrypoint-log|"
                "container-mount-home|container-readonly|container-remap-root|container-writable|"
                "no-container-entrypoint|no-container-mount-home|no-container-remap-root|"
                "contiguous|disable-status|exact|exclusive|hold|immediate|"
                "kill-on-bad-exit|label|multi-prog|nice|no-allocate|no-kill|overcommit|overlap|"
                "oversubscribe|preserve-env|propagate|pty|quiet|quit-on-interrupt|reboot|"
                "resv-ports|send-libs|spread-job|test-only|unbuffered|use-min-nodes|verbose|whole|"
                "x11",
    .pairs = "",
    .letters = "EHIKOQXZklsuv",
};

const wn_syntax_t wn_syntax_horovod = {
    .switches = "autotune|disable-cache|fp16-allreduce|gloo|hierarchical-allgather|"
                "hierarchical-allreduce|jsrun|mpi|mpi-threads-disable|no-stall-check|tcp|verbose",
    .pairs = "",
    .has_one_application = true,
};

/* Only the last letter of a cluster can have its value in the next word. */
static int count_cluster_values(const wn_syntax_t *syntax, const char *cluster)
{
    const char *rest = cluster + strspn(cluster, syntax->letters);

    return isalpha((unsigned char)rest[0]) && rest[1] == '\0';
}

/* How many words after @option may be its values. @next is the first of them. */
static int count_values(const wn_syntax_t *syntax, const char *option, const char *next)
{
    size_t dashes = strspn(option, "-");
    const char *name = option + dashes;

    if (dashes == 1 && syntax->letters != NULL) {
        return count_cluster_values(syntax, name);
    }
    if (strchr(name, '=') != NULL || wn_text_is_among(name, syntax->switches)) {
        return 0;
    }
    if (wn_text_is_among(name, syntax->pairs)) {
        return strchr(next, '=') != NULL ? 1 : 2;
    }
    return 1;
}

/* Whether the program's name, or the "--" before it, lies in [@word, @last]. */
static bool meets_program(const wn_syntax_t *syntax, char *const *word, char *const *last)
{
    for (int values = 0; word <= last; word++) {
        if (strcmp(*word, "--") == 0) {
            return true;
        }
        if (**word == '-') {
            values = count_values(syntax, *word, word < last ? word[1] : "");
        } else if (values-- == 0) {
            return true;
        }
    }
    return false;
}

bool wn_syntax_is_option(const wn_syntax_t *syntax, char *const *arguments, char *const *at)
{
    char *const *first = at;

    while (first > arguments && (syntax->has_one_application || strcmp(first[-1], ":") != 0)) {
        first--;
    }
    return !meets_program(syntax, first, at);
}
