#include "tools/winnow/launch/rewrite.h"

#include "base/log.h"
#include "tools/winnow/install.h"
#include "tools/winnow/launch/syntax.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENV_LIST "mca_base_env_list"

typedef struct {
    wn_launch_t *launch;
    const wn_syntax_t *syntax;
    char *const *arguments; /* the user's, after the launcher's name */
    const char *library;
    wn_strvec_t exports; /* NAME=VALUE, the preload first */
} job_t;

struct wn_rewriter {
    const wn_syntax_t *syntax;
    wn_status_t (*rewrite)(const job_t *job);
};

static bool is_option(const job_t *job, char *const *at)
{
    return wn_syntax_is_option(job->syntax, job->arguments, at);
}

/* Adds the word @prefix, then the libraries of @preload (which may be NULL), then ours. */
static void add_preload(wn_strvec_t *vector, const char *prefix, const char *preload,
                        const char *library)
{
    if (preload == NULL || *preload == '\0') {
        wn_strvec_add(vector, "%s%s", prefix, library);
    } else if (strstr(preload, WN_LIBRARY_NAME) != NULL) {
        wn_strvec_add(vector, "%s%s", prefix, preload);
    } else {
        wn_strvec_add(vector, "%s%s:%s", prefix, preload, library);
    }
}

/* Copies the argument at @at. The user's own export of a preload would override ours, so ours is
 * added to it. */
static void copy_argument(const job_t *job, char *const *at)
{
    static const char exporters[] = "-x|--x|-env|-genv|--env|--genv";
    wn_strvec_t *argv = &job->launch->argv;
    ptrdiff_t index = at - job->arguments;
    bool is_export = index >= 1 && wn_text_is_among(at[-1], exporters) && is_option(job, at);

    if (is_export && wn_text_after(*at, WN_PRELOAD "=") != NULL) {
        add_preload(argv, WN_PRELOAD "=", wn_text_after(*at, WN_PRELOAD "="), job->library);
    } else if (is_export && strcmp(*at, WN_PRELOAD) == 0 && wn_text_is_among(at[-1], "-x|--x")) {
        wn_strvec_add(argv, "%s", job->exports.items[0]);
    } else if (index >= 2 && strcmp(at[-1], WN_PRELOAD) == 0 &&
               wn_text_is_among(at[-2], "-env|-genv|--env|--genv") && is_option(job, at)) {
        add_preload(argv, "", *at, job->library);
    } else {
        wn_strvec_add(argv, "%s", *at);
    }
}

static void copy_arguments(const job_t *job)
{
    for (char *const *at = job->arguments; *at != NULL; at++) {
        copy_argument(job, at);
    }
}

/* Replaces the last of @vector with itself, @separator and @item. */
static void extend_last(wn_strvec_t *vector, const char *separator, const char *item, size_t length)
{
    char *last = vector->items[--vector->count];

    wn_strvec_add(vector, "%s%s%.*s", last, separator, (int)length, item);
    free(last);
}

static void openmpi_add_flags(const job_t *job)
{
    for (size_t i = 0; i < job->exports.count; i++) {
        wn_strvec_add(&job->launch->argv, "-x");
        wn_strvec_add(&job->launch->argv, "%s", job->exports.items[i]);
    }
}

/* Open MPI refuses -x together with mca_base_env_list, so if the user has that list, our variables
 * are appended to it. */
static void openmpi_extend_list(const job_t *job, wn_strvec_t *vector)
{
    for (size_t i = 0; i < job->exports.count; i++) {
        extend_last(vector, ";", job->exports.items[i], strlen(job->exports.items[i]));
    }
}

static bool has_option(const job_t *job, const char *word)
{
    for (char *const *at = job->arguments; *at != NULL; at++) {
        if (strcmp(*at, word) == 0 && is_option(job, at)) {
            return true;
        }
    }
    return false;
}

/* -x holds for one application context only, and a colon starts the next. */
static wn_status_t openmpi_rewrite(const job_t *job)
{
    const char *list = getenv("OMPI_MCA_" ENV_LIST);
    bool takes_flags = list == NULL && !has_option(job, ENV_LIST);

    if (list != NULL) {
        wn_strvec_add(&job->launch->environment, "OMPI_MCA_" ENV_LIST "=%s", list);
        openmpi_extend_list(job, &job->launch->environment);
    }
    for (char *const *at = job->arguments; *at != NULL; at++) {
        if (takes_flags && (at == job->arguments || strcmp(at[-1], ":") == 0)) {
            openmpi_add_flags(job);
        }
        copy_argument(job, at);
        if (strcmp(at[-1], ENV_LIST) == 0 && is_option(job, at)) {
            openmpi_extend_list(job, &job->launch->argv);
        }
    }
    return WN_OK;
}

static wn_status_t hydra_rewrite(const job_t *job)
{
    for (size_t i = 0; i < job->exports.count; i++) {
        const char *entry = job->exports.items[i];
        size_t length = strcspn(entry, "=");

        wn_strvec_add(&job->launch->argv, "-genv");
        wn_strvec_add(&job->launch->argv, "%.*s", (int)length, entry);
        wn_strvec_add(&job->launch->argv, "%s", entry + length + 1);
    }
    copy_arguments(job);
    return WN_OK;
}

/* Adds an --export with the user's @list and our variables. Commas separate its items but may also
 * occur in a setting's value, so settings are listed by name only, and srun takes their values from
 * its environment. */
static void srun_add_export(const job_t *job, const char *list)
{
    wn_strvec_t *argv = &job->launch->argv;
    char *items = wn_check_alloc(strdup(list));
    const char *preload = getenv(WN_PRELOAD);
    wn_strvec_t kept = {0};

    for (char *rest = items, *item; (item = strsep(&rest, ",")) != NULL;) {
        if (wn_text_after(item, WN_PRELOAD "=") != NULL) {
            preload = wn_text_after(item, WN_PRELOAD "=");
        } else if (*item != '\0' && !wn_text_is_among(item, "NONE|NIL|" WN_PRELOAD)) {
            wn_strvec_add(&kept, "%s", item);
        }
    }
    add_preload(&kept, WN_PRELOAD "=", preload, job->library);
    wn_strvec_add(argv, "--export");
    for (size_t i = 0; i < kept.count; i++) {
        extend_last(argv, i == 0 ? "=" : ",", kept.items[i], strlen(kept.items[i]));
    }
    for (size_t i = 1; i < job->exports.count; i++) {
        extend_last(argv, ",", job->exports.items[i], strcspn(job->exports.items[i], "="));
    }
    wn_strvec_cleanup(&kept);
    free(items);
}

/* The last --export wins, so the user's own is rewritten as well. */
static wn_status_t srun_rewrite(const job_t *job)
{
    const char *inherited = getenv("SLURM_EXPORT_ENV");

    for (size_t i = 1; i < job->exports.count; i++) {
        wn_strvec_add(&job->launch->environment, "%s", job->exports.items[i]);
    }
    for (char *const *at = job->arguments; *at != NULL; at++) {
        if (at == job->arguments || strcmp(at[-1], ":") == 0) {
            srun_add_export(job, inherited != NULL ? inherited : "ALL");
        }
        if (wn_text_after(*at, "--export=") != NULL && is_option(job, at)) {
            srun_add_export(job, wn_text_after(*at, "--export="));
        } else if (strcmp(*at, "--export") == 0 && at[1] != NULL && is_option(job, at)) {
            srun_add_export(job, *++at);
        } else {
            wn_strvec_add(&job->launch->argv, "%s", *at);
        }
    }
    return WN_OK;
}

/* horovodrun has no flag to export a variable, but passes its whole environment to the ranks. */
static wn_status_t horovod_rewrite(const job_t *job)
{
    if (has_option(job, "--gloo")) {
        wn_error("horovodrun --gloo makes no MPI calls, so Winnow cannot help: use --mpi");
        return WN_ERR_INVALID;
    }
    for (size_t i = 0; i < job->exports.count; i++) {
        wn_strvec_add(&job->launch->environment, "%s", job->exports.items[i]);
    }
    copy_arguments(job);
    return WN_OK;
}

const wn_rewriter_t wn_rewriter_openmpi = {&wn_syntax_openmpi, openmpi_rewrite};
const wn_rewriter_t wn_rewriter_hydra = {&wn_syntax_hydra, hydra_rewrite};
const wn_rewriter_t wn_rewriter_srun = {&wn_syntax_srun, srun_rewrite};
const wn_rewriter_t wn_rewriter_horovod = {&wn_syntax_horovod, horovod_rewrite};

static bool is_exported(const char *entry)
{
    return (wn_text_after(entry, "WINNOW_") != NULL && strchr(entry, '=') != NULL) ||
           wn_text_after(entry, WN_TRIAL_NUMBER "=") != NULL ||
           wn_text_after(entry, WN_TRIAL_SEED "=") != NULL;
}

static void list_exports(wn_strvec_t *exports, const char *library)
{
    add_preload(exports, WN_PRELOAD "=", getenv(WN_PRELOAD), library);
    for (char **entry = environ; *entry != NULL; entry++) {
        if (is_exported(*entry)) {
            wn_strvec_add(exports, "%s", *entry);
        }
    }
}

wn_status_t wn_rewrite(wn_launch_t *launch, const wn_rewriter_t *rewriter, char *const *arguments,
                       const char *library)
{
    job_t job = {
        .launch = launch, .syntax = rewriter->syntax, .arguments = arguments, .library = library};

    list_exports(&job.exports, library);

    wn_status_t status = rewriter->rewrite(&job);
    wn_strvec_cleanup(&job.exports);
    return status;
}
