/* The long run of the seeded simulation, and the replay of one seed. */
#include "unit_tests/agg/sim/campaign.h"
#include "unit_tests/agg/sim/scenario.h"

#include <ctype.h>
#include <errno.h>
#include <sched.h>
#include <string.h>

enum { COLLECTIVES = 1000000, EXIT_USAGE = 2 };

static bool number_parse(const char *text, uint64_t *number)
{
    char *end;

    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && *end == '\0' && errno == 0;
}

static unsigned count_cores(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static int usage(void)
{
    fputs("usage: scenarios [COLLECTIVES [FIRST_SEED]]   a million from seed 0, on all cores\n"
          "       scenarios --replay SEED                one scenario, told step by step\n",
          stderr);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    campaign_t campaign = {.collectives = COLLECTIVES, .shows_progress = true};
    coverage_t coverage = {0};

    if (argc > 3 || (argc > 2 && !number_parse(argv[2], &campaign.first_seed))) {
        return usage();
    }
    if (argc == 3 && strcmp(argv[1], "--replay") == 0) {
        scenario_play(campaign.first_seed, &coverage, true);
        puts("It keeps every invariant.");
        return EXIT_SUCCESS;
    }
    if (argc > 1 && (!number_parse(argv[1], &campaign.collectives) || campaign.collectives == 0)) {
        return usage();
    }
    campaign.workers = count_cores();
    if (!campaign_run(campaign, &coverage)) {
        return EXIT_FAILURE;
    }
    coverage_print(&coverage);
    return EXIT_SUCCESS;
}
