/* Any bytes as a plan, a topology and a sketch. A plan that is accepted must fit its own hosts. */
#include "agg/topo/plan_file.h"
#include "tools/planner/topology.h"
#include "unit_tests/fuzz/fuzz.h"

#include <string.h>

enum { RANKS = 12 };

static const char topology_text[] =
    "{\"format\": \"winnow-topology\", \"version\": 1, \"hosts\": [{\"name\": \"a\", "
    "\"link_mbit\": 9, \"ranks\": 2}, {\"name\": \"b\", \"link_mbit\": 1e3}, {\"name\": \"c\", "
    "\"link_mbit\": 5}], \"switches\": [{\"hosts\": [\"a\", \"c\"], \"uplink_mbit\": 4}], "
    "\"race\": [{\"bytes\": 9, \"density\": 1, \"mpi_us\": 2, \"winnow_us\": 3}]}";

void fuzz_write_seeds(void)
{
    static const char *const texts[] = {
        topology_text,
        "{\"format\": \"winnow-sketch\", \"version\": 1, \"relays\": [\"a\"], \"spare\": [\"b\"], "
        "\"density\": 0.1, \"switches\": [{\"hosts\": [\"a\", \"b\"]}]}",
        "{\"format\": \"winnow-plan\", \"version\": 1, \"tree\": [[\"a\", [\"b\", \"d\"]], \"c\"], "
        "\"classes\": [{\"up_to_bytes\": 9, \"span_bytes\": 5000}, {\"weights\": {\"a\": 0}}], "
        "\"hybrid\": {\"from_bytes\": 1, \"density\": 0.5}}"};

    for (size_t i = 0; i < WN_COUNT_OF(texts); i++) {
        FILE *seed = fuzz_seed();

        fputs(texts[i], seed);
        fclose(seed);
    }
}

static void expect_fit(const wn_plan_file_t *plan_file)
{
    const char *name_of[RANKS];
    int host_of[RANKS];
    wn_cause_t cause;
    wn_plan_t plan;

    for (int rank = 0; rank < RANKS; rank++) {
        host_of[rank] = (int)(rank % plan_file->host_count);
        name_of[rank] = plan_file->hosts[host_of[rank]].name;
    }
    fuzz_require(wn_plan_file_map(plan_file, RANKS, host_of, name_of, &plan, &cause) == WN_OK);
    wn_plan_cleanup(&plan);
}

void fuzz_try(fuzz_input_t input)
{
    const char *text = (const char *)input.next;
    wn_topology_t topology;
    wn_plan_file_t plan_file;
    wn_cause_t cause;

    if (wn_plan_file_parse(&plan_file, "plan", text, input.left, &cause)) {
        expect_fit(&plan_file);
    }
    wn_plan_file_cleanup(&plan_file);
    wn_topology_parse(&topology, "topology", text, input.left, &cause);
    wn_topology_cleanup(&topology);
    fuzz_require(wn_topology_parse(&topology, "", topology_text, strlen(topology_text), &cause));
    wn_sketch_parse(&topology, "sketch", text, input.left, &cause);
    wn_topology_cleanup(&topology);
}
