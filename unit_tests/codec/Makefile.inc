check_LTLIBRARIES += unit_tests/codec/libfixture.la
unit_tests_codec_libfixture_la_SOURCES = \
    unit_tests/codec/fixture.c unit_tests/codec/fixture.h \
    unit_tests/codec/oracle.c unit_tests/codec/oracle.h
unit_tests_codec_libfixture_la_CFLAGS = $(UNIT_CFLAGS)

codec_test_libs = unit_tests/codec/libfixture.la src/codec/libcodec.la $(UNIT_LIBS) -lm
codec_tests = \
    unit_tests/codec/test_check \
    unit_tests/codec/test_choice \
    unit_tests/codec/test_drop \
    unit_tests/codec/test_half \
    unit_tests/codec/test_pack \
    unit_tests/codec/test_exponent \
    unit_tests/codec/test_sum
check_PROGRAMS += $(codec_tests)
TESTS += $(codec_tests)

unit_tests_codec_test_check_SOURCES = unit_tests/codec/test_check.c
unit_tests_codec_test_check_CFLAGS = $(UNIT_CFLAGS)
unit_tests_codec_test_check_LDADD = $(codec_test_libs)

unit_tests_codec_test_choice_SOURCES = unit_tests/codec/test_choice.c
unit_tests_codec_test_choice_CFLAGS = $(UNIT_CFLAGS)
unit_tests_codec_test_choice_LDADD = $(codec_test_libs)

unit_tests_codec_test_half_SOURCES = unit_tests/codec/test_half.c
unit_tests_codec_test_half_CFLAGS = $(UNIT_CFLAGS)
unit_tests_codec_test_half_LDADD = $(codec_test_libs)

unit_tests_codec_test_pack_SOURCES = unit_tests/codec/test_pack.c
unit_tests_codec_test_pack_CFLAGS = $(UNIT_CFLAGS)
unit_tests_codec_test_pack_LDADD = $(codec_test_libs)

unit_tests_codec_test_sum_SOURCES = unit_tests/codec/test_sum.c
unit_tests_codec_test_sum_CFLAGS = $(UNIT_CFLAGS)
unit_tests_codec_test_sum_LDADD = $(codec_test_libs)

unit_tests_codec_test_drop_SOURCES = unit_tests/codec/test_drop.c
unit_tests_codec_test_drop_CFLAGS = $(UNIT_CFLAGS)
unit_tests_codec_test_drop_LDADD = $(codec_test_libs)

unit_tests_codec_test_exponent_SOURCES = unit_tests/codec/test_exponent.c
unit_tests_codec_test_exponent_CFLAGS = $(UNIT_CFLAGS)
unit_tests_codec_test_exponent_LDADD = $(codec_test_libs)
