check_PROGRAMS += unit_tests/net/test_pool
TESTS += unit_tests/net/test_pool

unit_tests_net_test_pool_SOURCES = unit_tests/net/test_pool.c
unit_tests_net_test_pool_CFLAGS = $(UNIT_CFLAGS)
unit_tests_net_test_pool_LDADD = src/net/libnet.la src/base/libbase.la $(UNIT_LIBS)
