/* Variables that are laid over the environment, and changes that are made under them. */
#include "base/overlay.h"
#include "unit_tests/unit.h"

#include <stdlib.h>
#include <unistd.h>

static char *const variables[] = {"HIDDEN=overlay", "ADDED=overlay"};
static wn_overlay_t overlay;

static void push(void)
{
    setenv("HIDDEN", "program", 1);
    setenv("OTHER", "program", 1);
    ck_assert_int_eq(wn_overlay_push(&overlay, variables, 2), WN_OK);
    ck_assert_str_eq(getenv("HIDDEN"), "overlay");
    ck_assert_str_eq(getenv("ADDED"), "overlay");
    ck_assert_str_eq(getenv("OTHER"), "program");
}

static void pop(void)
{
    wn_overlay_pop(&overlay);
    ck_assert_str_eq(getenv("HIDDEN"), "program");
    ck_assert_ptr_null(getenv("ADDED"));
}

START_TEST(the_programs_own_list_comes_back)
{
    push();
    pop();
    ck_assert_ptr_eq(environ, overlay.original);
}
END_TEST

START_TEST(a_variable_that_is_set_meanwhile_stays)
{
    const char *name = _i == 0 ? "OTHER" : "NEW";

    push();
    setenv(name, "changed", 1);
    pop();
    setenv("LATER", "1", 1);
    ck_assert_str_eq(getenv(name), "changed");
}
END_TEST

START_TEST(a_variable_that_is_unset_meanwhile_stays_unset)
{
    push();
    unsetenv("OTHER");
    pop();
    ck_assert_ptr_null(getenv("OTHER"));
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("environment overlay");
    TCase *tcase = unit_case(suite, "overlay");

    tcase_add_test(tcase, the_programs_own_list_comes_back);
    tcase_add_loop_test(tcase, a_variable_that_is_set_meanwhile_stays, 0, 2);
    tcase_add_test(tcase, a_variable_that_is_unset_meanwhile_stays_unset);
    return suite;
}
