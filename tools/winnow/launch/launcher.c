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
    {"mpirun.mpich|mpiexec.mpich|mpiexec.hydra", {"HYDRA"}, &wn_rewriter_hydra, "mpich"},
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

/* Finds the launcher in the command at @at, and advances @at to its name. */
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
             "export " WN_PRELOAD " to the ranks yourself",
             first);
    return NULL;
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
        wn_error(WN_PRELOAD " cannot hold '%s': install Winnow under a path with no space or colon",
                 install.library);
        return WN_ERR_INVALID;
    }
    for (; command <= name; command++) {
        wn_strvec_add(&launch->argv, "%s", *command);
    }
    launch->name_at = launch->argv.count - 1;
    exclude_spare_nodes(launch, allocation, launcher->rewriter == &wn_rewriter_srun);

    wn_status_t status = wn_rewrite(launch, launcher->rewriter, name + 1, install.library);
    if (status != WN_OK) {
        wn_launch_cleanup(launch);
    }
    return status;
}

wn_status_t wn_launch_init(wn_launch_t *launch, char *const *command)
{
    return wn_launch_init_within(launch, command, &(wn_allocation_t){0});
}
