/* The parsers of values as people type them. */
#include "base/util.h"
#include "base/value.h"
#include "unit_tests/unit.h"

#include <string.h>

START_TEST(flags)
{
    static const char *const good[] = {"0",   "1",   "n",  "Y",     "No",
                                       "yes", "OFF", "on", "false", "True"};
    static const char *const bad[] = {"", "2", "ye", "yess", " 1", "0|1", "-1"};
    bool flag = true;

    for (size_t i = 0; i < WN_COUNT_OF(good); i++) {
        ck_assert_msg(wn_parse_flag(good[i], &flag) && flag == i % 2, "'%s'", good[i]);
    }
    for (size_t i = 0; i < WN_COUNT_OF(bad); i++) {
        ck_assert_msg(!wn_parse_flag(bad[i], &flag) && flag, "'%s'", bad[i]);
    }
}
END_TEST

START_TEST(choices)
{
    static const char *const good[] = {"avx512", "AVX", "b"};
    static const char *const bad[] = {"", "av", "avx5", "avx|b", "|"};
    int position = -1;

    for (size_t i = 0; i < WN_COUNT_OF(bad); i++) {
        ck_assert_msg(!wn_parse_choice(bad[i], "avx512|avx|b", &position), "'%s'", bad[i]);
        ck_assert_int_eq(position, -1);
    }
    for (size_t i = 0; i < WN_COUNT_OF(good); i++) {
        ck_assert(wn_parse_choice(good[i], "avx512|avx|b", &position));
        ck_assert_int_eq(position, i);
    }
}
END_TEST

START_TEST(good_sizes)
{
    static const struct {
        const char *text;
        size_t size;
    } cases[] = {{"0", 0},
                 {"010", 10},
                 {"7b", 7},
                 {"4k", 4 * WN_KIB},
                 {"4 KiB", 4 * WN_KIB},
                 {"3MB", 3 * WN_MIB},
                 {"5G", 5120 * WN_MIB},
                 {"8589934591G", PTRDIFF_MAX - (1024 * WN_MIB - 1)},
                 {"9223372036854775807", PTRDIFF_MAX}};

    for (size_t i = 0; i < WN_COUNT_OF(cases); i++) {
        size_t size = 1;

        ck_assert_msg(wn_parse_size(cases[i].text, &size), "'%s'", cases[i].text);
        ck_assert_uint_eq(size, cases[i].size);
    }
}
END_TEST

START_TEST(bad_sizes)
{
    static const char *const malformed[] = {"", "K", "-1", "+1", " 1", "1.5M", "0x10", "1T", "1KK"};
    static const char *const too_large[] = {"8589934592G", "17179869184G", "9223372036854775808",
                                            "18446744073709551616"};
    size_t size = 42;

    for (size_t i = 0; i < WN_COUNT_OF(malformed); i++) {
        ck_assert_msg(!wn_parse_size(malformed[i], &size), "'%s'", malformed[i]);
    }
    for (size_t i = 0; i < WN_COUNT_OF(too_large); i++) {
        ck_assert_msg(!wn_parse_size(too_large[i], &size), "'%s'", too_large[i]);
    }
    ck_assert_uint_eq(size, 42);
}
END_TEST

START_TEST(numbers)
{
    static const char *const bad[] = {"", " ", "65", "-1", "+1", "1x", "1 2", "4294967297", "0x1"};
    unsigned number = 1;

    ck_assert(wn_parse_number("0", 64, &number) && number == 0);
    ck_assert(wn_parse_number(" 064 ", 64, &number) && number == 64);
    for (size_t i = 0; i < WN_COUNT_OF(bad); i++) {
        ck_assert_msg(!wn_parse_number(bad[i], 64, &number) && number == 64, "'%s'", bad[i]);
    }
}
END_TEST

START_TEST(good_cores)
{
    static const int expected[] = {7, 2, 3, 4, -1, 2, 1023};
    wn_cores_t cores;

    ck_assert(wn_parse_cores("7, 2-4,-1 ,2-2,1023", &cores));
    ck_assert_uint_eq(cores.count, WN_COUNT_OF(expected));
    ck_assert_mem_eq(cores.core, expected, sizeof expected);
    ck_assert(wn_parse_cores("0-1023", &cores));
    ck_assert_uint_eq(cores.count, WN_CORES_MAX);
}
END_TEST

START_TEST(bad_cores)
{
    static const char *const bad[] = {"",       ",",        "1,",  ",1",    "1,,2", "3-2",
                                      "1-",     "-",        "-2",  "-0",    "-1-3", "1024",
                                      "0-1024", "0-1023,5", "1 2", "1-2-3", "a"};
    wn_cores_t cores = {1, {9}};

    for (size_t i = 0; i < WN_COUNT_OF(bad); i++) {
        ck_assert_msg(!wn_parse_cores(bad[i], &cores), "'%s'", bad[i]);
        ck_assert(cores.count == 1 && cores.core[0] == 9);
    }
}
END_TEST

START_TEST(shares)
{
    static const char *const bad[] = {"", "%", "1.5", "101%", "-0", "nan", "5%%", "%5", "0,5"};
    double share;

    ck_assert(wn_parse_share("0", &share) && share == 0);
    ck_assert(wn_parse_share("100%", &share) && share == 1);
    ck_assert(wn_parse_share("1e-3", &share) && share == 1e-3);
    ck_assert(wn_parse_share(" 12.5%", &share) && share == 0.125);
    for (size_t i = 0; i < WN_COUNT_OF(bad); i++) {
        ck_assert_msg(!wn_parse_share(bad[i], &share) && share == 0.125, "'%s'", bad[i]);
    }
}
END_TEST

START_TEST(endpoints_are_written_as_they_are_read)
{
    static const char *const texts[] = {"node-1:19875", "192.0.2.1:0", "[2001:db8::1]:65535"};
    wn_endpoint_t endpoint;

    for (size_t i = 0; i < WN_COUNT_OF(texts); i++) {
        ck_assert(wn_parse_endpoint(texts[i], &endpoint));
        ck_assert(strcmp(wn_endpoint_text(&endpoint).text, texts[i]) == 0);
    }
}
END_TEST

START_TEST(edit_distances)
{
    char long_word[200] = {0};

    ck_assert_uint_eq(wn_edit_distance("log=1", 3, "LOG"), 0);
    ck_assert_uint_eq(wn_edit_distance("LG", 2, "LOG"), 1);
    ck_assert_uint_eq(wn_edit_distance("LOGS", 4, "LOG"), 1);
    ck_assert_uint_eq(wn_edit_distance("LAG", 3, "LOG"), 1);
    ck_assert_uint_eq(wn_edit_distance("LGO", 3, "LOG"), 2);
    ck_assert_uint_eq(wn_edit_distance("", 0, "LOG"), 3);
    memset(long_word, 'x', sizeof long_word - 1);
    ck_assert_uint_eq(wn_edit_distance(long_word, strlen(long_word), "LOG"), strlen(long_word));
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("values");
    TCase *tcase = unit_case(suite, "parsers");

    tcase_add_test(tcase, flags);
    tcase_add_test(tcase, choices);
    tcase_add_test(tcase, good_sizes);
    tcase_add_test(tcase, bad_sizes);
    tcase_add_test(tcase, numbers);
    tcase_add_test(tcase, good_cores);
    tcase_add_test(tcase, bad_cores);
    tcase_add_test(tcase, shares);
    tcase_add_test(tcase, endpoints_are_written_as_they_are_read);
    tcase_add_test(tcase, edit_distances);
    return suite;
}
