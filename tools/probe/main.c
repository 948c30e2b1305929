/* winnow-probe: its options, and the order of its work. The program is linked with Winnow ahead of
 * the MPI, so MPI_Allreduce is Winnow's and PMPI_Allreduce the real one. */
#include "base/value.h"
#include "tools/probe/job.h"
#include "tools/probe/race.h"
#include "tools/probe/survey.h"
#include "tools/question.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2, RACE_SECONDS_MAX = 3600 };

static const char help[] =
    "Usage: mpirun winnow-probe [OPTION]...\n"
    "Measures the hosts of the job and the links between them, for winnow plan.\n\n"
    "  -o, --output FILE   the file that rank 0 writes (default topology.json)\n"
    "  -r, --race SECONDS  time for racing Winnow against the MPI; 0 for none (default 2.5)\n"
    "  -q, --quiet         show no progress\n"
    "  -h, --help          print this help\n"
    "  -V, --version       print the version\n";

typedef struct {
    const char *output;
    const char *answer; /* to print in place of a run */
    double race_seconds;
    bool quiet;
} options_t;

static bool parse_seconds(const char *text, double *seconds)
{
    if (wn_parse_real(text, seconds) && *seconds <= RACE_SECONDS_MAX) {
        return true;
    }
    wn_probe_say("--race takes seconds from 0 to %d, not '%s'", RACE_SECONDS_MAX, text);
    return false;
}

static bool take_option(options_t *options, int letter, const char *word)
{
    switch (letter) {
    case 'o':
        options->output = optarg;
        if (*optarg == '\0') {
            wn_probe_say("--output needs a file's name");
        }
        return *optarg != '\0';
    case 'r':
        return parse_seconds(optarg, &options->race_seconds);
    case 'q':
        options->quiet = true;
        return true;
    case 'h':
        options->answer = help;
        return true;
    case 'V':
        options->answer = "winnow-probe " PACKAGE_VERSION "\n";
        return true;
    default:
        wn_probe_say("'%s' %s; see --help", word,
                     letter == ':' ? "needs a value" : "is not an option");
        return false;
    }
}

static bool parse_options(options_t *options, int argc, char **argv)
{
    static const struct option names[] = {
        {"output", required_argument, NULL, 'o'}, {"race", required_argument, NULL, 'r'},
        {"quiet", no_argument, NULL, 'q'},        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {0}};

    while (optind < argc) {
        const char *word = argv[optind];

        if (!take_option(options, getopt_long(argc, argv, "+:o:r:qhV", names, NULL), word)) {
            return false;
        }
    }
    return true;
}

static bool probe(const options_t *options)
{
    bool is_root = wn_probe_rank(MPI_COMM_WORLD) == 0;
    wn_probe_topology_t topology = {0};
    wn_cause_t cause = {0};
    bool ok = wn_probe_all(!is_root || wn_probe_topology_can_write(options->output, &cause));

    if (ok) {
        wn_probe_survey(&topology);
        if (options->race_seconds > 0 && wn_probe_size(MPI_COMM_WORLD) > 1) {
            wn_probe_race(&topology, options->race_seconds);
        }
        ok = wn_probe_all(!is_root || wn_probe_topology_write(&topology, options->output, &cause));
    }
    if (!ok) {
        wn_probe_say("%s", cause.text);
    } else if (!options->quiet) {
        wn_probe_say("wrote %s (hosts: %d, shared uplinks: %d)", options->output,
                     topology.shape.hosts, topology.shape.switches);
    }
    wn_probe_topology_free(&topology);
    return ok;
}

static int run(int argc, char **argv)
{
    options_t options = {.output = "topology.json", .race_seconds = 2.5};

    if (!parse_options(&options, argc, argv)) {
        return EXIT_USAGE;
    }
    if (options.answer != NULL) {
        if (wn_probe_rank(MPI_COMM_WORLD) == 0) {
            fputs(options.answer, stdout);
        }
        return EXIT_SUCCESS;
    }
    if (!options.quiet) {
        wn_probe_show_enable();
    }
    return probe(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void print_help(void)
{
    fputs(help, stdout);
}

int main(int argc, char **argv)
{
    int code;

    if (wn_question_answer(argc, argv, "winnow-probe", print_help)) {
        return EXIT_SUCCESS;
    }
    wn_probe_race_prepare();
    MPI_Init(&argc, &argv);
    code = run(argc, argv);
    MPI_Finalize();
    return code;
}
