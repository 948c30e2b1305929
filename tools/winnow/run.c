/* winnow run: starts the user's job under Winnow. */
#include "tools/winnow/command.h"
#include "tools/winnow/launcher.h"
#include "tools/winnow/options.h"
#include "tools/winnow/process.h"

#include <stdlib.h>

static void print_launch(const wn_launch_t *launch)
{
    if (launch->environment.count > 0) {
        printf("env ");
        wn_words_print(&launch->environment, stdout);
    }
    wn_words_print(&launch->argv, stdout);
    printf("\n");
}

static int run_main(int argc, char **argv)
{
    wn_options_t options;
    wn_launch_t launch;

    if (wn_options_parse(&options, argc, argv) != WN_OK ||
        wn_launch_init(&launch, options.command) != WN_OK) {
        return WN_EXIT_USAGE;
    }
    if (!options.dry_run) {
        /* The launcher takes our place, so its status and its signals need no passing on. */
        wn_process_exec(launch.argv.word, &launch.environment);
    }
    print_launch(&launch);
    wn_launch_cleanup(&launch);
    return EXIT_SUCCESS;
}

const wn_command_t wn_command_run = {
    .name = "run",
    .summary = "run an MPI job under Winnow",
    .help = "usage: winnow run [OPTION...] -- LAUNCHER [ARGUMENT...]\n\n"
            "Exports the preload and every WINNOW_ variable to all ranks. LAUNCHER is Open MPI's\n"
            "or MPICH's mpirun or mpiexec, srun, or horovodrun.\n\n"
            "  --set NAME=VALUE   set WINNOW_NAME; 'winnow info' lists the settings\n"
            "  --report[=FILE]    print a summary at the end, or write it to FILE as JSON\n"
            "  --dry-run          print the command instead of running it\n",
    .main = run_main,
};
