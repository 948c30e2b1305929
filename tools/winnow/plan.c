/* `winnow plan`: the files and options around tools/planner. */
#include "base/json.h"
#include "tools/common/file.h"
#include "tools/common/text.h"
#include "tools/planner/print.h"
#include "tools/winnow/command.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const char *topology, *sketch;
    const char *output, *dot;
    bool wants_hybrid;
} request_t;

typedef bool (*parser_t)(wn_topology_t *, const char *, const char *, size_t, wn_cause_t *);

static bool is_same_file(const char *a, const char *b)
{
    struct stat one;
    struct stat other;

    return a != NULL && b != NULL &&
           (strcmp(a, b) == 0 || (stat(a, &one) == 0 && stat(b, &other) == 0 &&
                                  one.st_dev == other.st_dev && one.st_ino == other.st_ino));
}

static bool check_output(const request_t *request, const char *path, const char *other)
{
    if (is_same_file(path, request->topology) || is_same_file(path, request->sketch) ||
        is_same_file(path, other)) {
        wn_error("%s is given twice, and would be overwritten: choose another name", path);
        return false;
    }
    return true;
}

#define FIELD(name) .offset = offsetof(request_t, name)

static const wn_option_t option_table[] = {
    {"output", "PLAN", "the plan file to write", wn_option_text, FIELD(output), .letter = 'o'},
    {"sketch", "FILE", "hints: switches, relays, hosts to spare, density", wn_option_text,
     FIELD(sketch)},
    {"hybrid", NULL, "pass dense sums to the real MPI where it is the faster", wn_option_flag,
     FIELD(wants_hybrid)},
    {"dot", "FILE", "draw the tree, for Graphviz", wn_option_text, FIELD(dot)},
};

static const wn_cli_t cli = {
    .program = "winnow plan",
    .usage = "usage: winnow plan TOPOLOGY [--sketch FILE] [--hybrid] [--dot FILE] -o PLAN\n\n"
             "Makes a plan for WINNOW_PLAN from what winnow-probe measured.\n",
    .options = option_table,
    .option_count = WN_COUNT_OF(option_table),
    .operands = WN_OPERANDS_ONE,
};

static bool parse_arguments(request_t *request, int argc, char **argv)
{
    char **operands;

    if (wn_cli_parse(&cli, argc, argv, request, &operands) != WN_CLI_PROCEED) {
        return false;
    }
    request->topology = operands[0];
    if (request->topology == NULL || request->output == NULL) {
        wn_error("give one topology and an output: try 'winnow plan topology.json -o plan.json'");
        return false;
    }
    return check_output(request, request->output, request->dot) &&
           check_output(request, request->dot, NULL);
}

static bool read_input(wn_topology_t *topology, const char *path, parser_t parse, wn_cause_t *cause)
{
    size_t size;
    char *text = wn_document_read(path, &size, cause);
    bool is_sound = text != NULL && parse(topology, path, text, size, cause);

    free(text);
    return is_sound;
}

/* Loads the plan as a job with a rank on each host would. */
static bool verify(const wn_topology_t *topology, const char *text, wn_cause_t *cause)
{
    const char *name_of[WN_TOPOLOGY_HOSTS_MAX];
    int host_of[WN_TOPOLOGY_HOSTS_MAX];
    wn_plan_file_t plan_file;
    wn_plan_t plan = {0};

    for (int host = 0; host < topology->host_count; host++) {
        name_of[host] = topology->hosts[host].name;
        host_of[host] = host;
    }

    bool is_sound =
        wn_plan_file_parse(&plan_file, "the new plan", text, strlen(text), cause) &&
        wn_plan_file_map(&plan_file, topology->host_count, host_of, name_of, &plan, cause) == WN_OK;
    wn_plan_cleanup(&plan);
    wn_plan_file_cleanup(&plan_file);
    return is_sound;
}

static bool write_in_place(const char *path, const char *text)
{
    FILE *stream = fopen(path, "we");

    if (stream == NULL) {
        return false;
    }

    bool is_written = fprintf(stream, "%s\n", text) >= 0;
    return fclose(stream) == 0 && is_written;
}

/* A device or a pipe must not be replaced by a file, and neither must a symbolic link. */
static bool write_output(const char *path, const char *text, wn_cause_t *cause)
{
    char real[PATH_MAX];
    struct stat file;
    bool is_special = stat(path, &file) == 0 && !S_ISREG(file.st_mode);

    if (is_special ? write_in_place(path, text)
                   : wn_file_replace(realpath(path, real) != NULL ? real : path, text)) {
        return true;
    }
    return wn_fail(cause, false, "cannot write %s: %s", path, strerror(errno));
}

static bool write_outputs(const request_t *request, const wn_proposal_t *proposal,
                          wn_cause_t *cause)
{
    char *plan = wn_check_alloc(wn_proposal_to_plan_file(proposal));
    char *dot = wn_check_alloc(wn_proposal_to_dot(proposal));
    bool is_done = verify(proposal->topology, plan, cause) &&
                   (request->dot == NULL || write_output(request->dot, dot, cause)) &&
                   write_output(request->output, plan, cause);

    free(plan);
    free(dot);
    return is_done;
}

static void print_hybrid(const wn_proposal_t *proposal)
{
    if (proposal->hybrid.to_bytes > 0) {
        printf(
            "\nHybrid: dense sums of %zu to %zu bytes go to the real MPI, so their bits depend on "
            "density.\n",
            proposal->hybrid.from_bytes, proposal->hybrid.to_bytes);
    } else if (proposal->topology->timing_count == 0) {
        puts("\nNo hybrid rule: the topology has no race. winnow-probe measures one.");
    } else {
        puts("\nNo hybrid rule: at no size is the real MPI clearly faster on dense data.");
    }
}

static int plan_main(int argc, char **argv)
{
    request_t request = {0};
    wn_topology_t topology = {0};
    wn_proposal_t proposal = {0};
    wn_cause_t cause;

    if (!parse_arguments(&request, argc, argv)) {
        return WN_EXIT_USAGE;
    }

    bool is_done = read_input(&topology, request.topology, wn_topology_parse, &cause) &&
                   (request.sketch == NULL ||
                    read_input(&topology, request.sketch, wn_sketch_parse, &cause)) &&
                   (wn_proposal_search(&proposal, &topology, request.wants_hybrid) ||
                    wn_fail(&cause, false, "out of memory")) &&
                   write_outputs(&request, &proposal, &cause);
    if (is_done) {
        wn_proposal_print_summary(&proposal, stdout);
    } else {
        wn_error("%s", cause.text);
    }
    if (is_done && request.wants_hybrid) {
        print_hybrid(&proposal);
    }
    wn_proposal_cleanup(&proposal);
    wn_topology_cleanup(&topology);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const wn_command_t wn_command_plan = {
    .name = "plan",
    .summary = "fit a plan to a measured cluster",
    .cli = &cli,
    .main = plan_main,
};
