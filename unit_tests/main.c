#include "unit_tests/unit.h"

#include <stdlib.h>

enum { TIMEOUT_SECONDS = 120 };

TCase *unit_case(Suite *suite, const char *name)
{
    TCase *tcase = tcase_create(name);

    tcase_set_timeout(tcase, TIMEOUT_SECONDS);
    suite_add_tcase(suite, tcase);
    return tcase;
}

/* The high halves of two steps of a linear congruential generator with Knuth's constants. */
uint64_t unit_random(uint64_t *state)
{
    uint64_t result = 0;

    for (int half = 0; half < 2; half++) {
        *state = *state * 6364136223846793005U + 1442695040888963407U;
        result = result << 32 | *state >> 32;
    }
    return result;
}

int main(void)
{
    SRunner *runner = srunner_create(unit_suite());

    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
