/* winnow run: starts the user's job under Winnow. */
#include "base/log.h"
#include "base/settings.h"
#include "tools/common/process.h"
#include "tools/winnow/command.h"
#include "tools/winnow/launch/exports.h"
#include "tools/winnow/launch/launcher.h"
#include "tools/winnow/receipt.h"
#include "tools/winnow/run/job_options.h"
#include "tools/winnow/run/trials.h"
#include "tools/winnow/slurm/daemons.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int run_once(const wn_job_options_t *options, const wn_allocation_t *allocation)
{
    int status = EXIT_SUCCESS;
    wn_launch_t launch;

    if (wn_launch_init_within(&launch, options->command, allocation) != WN_OK) {
        return WN_EXIT_USAGE;
    }
    if (options->dry_run) {
        wn_launch_print(&launch, stdout);
    } else if (options->aggregators == 0 && !options->report) {
        /* The launcher replaces this process, so its exit status and signals need no forwarding. */
        wn_process_exec(launch.argv.items, &launch.environment);
    } else {
        status = wn_process_run(launch.argv.items, &launch.environment, -1);
    }
    wn_launch_cleanup(&launch);
    return status;
}

/* A launch can go wrong in a script or a container, where we cannot see it. */
static int run_for_report(const wn_job_options_t *options, const wn_allocation_t *allocation)
{
    char receipt[PATH_MAX];
    struct stat file;

    if (!wn_receipt_create(receipt)) {
        return EXIT_FAILURE;
    }
    setenv(WN_RECEIPT_VARIABLE, receipt, 1);

    int status = run_once(options, allocation);
    if (status == EXIT_SUCCESS && stat(receipt, &file) == 0 && file.st_size == 0) {
        wn_warn("no rank has started Winnow, unless rank 0 cannot write %s. If no other message "
                "says why, check that the program links its MPI dynamically, and that nothing "
                "replaces " WN_PRELOAD,
                receipt);
    }
    unlink(receipt);
    return status;
}

static int run_with_daemons(const wn_job_options_t *options, wn_daemons_t *daemons)
{
    if (options->aggregators > 0) {
        if (wn_daemons_init(daemons, options->aggregators, options->token_directory) != WN_OK) {
            return WN_EXIT_USAGE;
        }
        if (options->dry_run) {
            wn_daemons_print_dry_run(daemons);
        } else if (wn_daemons_start(daemons) != WN_OK) {
            return EXIT_FAILURE;
        }
    }
    if (options->trials > 0) {
        return wn_trials_run(options, &daemons->allocation);
    }
    return (options->report && !options->dry_run ? run_for_report : run_once)(options,
                                                                              &daemons->allocation);
}

/* Runs the job as a child, because there is something to stop, record or check after it ends. */
static int supervise(const wn_job_options_t *options)
{
    wn_daemons_t daemons = {0};
    wn_launch_t launch;

    /* A mistake in the command should show before anything is started. */
    if (wn_launch_init(&launch, options->command) != WN_OK) {
        return WN_EXIT_USAGE;
    }
    wn_launch_cleanup(&launch);
    wn_process_defer_stop();

    int status = run_with_daemons(options, &daemons);
    int stop_status = wn_process_stop_status();
    wn_daemons_cleanup(&daemons);
    return stop_status != 0 ? stop_status : status;
}

static const wn_cli_t cli = {
    .program = "winnow run",
    .usage = "usage: winnow run [OPTION...] -- COMMAND [ARGUMENT...]\n\n"
             "Exports the preload and every WINNOW_ variable to all ranks. COMMAND is mpirun,\n"
             "mpiexec, srun or horovodrun, or a script or a program that starts one of them.\n",
    .options = wn_job_option_table,
    .option_count = WN_JOB_OPTION_COUNT,
    .operands = WN_OPERANDS_COMMAND,
};

static int run_main(int argc, char **argv)
{
    wn_job_options_t options;

    if (wn_job_options_parse(&options, &cli, argc, argv) != WN_OK) {
        return WN_EXIT_USAGE;
    }
    return options.aggregators > 0 || options.trials > 0 || options.report
               ? supervise(&options)
               : run_once(&options, &(wn_allocation_t){0});
}

const wn_command_t wn_command_run = {
    .name = "run",
    .summary = "run an MPI job under Winnow",
    .cli = &cli,
    .main = run_main,
};
