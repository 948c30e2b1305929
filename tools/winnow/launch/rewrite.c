#include "tools/winnow/launch/rewrite.h"

#include "base/log.h"
#include "tools/winnow/launch/obstacles.h"

#include <stdlib.h>
#include <string.h>

#define ENV_LIST "mca_base_env_list"

typedef struct {
    wn_launch_t *launch;
    const wn_syntax_t *syntax;
    char *const *arguments; /* the user's, after the launcher's name */
    const wn_exports_t *exports;
} job_t;

struct wn_rewriter {
    const wn_syntax_t *syntax;
    wn_status_t (*rewrite)(const job_t *job);
};

static bool is_option(const job_t *job, char *const *at)
{
    return job->syntax != NULL && wn_syntax_is_option(job->syntax, job->arguments, at);
}

/* Returns the place of the last of the launcher's options that is among @names, or NULL. */
static char *const *find_option(const job_t *job, const char *names)
{
    char *const *found = NULL;

    for (char *const *at = job->arguments; *at != NULL; at++) {
        found = wn_text_is_among(*at, names) && is_option(job, at) ? at : found;
    }
    return found;
}

/* Copies the argument at @at. The user's own export of a preload would override ours, so ours is
 * added to it. */
static void copy_argument(const job_t *job, char *const *at)
{
    static const char exporters[] = "-x|--x|-env|-genv|--env|--genv";
    wn_strvec_t *argv = &job->launch->argv;
    ptrdiff_t index = at - job->arguments;
    bool is_export = index >= 1 && wn_text_is_among(at[-1], exporters) && is_option(job, at);
    const char *preload = wn_text_after(*at, WN_PRELOAD "=");

    if (preload != NULL && (is_export || wn_is_env_argument(job->arguments - 1, at))) {
        wn_exports_add_preload(job->exports, argv, WN_PRELOAD "=", preload);
    } else if (is_export && strcmp(*at, WN_PRELOAD) == 0 && wn_text_is_among(at[-1], "-x|--x")) {
        wn_strvec_add(argv, "%s", job->exports->variables.items[0]);
    } else if (index >= 2 && strcmp(at[-1], WN_PRELOAD) == 0 &&
               wn_text_is_among(at[-2], "-env|-genv|--env|--genv") && is_option(job, at)) {
        wn_exports_add_preload(job->exports, argv, "", *at);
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

/* Gives the launcher itself the variables from the one at @first. The preload is at 0. */
static void export_to_launcher(const job_t *job, size_t first)
{
    for (size_t i = first; i < job->exports->variables.count; i++) {
        wn_strvec_add(&job->launch->environment, "%s", job->exports->variables.items[i]);
    }
}

/* Adds our names to the list in the launcher's variable @name. If that is not set, the list starts
 * as @preset; or, if that is NULL, stays unset. */
static void extend_variable(const job_t *job, const char *name, const char *preset,
                            const char *separator)
{
    const char *list = wn_exports_getenv(job->exports, name);

    if (list != NULL || preset != NULL) {
        wn_strvec_add(&job->launch->environment, "%s=%s", name, list != NULL ? list : preset);
        wn_exports_append_names(job->exports, 0, separator, &job->launch->environment);
    }
}

static const char *openmpi_list_separator(const job_t *job)
{
    char *const *option = find_option(job, ENV_LIST "_delimiter");
    const char *variable = wn_exports_getenv(job->exports, "OMPI_MCA_" ENV_LIST "_delimiter");

    return option != NULL && option[1] != NULL ? option[1] : variable != NULL ? variable : ";";
}

/* Adds the word @prefix, the user's @list and our variables. Our preload takes the place of
 * the one in the list, and includes it. */
static void openmpi_add_list(const job_t *job, wn_strvec_t *vector, const char *prefix,
                             const char *list)
{
    const wn_strvec_t *variables = &job->exports->variables;
    const char *separator = openmpi_list_separator(job);
    const char *preload = wn_exports_getenv(job->exports, WN_PRELOAD);
    char *items = wn_check_alloc(strdup(list));
    wn_strvec_t own = {0};

    wn_strvec_add(vector, "%s", prefix);
    for (char *rest = items, *item; (item = strsep(&rest, separator)) != NULL;) {
        if (wn_text_after(item, WN_PRELOAD "=") != NULL) {
            preload = wn_text_after(item, WN_PRELOAD "=");
        } else if (*item != '\0' && strcmp(item, WN_PRELOAD) != 0) {
            wn_strvec_extend(vector, "%s%s", item, separator);
        }
    }
    wn_exports_add_preload(job->exports, &own, WN_PRELOAD "=", preload);
    wn_strvec_extend(vector, "%s", own.items[0]);
    for (size_t i = 1; i < variables->count; i++) {
        wn_strvec_extend(vector, "%s%s", separator, variables->items[i]);
    }
    wn_strvec_cleanup(&own);
    free(items);
}

/* Open MPI 4 refuses -x beside the public list, but not beside the one that its tuning files fill.
 * Open MPI 5 takes patterns from PMIx's parameter. Hydra and srun pass on everything, unless a
 * variable restricts that. */
static void forward_by_environment(const job_t *job)
{
    const char *list = wn_exports_getenv(job->exports, "OMPI_MCA_" ENV_LIST);

    export_to_launcher(job, 0);
    if (list != NULL) {
        openmpi_add_list(job, &job->launch->environment, "OMPI_MCA_" ENV_LIST "=", list);
    } else {
        extend_variable(job, "OMPI_MCA_" ENV_LIST "_internal", WN_PRELOAD, ";");
    }
    extend_variable(job, "PMIX_MCA_pmdl_ompi_include_envars", "OMPI_*,OPAL_*", ",");
}

/* A list of srun's cannot hold NONE beside names. */
static void extend_slurm_variable(const job_t *job, const char *name)
{
    const char *list = wn_exports_getenv(job->exports, name);

    if (list != NULL && wn_text_is_among(list, "NONE|NIL")) {
        wn_strvec_add(&job->launch->environment, "%s=" WN_PRELOAD, name);
        wn_exports_append_names(job->exports, 1, ",", &job->launch->environment);
    } else {
        extend_variable(job, name, NULL, ",");
    }
}

static wn_status_t environment_rewrite(const job_t *job)
{
    forward_by_environment(job);
    extend_slurm_variable(job, "SLURM_EXPORT_ENV");
    extend_slurm_variable(job, "SRUN_EXPORT_ENV");
    extend_slurm_variable(job, "SBATCH_EXPORT");
    copy_arguments(job);
    return WN_OK;
}

/* -x holds for one application context only, and a colon starts the next. It is refused beside
 * mca_base_env_list, and ignored beside an application file. */
static wn_status_t openmpi_rewrite(const job_t *job)
{
    const wn_strvec_t *variables = &job->exports->variables;
    const char *list = wn_exports_getenv(job->exports, "OMPI_MCA_" ENV_LIST);
    bool has_file = find_option(job, "-app|--app") != NULL;
    bool takes_flags = !has_file && list == NULL && find_option(job, ENV_LIST) == NULL;
    wn_strvec_t *argv = &job->launch->argv;

    if (has_file) {
        forward_by_environment(job);
    } else if (list != NULL) {
        openmpi_add_list(job, &job->launch->environment, "OMPI_MCA_" ENV_LIST "=", list);
    }
    for (char *const *at = job->arguments; *at != NULL; at++) {
        bool starts_context = at == job->arguments || strcmp(at[-1], ":") == 0;

        for (size_t i = 0; i < variables->count && takes_flags && starts_context; i++) {
            wn_strvec_add(argv, "-x");
            wn_strvec_add(argv, "%s", variables->items[i]);
        }
        if (strcmp(at[-1], ENV_LIST) == 0 && is_option(job, at)) {
            openmpi_add_list(job, argv, "", *at);
        } else {
            copy_argument(job, at);
        }
    }
    return WN_OK;
}

static wn_status_t hydra_rewrite(const job_t *job)
{
    for (size_t i = 0; i < job->exports->variables.count; i++) {
        const char *entry = job->exports->variables.items[i];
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
    const char *preload = wn_exports_getenv(job->exports, WN_PRELOAD);
    wn_strvec_t own = {0};

    wn_strvec_add(argv, "--export=");
    for (char *rest = items, *item; (item = strsep(&rest, ",")) != NULL;) {
        if (wn_text_after(item, WN_PRELOAD "=") != NULL) {
            preload = wn_text_after(item, WN_PRELOAD "=");
        } else if (*item != '\0' && !wn_text_is_among(item, "NONE|NIL|" WN_PRELOAD)) {
            wn_strvec_extend(argv, "%s,", item);
        }
    }
    wn_exports_add_preload(job->exports, &own, WN_PRELOAD "=", preload);
    wn_strvec_extend(argv, "%s", own.items[0]);
    wn_exports_append_names(job->exports, 1, ",", argv);
    wn_strvec_cleanup(&own);
    free(items);
}

/* The last --export wins, so the user's own is rewritten as well. It also holds for the components
 * after a colon, so nothing is put there. A preload that srun itself has, even an empty one, wins
 * over all of them, so ours is added to that too. */
static wn_status_t srun_rewrite(const job_t *job)
{
    const char *inherited = wn_exports_getenv(job->exports, "SRUN_EXPORT_ENV");

    inherited = inherited != NULL ? inherited : wn_exports_getenv(job->exports, "SLURM_EXPORT_ENV");
    export_to_launcher(job, wn_exports_getenv(job->exports, WN_PRELOAD) == NULL);
    srun_add_export(job, inherited != NULL ? inherited : "ALL");
    for (char *const *at = job->arguments; *at != NULL; at++) {
        if (wn_text_after(*at, "--export=") != NULL && is_option(job, at)) {
            srun_add_export(job, wn_text_after(*at, "--export="));
        } else if (strcmp(*at, "--export") == 0 && at[1] != NULL && is_option(job, at)) {
            srun_add_export(job, *++at);
        } else {
            copy_argument(job, at);
        }
    }
    return WN_OK;
}

/* horovodrun has no flag to export a variable, but passes its whole environment to the ranks. */
static wn_status_t horovod_rewrite(const job_t *job)
{
    if (find_option(job, "--gloo") != NULL) {
        wn_error("horovodrun --gloo makes no MPI calls, so Winnow cannot help: use --mpi");
        return WN_ERR_INVALID;
    }
    export_to_launcher(job, 0);
    copy_arguments(job);
    return WN_OK;
}

const wn_rewriter_t wn_rewriter_openmpi = {&wn_syntax_openmpi, openmpi_rewrite};
const wn_rewriter_t wn_rewriter_hydra = {&wn_syntax_hydra, hydra_rewrite};
const wn_rewriter_t wn_rewriter_srun = {&wn_syntax_srun, srun_rewrite};
const wn_rewriter_t wn_rewriter_horovod = {&wn_syntax_horovod, horovod_rewrite};
const wn_rewriter_t wn_rewriter_environment = {NULL, environment_rewrite};

wn_status_t wn_rewrite(wn_launch_t *launch, const wn_rewriter_t *rewriter, char *const *arguments,
                       const wn_exports_t *exports)
{
    if (wn_obstacles_check(rewriter->syntax, arguments) != WN_OK) {
        return WN_ERR_INVALID;
    }
    return rewriter->rewrite(&(job_t){launch, rewriter->syntax, arguments, exports});
}
