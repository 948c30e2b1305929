/* The settings table: defaults, values, and what the user is told of mistakes. */
#include "base/log.h"
#include "base/settings.h"
#include "unit_tests/base/said.h"
#include "unit_tests/unit.h"

#include <string.h>

#define ENVIRONMENT(...) ((char *const[]){__VA_ARGS__, NULL})

static wn_settings_t settings;

static void assert_defaults(void)
{
    ck_assert(!settings.disable && !settings.help && !settings.report.enabled);
    ck_assert_int_eq(settings.log, WN_LOG_WARN);
    ck_assert_int_eq(settings.fallback, WN_FALLBACK_WARN);
    ck_assert_uint_eq(settings.min_bytes, WN_SIZE_AUTO);
    ck_assert_str_eq(settings.kernels, "auto");
    ck_assert_int_eq(settings.mode, WN_MODE_OFFLOAD);
    ck_assert(settings.horovod_fp16 && !settings.trace.enabled);
    ck_assert_uint_eq(settings.init_timeout, 30);
}

START_TEST(absent_and_empty_values_are_defaults)
{
    ck_assert_int_eq(
        wn_settings_read(&settings, ENVIRONMENT("LOG=debug", "WINNOW_LOG=", "WINNOW_HELPS=1")),
        WN_OK);
    assert_defaults();
    ck_assert_str_eq(said(), "");
}
END_TEST

START_TEST(each_value_reaches_its_field)
{
    char *const *environment = ENVIRONMENT(
        "WINNOW_DISABLE=yes", "WINNOW_HELP=1", "WINNOW_LOG=DEBUG", "WINNOW_FALLBACK=error",
        "WINNOW_MIN_BYTES=64K", "WINNOW_KERNELS=AVX2", "WINNOW_REPORT=a=b.json");

    ck_assert_int_eq(wn_settings_read(&settings, environment), WN_OK);
    ck_assert(settings.disable && settings.help && settings.report.enabled);
    ck_assert_int_eq(settings.log, WN_LOG_DEBUG);
    ck_assert_int_eq(settings.fallback, WN_FALLBACK_ERROR);
    ck_assert_uint_eq(settings.min_bytes, 64 * WN_KIB);
    ck_assert_str_eq(settings.kernels, "avx2");
    ck_assert_str_eq(settings.report.path, "a=b.json");
    ck_assert_uint_eq(wn_settings_warn_unknown(environment), 0);

    ck_assert_int_eq(wn_settings_read(&settings, ENVIRONMENT("WINNOW_REPORT=1")), WN_OK);
    ck_assert(settings.report.enabled);
    ck_assert_str_eq(settings.report.path, "");
}
END_TEST

START_TEST(mode_horovod_timeout_and_trace_reach_their_fields)
{
    char *const *environment = ENVIRONMENT("WINNOW_MODE=Observe", "WINNOW_HOROVOD_FP16=0",
                                           "WINNOW_INIT_TIMEOUT=0", "WINNOW_TRACE=t%r.json");

    ck_assert_int_eq(wn_settings_read(&settings, environment), WN_OK);
    ck_assert_int_eq(settings.mode, WN_MODE_OBSERVE);
    ck_assert(!settings.horovod_fp16 && settings.trace.enabled);
    ck_assert_uint_eq(settings.init_timeout, 0);
    ck_assert_str_eq(settings.trace.path, "t%r.json");
    ck_assert_uint_eq(wn_settings_warn_unknown(environment), 0);
}
END_TEST

static const struct {
    char *entry;
    bool differs; /* from a rank that has the defaults */
} agreements[] = {
    {"WINNOW_DISABLE=1", true},      {"WINNOW_MODE=observe", true},
    {"WINNOW_MIN_BYTES=0", true},    {"WINNOW_FALLBACK=error", true},
    {"WINNOW_HOROVOD_FP16=0", true}, {"WINNOW_HOROVOD_FP16=yes", false},
    {"WINNOW_MODE=OFFLOAD", false},  {"WINNOW_INIT_TIMEOUT=5", false},
    {"WINNOW_TRACE=t.json", false},  {"WINNOW_KERNELS=portable", false},
    {"WINNOW_HELP=1", false},        {"WINNOW_LOG=debug", false},
};

static size_t list_agreed(char *entry, wn_agreed_t *list)
{
    ck_assert_int_eq(wn_settings_read(&settings, ENVIRONMENT(entry)), WN_OK);
    return wn_settings_list_agreed(&settings, list);
}

START_TEST(the_agreed_list_differs_only_where_it_must)
{
    wn_agreed_t usual[WN_SETTINGS_AGREED_MAX];
    wn_agreed_t other[WN_SETTINGS_AGREED_MAX];
    size_t count = list_agreed("PATH=/", usual);
    unsigned differences = 0;

    ck_assert_uint_eq(list_agreed(agreements[_i].entry, other), count);
    for (size_t i = 0; i < count; i++) {
        ck_assert_str_eq(other[i].name, usual[i].name);
        if (other[i].value != usual[i].value) {
            ck_assert_ptr_nonnull(strstr(agreements[_i].entry, other[i].name));
            differences++;
        }
    }
    ck_assert_uint_eq(differences, agreements[_i].differs);
}
END_TEST

static char *const bad_entries[] = {
    "WINNOW_DISABLE=2",
    "WINNOW_HELP=me",
    "WINNOW_LOG=loud",
    "WINNOW_FALLBACK=err",
    "WINNOW_MIN_BYTES=-1",
    "WINNOW_MIN_BYTES=99999999999G",
    "WINNOW_KERNELS=sse42",
    "WINNOW_MODE=watch",
    "WINNOW_HOROVOD_FP16=2",
    "WINNOW_INIT_TIMEOUT=-1",
    "WINNOW_INIT_TIMEOUT=2147483648",
    "WINNOW_TRACE=1",
    "WINNOW_THRESHOLD=-1",
    "WINNOW_THRESHOLD=nan",
    "WINNOW_THRESHOLD=inf",
    "WINNOW_THRESHOLD=1e999",
    "WINNOW_THRESHOLD=0,5",
    "WINNOW_THRESHOLD=0x0",
    "WINNOW_THRESHOLD=.",
    "WINNOW_IB_DEVICE=mlx5_0:1",
    "WINNOW_IB_PORT=0",
    "WINNOW_IB_GID_INDEX=256",
    "WINNOW_IB_SL=16",
    "WINNOW_AGGREGATOR_CORES=-2",
};

START_TEST(a_bad_value_is_refused_by_name)
{
    ck_assert_int_eq(wn_settings_read(&settings, ENVIRONMENT(bad_entries[_i])), WN_ERR_INVALID);
    assert_said(bad_entries[_i]);
    assert_said("expected");
    assert_defaults();
}
END_TEST

START_TEST(too_long_a_path_is_refused)
{
    char entry[2 * PATH_MAX] = "WINNOW_REPORT=";

    memset(entry + strlen(entry), 'x', PATH_MAX);
    ck_assert_int_eq(wn_settings_read(&settings, ENVIRONMENT(entry, "WINNOW_LOG=x")),
                     WN_ERR_INVALID);
    assert_said("WINNOW_REPORT=xxx");
    assert_said("WINNOW_LOG=x");
    assert_defaults();
}
END_TEST

START_TEST(typos_get_a_suggestion)
{
    char *const *environment = ENVIRONMENT("WINNOW_MINBYTES=1", "winnow_log=info", "WINNOWS=1",
                                           "WINNOW_SOMETHING_ELSE=1", "WINNOW_LOG=", "PATH=/");

    ck_assert_uint_eq(wn_settings_warn_unknown(environment), 3);
    assert_said("WINNOW_MINBYTES is not a setting: did you mean WINNOW_MIN_BYTES?");
    assert_said("winnow_log is not a setting: did you mean WINNOW_LOG?");
    assert_said("WINNOW_SOMETHING_ELSE is not a setting: WINNOW_HELP=1 lists them");
}
END_TEST

START_TEST(help_gives_syntax_and_defaults)
{
    wn_settings_print_help(stderr);
    assert_said("WINNOW_FALLBACK=warn|silent|error (default warn; the same on all ranks)");
    assert_said("WINNOW_REPORT=0|1|FILE (default 0)");
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("settings");
    TCase *tcase = unit_case(suite, "table");

    tcase_add_checked_fixture(tcase, capture_begin, capture_end);
    tcase_add_test(tcase, absent_and_empty_values_are_defaults);
    tcase_add_test(tcase, each_value_reaches_its_field);
    tcase_add_test(tcase, mode_horovod_timeout_and_trace_reach_their_fields);
    tcase_add_loop_test(tcase, the_agreed_list_differs_only_where_it_must, 0,
                        WN_COUNT_OF(agreements));
    tcase_add_loop_test(tcase, a_bad_value_is_refused_by_name, 0, WN_COUNT_OF(bad_entries));
    tcase_add_test(tcase, too_long_a_path_is_refused);
    tcase_add_test(tcase, typos_get_a_suggestion);
    tcase_add_test(tcase, help_gives_syntax_and_defaults);
    return suite;
}
