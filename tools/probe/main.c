/* winnow-probe: its options, and the order of its work. The program is linked with Winnow ahead of
 * the MPI, so MPI_Allreduce is Winnow's and PMPI_Allreduce the real one. */
#include "base/value.h"
#include "tools/common/cli.h"
#include "tools/probe/job.h"
#include "tools/probe/measure.h"
#include "tools/probe/timing.h"

#include <stdlib.h>

typedef struct {
    const char *output;
    double timing_seconds;
    bool quiet;
} options_t;

static bool parse_seconds(const wn_option_t *option, const char *text, void *field)
{
    return wn_parse_real(text, field) && *(double *)field <= option->max;
}

#define FIELD(name) .offset = offsetof(options_t, name)

static const wn_option_t option_table[] = {
    {"output", "FILE", "the file that rank 0 writes", wn_option_text, FIELD(output), .letter = 'o',
     .preset = "topology.json", .min = 1, .expected = "a file's name"},
    {"race", "SECONDS", "time for racing Winnow against the MPI; 0 for none", parse_seconds,
     FIELD(timing_seconds), .letter = 'r', .preset = "2.5", .max = 3600,
     .expected = "seconds from 0 to 3600"},
    {"quiet", NULL, "show no progress", wn_option_flag, FIELD(quiet), .letter = 'q'},
    WN_OPTION_HELP,
    WN_OPTION_VERSION('V'),
};

static int options_parse(options_t *options, int argc, char **argv, bool is_root)
{
    const wn_cli_t cli = {
        .program = "winnow-probe",
        .usage = "usage: mpirun winnow-probe [OPTION...]\n\n"
                 "Measures the hosts of the job and the links between them, for winnow plan.\n",
        .options = option_table,
        .option_count = WN_COUNT_OF(option_table),
        .is_silent = !is_root,
    };

    *options = (options_t){0};
    return wn_cli_parse(&cli, argc, argv, options, NULL);
}

static bool probe(const options_t *options)
{
    bool is_root = wn_probe_rank(MPI_COMM_WORLD) == 0;
    wn_probe_topology_t topology = {0};
    wn_cause_t cause = {0};
    bool ok = wn_probe_all(!is_root || wn_probe_topology_can_write(options->output, &cause));

    if (!options->quiet) {
        wn_probe_show_enable();
    }
    if (ok) {
        wn_probe_measure(&topology);
        if (options->timing_seconds > 0 && wn_probe_size(MPI_COMM_WORLD) > 1) {
            wn_probe_time_allreduce(&topology, options->timing_seconds);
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

int main(int argc, char **argv)
{
    options_t options;

    if (wn_cli_needs_no_mpi(argc, argv)) {
        return options_parse(&options, argc, argv, true);
    }
    wn_probe_timing_prepare();
    MPI_Init(&argc, &argv);

    int status = options_parse(&options, argc, argv, wn_probe_rank(MPI_COMM_WORLD) == 0);
    if (status == WN_CLI_PROCEED) {
        status = probe(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    MPI_Finalize();
    return status;
}
