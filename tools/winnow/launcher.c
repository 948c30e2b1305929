#include "tools/winnow/launcher.h"

#include "base/log.h"
#include "base/value.h"
#include "tools/winnow/install.h"
#include "tools/winnow/process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD  "LD_PRELOAD"
#define ENV_LIST "mca_base_env_list"

typedef struct {
    wn_launch_t *launch;
    char *const *arguments; /* the user's, after the launcher's name */
    const char *library;
    wn_words_t exports; /* NAME=VALUE, the preload first */
} job_t;

typedef struct {
    const char *names;      /* that only this launcher goes by */
    const char *banners[3]; /* one of which its --version prints */
    wn_status_t (*rewrite)(const job_t *job);
    const char *family; /* of the MPI that it comes with, if any */
} launcher_t;

static bool is_among(const char *word, const char *choices)
{
    int position;

    return wn_parse_choice(word, choices, &position);
}

/* Adds the word @prefix, then the libraries of @preload (which may be NULL), then ours. */
static void add_preload(wn_words_t *words, const char *prefix, const char *preload,
                        const char *library)
{
    if (preload == NULL || *preload == '\0') {
        wn_words_add(words, "%s%s", prefix, library);
    } else if (strstr(preload, WN_LIBRARY_NAME) != NULL) {
        wn_words_add(words, "%s%s", prefix, preload);
    } else {
        wn_words_add(words, "%s%s:%s", prefix, preload, library);
    }
}

/* Copies the argument at @at. The user's own export of a preload would override ours, so ours is
 * added to it. */
static void copy_argument(const job_t *job, char *const *at)
{
    static const char exporters[] = "-x|--x|-env|-genv|--env|--genv";
    wn_words_t *argv = &job->launch->argv;
    ptrdiff_t index = at - job->arguments;
    bool is_export = index >= 1 && is_among(at[-1], exporters);

    if (is_export && wn_text_after(*at, PRELOAD "=") != NULL) {
        add_preload(argv, PRELOAD "=", wn_text_after(*at, PRELOAD "="), job->library);
    } else if (is_export && strcmp(*at, PRELOAD) == 0 && is_among(at[-1], "-x|--x")) {
        wn_words_add(argv, "%s", job->exports.word[0]);
    } else if (index >= 2 && strcmp(at[-1], PRELOAD) == 0 &&
               is_among(at[-2], "-env|-genv|--env|--genv")) {
        add_preload(argv, "", *at, job->library);
    } else {
        wn_words_add(argv, "%s", *at);
    }
}

static void copy_arguments(const job_t *job)
{
    for (char *const *at = job->arguments; *at != NULL; at++) {
        copy_argument(job, at);
    }
}

/* Replaces the last of @words with itself, @separator and @item. */
static void extend_last(wn_words_t *words, const char *separator, const char *item, size_t length)
{
    char *last = words->word[--words->count];

    wn_words_add(words, "%s%s%.*s", last, separator, (int)length, item);
    free(last);
}

static void openmpi_add_flags(const job_t *job)
{
    for (size_t i = 0; i < job->exports.count; i++) {
        wn_words_add(&job->launch->argv, "-x");
        wn_words_add(&job->launch->argv, "%s", job->exports.word[i]);
    }
}

/* Open MPI refuses -x beside this list, so where the user has one, we lengthen it. */
static void openmpi_extend_list(const job_t *job, wn_words_t *words)
{
    for (size_t i = 0; i < job->exports.count; i++) {
        extend_last(words, ";", job->exports.word[i], strlen(job->exports.word[i]));
    }
}

static bool has_argument(const job_t *job, const char *choices)
{
    for (char *const *at = job->arguments; *at != NULL; at++) {
        if (is_among(*at, choices)) {
            return true;
        }
    }
    return false;
}

/* -x holds for one application context only, and a colon starts the next. */
static wn_status_t openmpi_rewrite(const job_t *job)
{
    const char *list = getenv("OMPI_MCA_" ENV_LIST);
    bool takes_flags = list == NULL && !has_argument(job, ENV_LIST);

    if (list != NULL) {
        wn_words_add(&job->launch->environment, "OMPI_MCA_" ENV_LIST "=%s", list);
        openmpi_extend_list(job, &job->launch->environment);
    }
    for (char *const *at = job->arguments; *at != NULL; at++) {
        if (takes_flags && (at == job->arguments || strcmp(at[-1], ":") == 0)) {
            openmpi_add_flags(job);
        }
        copy_argument(job, at);
        if (strcmp(at[-1], ENV_LIST) == 0) {
            openmpi_extend_list(job, &job->launch->argv);
        }
    }
    return WN_OK;
}

static wn_status_t hydra_rewrite(const job_t *job)
{
    for (size_t i = 0; i < job->exports.count; i++) {
        const char *entry = job->exports.word[i];
        size_t length = strcspn(entry, "=");

        wn_words_add(&job->launch->argv, "-genv");
        wn_words_add(&job->launch->argv, "%.*s", (int)length, entry);
        wn_words_add(&job->launch->argv, "%s", entry + length + 1);
    }
    copy_arguments(job);
    return WN_OK;
}

/* Adds an --export of the user's @list and ours. Commas part its items, and may also be in a
 * setting's value, so settings go by name and srun takes them from its environment. */
static void srun_add_export(const job_t *job, const char *list)
{
    wn_words_t *argv = &job->launch->argv;
    char *items = wn_allocated(strdup(list));
    const char *preload = getenv(PRELOAD);
    wn_words_t kept = {0};

    for (char *rest = items, *item; (item = strsep(&rest, ",")) != NULL;) {
        if (wn_text_after(item, PRELOAD "=") != NULL) {
            preload = wn_text_after(item, PRELOAD "=");
        } else if (*item != '\0' && !is_among(item, "NONE|NIL|" PRELOAD)) {
            wn_words_add(&kept, "%s", item);
        }
    }
    add_preload(&kept, PRELOAD "=", preload, job->library);
    wn_words_add(argv, "--export");
    for (size_t i = 0; i < kept.count; i++) {
        extend_last(argv, i == 0 ? "=" : ",", kept.word[i], strlen(kept.word[i]));
    }
    for (size_t i = 1; i < job->exports.count; i++) {
        extend_last(argv, ",", job->exports.word[i], strcspn(job->exports.word[i], "="));
    }
    wn_words_cleanup(&kept);
    free(items);
}

/* The last --export wins, so the user's own is rewritten as well. */
static wn_status_t srun_rewrite(const job_t *job)
{
    const char *inherited = getenv("SLURM_EXPORT_ENV");

    for (size_t i = 1; i < job->exports.count; i++) {
        wn_words_add(&job->launch->environment, "%s", job->exports.word[i]);
    }
    for (char *const *at = job->arguments; *at != NULL; at++) {
        if (at == job->arguments || strcmp(at[-1], ":") == 0) {
            srun_add_export(job, inherited != NULL ? inherited : "ALL");
        }
        if (wn_text_after(*at, "--export=") != NULL) {
            srun_add_export(job, wn_text_after(*at, "--export="));
        } else if (strcmp(*at, "--export") == 0 && at[1] != NULL) {
            srun_add_export(job, *++at);
        } else {
            wn_words_add(&job->launch->argv, "%s", *at);
        }
    }
    return WN_OK;
}

/* It has no flag for this, but hands its whole environment to the ranks. */
static wn_status_t horovod_rewrite(const job_t *job)
{
    if (has_argument(job, "--gloo")) {
        wn_error("horovodrun --gloo makes no MPI calls, so Winnow cannot help: use --mpi");
        return WN_ERR_INVALID;
    }
    for (size_t i = 0; i < job->exports.count; i++) {
        wn_words_add(&job->launch->environment, "%s", job->exports.word[i]);
    }
    copy_arguments(job);
    return WN_OK;
}

static const launcher_t launchers[] = {
    {"mpirun.openmpi|mpiexec.openmpi|orterun|prterun",
     {"Open MPI", "OpenRTE"},
     openmpi_rewrite,
     "openmpi"},
    {"mpirun.mpich|mpiexec.mpich|mpiexec.hydra", {"HYDRA"}, hydra_rewrite, "mpich"},
    {"srun", {NULL}, srun_rewrite, NULL},
    {"horovodrun", {NULL}, horovod_rewrite, NULL},
};

static const launcher_t *launcher_by_name(const char *path)
{
    for (size_t i = 0; i < WN_COUNT_OF(launchers); i++) {
        if (is_among(basename(path), launchers[i].names)) {
            return &launchers[i];
        }
    }
    return NULL;
}

static const launcher_t *launcher_by_banner(const char *line)
{
    for (size_t i = 0; i < WN_COUNT_OF(launchers); i++) {
        for (const char *const *banner = launchers[i].banners; *banner != NULL; banner++) {
            if (strstr(line, *banner) != NULL) {
                return &launchers[i];
            }
        }
    }
    return NULL;
}

static const launcher_t *launcher_by_version(char *path)
{
    const launcher_t *launcher = NULL;
    wn_words_t lines = {0};

    wn_process_capture((char *const[]){path, "--version", NULL}, NULL, &lines);
    for (size_t i = 0; i < lines.count && launcher == NULL; i++) {
        launcher = launcher_by_banner(lines.word[i]);
    }
    wn_words_cleanup(&lines);
    return launcher;
}

const char *wn_launcher_family(char *path)
{
    const launcher_t *launcher = launcher_by_version(path);

    return launcher != NULL ? launcher->family : NULL;
}

/* Leaves @at on the launcher's name. */
static const launcher_t *launcher_find(char *const **at)
{
    const char *first = **at;

    for (; **at != NULL; ++*at) {
        const launcher_t *launcher = launcher_by_name(**at);
        const char *name = basename(**at);

        if (launcher != NULL) {
            return launcher;
        }
        if (wn_text_after(name, "mpirun") != NULL || wn_text_after(name, "mpiexec") != NULL) {
            if ((launcher = launcher_by_version(**at)) == NULL) {
                wn_error("'%s --version' names neither Open MPI nor MPICH's Hydra", **at);
            }
            return launcher;
        }
    }
    wn_error("'%s' is no launcher that Winnow knows: use mpirun, mpiexec, srun or horovodrun, or "
             "export " PRELOAD " to the ranks yourself",
             first);
    return NULL;
}

static bool is_exported(const char *entry)
{
    return (wn_text_after(entry, "WINNOW_") != NULL && strchr(entry, '=') != NULL) ||
           wn_text_after(entry, WN_TRIAL_NUMBER "=") != NULL ||
           wn_text_after(entry, WN_TRIAL_SEED "=") != NULL;
}

/* srun asks the controller for the allocation's nodes, so it needs telling in its arguments. */
static void keep_off_spares(wn_launch_t *launch, const wn_allocation_t *allocation, bool is_srun)
{
    for (size_t i = 0; i < allocation->narrowed.count; i++) {
        wn_words_add(&launch->environment, "%s", allocation->narrowed.word[i]);
    }
    if (is_srun && allocation->spare.count > 0) {
        char *nodes = wn_words_join(allocation->spare.word, allocation->spare.count);

        wn_words_add(&launch->argv, "--exclude=%s", nodes);
        free(nodes);
    }
}

static void list_exports(wn_words_t *exports, const char *library)
{
    add_preload(exports, PRELOAD "=", getenv(PRELOAD), library);
    for (char **entry = environ; *entry != NULL; entry++) {
        if (is_exported(*entry)) {
            wn_words_add(exports, "%s", *entry);
        }
    }
}

wn_status_t wn_launch_init_within(wn_launch_t *launch, char *const *command,
                                  const wn_allocation_t *allocation)
{
    char *const *name = command;
    const launcher_t *launcher = launcher_find(&name);
    wn_install_t install;

    *launch = (wn_launch_t){0};
    if (launcher == NULL || wn_install_find(&install) != WN_OK) {
        return WN_ERR_INVALID;
    }
    if (strpbrk(install.library, " :") != NULL) {
        wn_error(PRELOAD " cannot hold '%s': install Winnow under a path with no space or colon",
                 install.library);
        return WN_ERR_INVALID;
    }
    for (; command <= name; command++) {
        wn_words_add(&launch->argv, "%s", *command);
    }
    launch->name_at = launch->argv.count - 1;
    keep_off_spares(launch, allocation, launcher->rewrite == srun_rewrite);

    job_t job = {.launch = launch, .arguments = name + 1, .library = install.library};
    list_exports(&job.exports, install.library);
    wn_status_t status = launcher->rewrite(&job);
    wn_words_cleanup(&job.exports);
    if (status != WN_OK) {
        wn_launch_cleanup(launch);
    }
    return status;
}

wn_status_t wn_launch_init(wn_launch_t *launch, char *const *command)
{
    return wn_launch_init_within(launch, command, &(wn_allocation_t){0});
}

void wn_launch_print(const wn_launch_t *launch, FILE *stream)
{
    if (launch->environment.count > 0) {
        fprintf(stream, "env ");
        wn_words_print(&launch->environment, stream);
    }
    wn_words_print(&launch->argv, stream);
    fprintf(stream, "\n");
}

void wn_launch_cleanup(wn_launch_t *launch)
{
    wn_words_cleanup(&launch->argv);
    wn_words_cleanup(&launch->environment);
}
