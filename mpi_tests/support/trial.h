/* The former names of test_sum.h, which injection/set_up.c still uses. */
#ifndef WN_TEST_TRIAL_H
#define WN_TEST_TRIAL_H

#include "mpi_tests/support/test_sum.h"

typedef test_sum_t trial_t;

/* NOLINTBEGIN(readability-identifier-naming): these stand for functions */
#define trial_make    test_sum_make
#define trial_prepare test_sum_prepare
#define trial_check   test_sum_check
#define trial_release test_sum_release
/* NOLINTEND(readability-identifier-naming) */

#endif
