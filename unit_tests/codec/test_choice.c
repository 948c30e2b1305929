/* Tests the tables of kernel sets and of types. */
#include "unit_tests/codec/fixture.h"

START_TEST(portable_comes_last)
{
    unsigned count = (unsigned)fixture_codec_count();

    ck_assert_uint_ge(count, 1);
    ck_assert_str_eq(wn_codec_at(count - 1)->name, "portable");
    ck_assert_ptr_null(wn_codec_at(count + 1));
}
END_TEST

START_TEST(each_set_is_found_by_name)
{
    for (unsigned i = 0; wn_codec_at(i) != NULL; i++) {
        ck_assert_ptr_eq(wn_codec_named(wn_codec_at(i)->name), wn_codec_at(i));
    }
    ck_assert_ptr_null(wn_codec_named("avx"));
    ck_assert_ptr_null(wn_codec_named(""));
}
END_TEST

START_TEST(types_have_sizes_and_names)
{
    static const size_t sizes[WN_TYPE_COUNT] = {1, 2, 4, 8, 4, 8, 2, 2};
    static const char *const names[WN_TYPE_COUNT] = {"int8",    "int16",   "int32",   "int64",
                                                     "float32", "float64", "float16", "bfloat16"};

    for (wn_type_t type = 0; type < WN_TYPE_COUNT; type++) {
        ck_assert_uint_eq(wn_type_size(type), sizes[type]);
        ck_assert_str_eq(wn_type_name(type), names[type]);
    }
    ck_assert_str_eq(wn_type_name(WN_TYPE_COUNT), "unknown");
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("codec choice");
    TCase *tcase = unit_case(suite, "tables");

    tcase_add_test(tcase, portable_comes_last);
    tcase_add_test(tcase, each_set_is_found_by_name);
    tcase_add_test(tcase, types_have_sizes_and_names);
    return suite;
}
