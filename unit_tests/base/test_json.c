/* Writing JSON, and the trace that is written with it. */
#include "base/json.h"
#include "base/trace.h"
#include "unit_tests/unit.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static void load(void)
{
    wn_cause_t cause;

    ck_assert(wn_json_load(&cause));
}

START_TEST(values_are_written_in_order_and_as_typed)
{
    json_t *list = wn_json_append(wn_json.json_pack("[f]", 0.1), wn_json_count(INT64_MAX));
    json_t *object = wn_json.json_pack("{ss}", "z", "a \"b\"\n");

    object = wn_json_set(object, "a", wn_json_append(list, wn_json_count(UINT64_MAX)));

    char *text = wn_json_text(object, WN_JSON_ONE_LINE);
    ck_assert_str_eq(
        text,
        "{\"z\": \"a \\\"b\\\"\\n\", \"a\": [0.1, 9223372036854775807, 1.84467440737096e19]}");
    free(text);
}
END_TEST

START_TEST(a_failure_reaches_the_final_write)
{
    json_t *list = wn_json_append(wn_json.json_pack("[i]", 1), wn_json.json_pack("s", "\xff"));

    list = wn_json_append(list, wn_json_count(2));

    json_t *object = wn_json_set(wn_json.json_pack("{}"), "list", list);
    errno = 0;
    ck_assert(
        !wn_json_write(wn_json_set(object, "more", wn_json_count(3)), WN_JSON_INDENTED, stdout));
    ck_assert_int_eq(errno, EILSEQ);
}
END_TEST

START_TEST(a_trace_event_keeps_long_and_quoted_details)
{
    char path[] = "/tmp/winnow-trace-XXXXXX";
    char details[2000] = "";
    const char *found;
    json_int_t duration;

    memset(details, '"', sizeof details - 1);
    ck_assert_int_eq(close(mkstemp(path)), 0);
    ck_assert_int_eq(wn_trace_open(path, 0), WN_OK);
    wn_trace("event", 0, WN_MILLISECOND, "{ss}", "text", details);
    wn_trace_close();

    json_t *trace = wn_json.json_load_file(path, 0, NULL);
    unlink(path);
    ck_assert_int_eq(
        wn_json.json_unpack(trace, "[{} {sI s{ss}} !]", "dur", &duration, "args", "text", &found),
        0);
    ck_assert_int_eq(duration, 1000);
    ck_assert_str_eq(found, details);
    wn_json.json_delete(trace);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("json");
    TCase *tcase = unit_case(suite, "writing");

    tcase_add_checked_fixture(tcase, load, NULL);
    tcase_add_test(tcase, values_are_written_in_order_and_as_typed);
    tcase_add_test(tcase, a_failure_reaches_the_final_write);
    tcase_add_test(tcase, a_trace_event_keeps_long_and_quoted_details);
    return suite;
}
