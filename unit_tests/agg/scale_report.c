/* Prints what a call costs each of 64 to 1024 simulated ranks, as a Markdown table. */
#include "base/util.h"
#include "unit_tests/agg/support/scale.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    int ranks, ranks_a_host;
} shapes[] = {{64, 1}, {64, 8}, {67, 1}, {257, 1}, {1024, 1}, {1024, 8}};

static void figure_print(scale_figure_t figure, size_t unit)
{
    printf(" %.0f / %.0f |", figure.mean / (double)unit, figure.worst / (double)unit);
}

static bool row_print(scale_case_t spec)
{
    static const char *const names[SCALE_DATA_COUNT] = {"same 1%", "random 1%", "dense"};
    scale_result_t result = scale_run(spec);

    printf("| %d | %d | %d | %s |", spec.ranks, spec.ranks_a_host, result.levels, names[spec.data]);
    figure_print(result.sent, WN_KIB);
    figure_print(result.peers, 1);
    figure_print(result.heap, WN_KIB);
    figure_print(result.memory, WN_KIB);
    printf(" %s |\n", result.is_right ? "exact" : "WRONG");
    fflush(stdout);
    return result.is_right;
}

int main(void)
{
    bool is_right = true;

    puts("Simulated: the real phases on an in-memory network, 1 MiB of floats in place.\n"
         "Figures are for one rank: the mean / the worst.\n\n"
         "| ranks | a host | levels | data | sent, KiB | connections | heap, KiB "
         "| with packets, KiB | sums |\n"
         "|--:|--:|--:|---|--:|--:|--:|--:|---|");
    for (size_t i = 0; i < WN_COUNT_OF(shapes); i++) {
        for (scale_data_t data = 0; data < SCALE_DATA_COUNT; data++) {
            is_right &=
                row_print((scale_case_t){shapes[i].ranks, shapes[i].ranks_a_host, data, WN_MIB});
        }
    }
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
