check_PROGRAMS += unit_tests/sparsify/test_sparsify
TESTS += unit_tests/sparsify/test_sparsify
unit_tests_sparsify_test_sparsify_CFLAGS = $(UNIT_CFLAGS)
unit_tests_sparsify_test_sparsify_LDADD = src/sparsify/libsparsify.la src/cuda/libload.la \
    src/base/libbase.la $(UNIT_LIBS) -lm
