check_PROGRAMS += unit_tests/net/test_pool
TESTS += unit_tests/net/test_pool

unit_tests_net_test_pool_SOURCES = unit_tests/net/test_pool.c
unit_tests_net_test_pool_CFLAGS = $(UNIT_CFLAGS)
unit_tests_net_test_pool_LDADD = src/net/libnet.la src/net/libhost.la src/base/libbase.la $(UNIT_LIBS)

check_PROGRAMS += unit_tests/net/test_remote
TESTS += unit_tests/net/test_remote

unit_tests_net_test_remote_SOURCES = unit_tests/net/test_remote.c
unit_tests_net_test_remote_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CPPFLAGS)
unit_tests_net_test_remote_CFLAGS = $(UNIT_CFLAGS)
unit_tests_net_test_remote_LDADD = src/net/libnet.la src/net/libhost.la src/base/libbase.la $(UNIT_LIBS)
