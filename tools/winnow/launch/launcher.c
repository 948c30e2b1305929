#include "tools/winnow/launch/launcher.h"

#include "base/log.h"
#include "tools/common/process.h"
#include "tools/winnow/install.h"
#include "tools/winnow/launch/rewrite.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *names;      /* the program names that identify this launcher */
    const char *banners[3]; /* its --version prints one of these */
    const wn_rewriter_t *rewriter;
    const char *family; /* of the MPI that it comes with, if any */
} launcher_t;

static const launcher_t launchers[] = {
    {"mpirun.openmpi|mpiexec.openmpi|orterun|prterun",
     {"Open MPI", "OpenRTE"},
     &wn_rewriter_openmpi,
     "openmpi"},
    {"mpirun.mpich|mpiexec.mpich|mpiexec.hydra",
     {"HYDRA", "Intel(R) MPI"},
     &wn_rewriter_hydra,
     "mpich"},
    {"srun", {NULL}, &wn_rewriter_srun, NULL},
    {"horovodrun", {NULL}, &wn_rewriter_horovod, NULL},
};

static const launcher_t *launcher_by_name(const char *path)
{
    for (size_t i = 0; i < WN_COUNT_OF(launchers); i++) {
        if (wn_text_is_among(basename(path), launchers[i].names)) {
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
    wn_strvec_t lines = {0};

    wn_process_capture((char *const[]){path, "--version", NULL}, NULL, &lines);
    for (size_t i = 0; i < lines.count && launcher == NULL; i++) {
        launcher = launcher_by_banner(lines.items[i]);
    }
    wn_strvec_cleanup(&lines);
    return launcher;
}

const char *wn_launcher_family(char *path)
{
    const launcher_t *launcher = launcher_by_version(path);

    return launcher != NULL ? launcher->family : NULL;
}

/* A word that is last, or the value of an option, may only name a launcher for a program that
 * launches itself. */
static bool may_be_launcher(char *const *command, char *const *at)
{
    static const char wrappers[] = "env|nice|nohup|numactl|salloc|setsid|stdbuf|sudo|taskset|time|"
                                   "timeout|unshare";

    if (at == command) {
        return true;
    }
    return at[1] != NULL && !wn_is_env_argument(command, at) &&
           (at[-1][0] != '-' || strcmp(at[-1], "--") == 0 || strchr(at[-1], '=') != NULL ||
            wn_text_is_among(basename(*command), wrappers));
}

/* Finds the launcher in @command, and points @name_p at its name. A command with none that we know
 * is its own launcher. Only a plain mpirun is asked for its version, as a script could run its job.
 */
static const wn_rewriter_t *launcher_find(char *const *command, char *const **name_p)
{
    for (char *const *at = command; *at != NULL; at++) {
        if (!may_be_launcher(command, at)) {
            continue;
        }

        const launcher_t *launcher = wn_text_is_among(basename(*at), "mpirun|mpiexec")
                                         ? launcher_by_version(*at)
                                         : launcher_by_name(*at);
        if (launcher != NULL) {
            *name_p = at;
            return launcher->rewriter;
        }
    }

    char *const *name = command;
    while (name[0] != NULL && name[1] != NULL &&
           (strcmp(basename(*name), "env") == 0 || wn_is_env_argument(command, name))) {
        name++;
    }
    *name_p = name;
    return &wn_rewriter_environment;
}

/* Keeps the job off the aggregators' nodes. Other launchers read Slurm's variables, but srun asks
 * the controller for the allocation, so it also needs --exclude. */
static void exclude_spare_nodes(wn_launch_t *launch, const wn_allocation_t *allocation,
                                bool is_srun)
{
    for (size_t i = 0; i < allocation->narrowed.count; i++) {
        wn_strvec_add(&launch->environment, "%s", allocation->narrowed.items[i]);
    }
    if (is_srun && allocation->spare.count > 0) {
        char *nodes = wn_strvec_join(allocation->spare.items, allocation->spare.count);

        wn_strvec_add(&launch->argv, "--exclude=%s", nodes);
        free(nodes);
    }
}

/* Puts the words from @command up to the launcher's @name before the rest. Where `env` is among
 * them it would override our own environment, so that follows it. */
static void prepend_wrappers(wn_launch_t *launch, char *const *command, char *const *name)
{
    wn_strvec_t argv = {0};
    bool has_env = false;

    for (char *const *at = command; at < name; at++) {
        has_env |= wn_is_env_argument(command, at);
        wn_strvec_add(&argv, "%s", *at);
    }
    if (has_env) {
        wn_strvec_add(&argv, "env");
        for (size_t i = 0; i < launch->environment.count; i++) {
            wn_strvec_add(&argv, "%s", launch->environment.items[i]);
        }
        wn_strvec_cleanup(&launch->environment);
    }
    launch->name_at = argv.count;
    for (size_t i = 0; i < launch->argv.count; i++) {
        wn_strvec_add(&argv, "%s", launch->argv.items[i]);
    }
    wn_strvec_cleanup(&launch->argv);
    launch->argv = argv;
}

wn_status_t wn_launch_init_within(wn_launch_t *launch, char *const *command,
                                  const wn_allocation_t *allocation)
{
    char *const *name;
    const wn_rewriter_t *rewriter = launcher_find(command, &name);
    wn_install_t install;
    wn_exports_t exports;

    *launch = (wn_launch_t){0};
    if (wn_install_find(&install) != WN_OK) {
        return WN_ERR_INVALID;
    }
    if (strpbrk(install.library, " :") != NULL) {
        wn_error(WN_PRELOAD " cannot hold '%s': install Winnow under a path with no space or colon",
                 install.library);
        return WN_ERR_INVALID;
    }
    wn_strvec_add(&launch->argv, "%s", *name);
    exclude_spare_nodes(launch, allocation, rewriter == &wn_rewriter_srun);
    wn_exports_init(&exports, install.library, command, name);

    wn_status_t status = wn_rewrite(launch, rewriter, name + 1, &exports);
    wn_exports_cleanup(&exports);
    prepend_wrappers(launch, command, name);
    launch->has_launcher = rewriter != &wn_rewriter_environment;
    if (status != WN_OK) {
        wn_launch_cleanup(launch);
    }
    return status;
}

wn_status_t wn_launch_init(wn_launch_t *launch, char *const *command)
{
    return wn_launch_init_within(launch, command, &(wn_allocation_t){0});
}
