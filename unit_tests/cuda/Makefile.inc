check_PROGRAMS += unit_tests/cuda/test_kernels
TESTS += unit_tests/cuda/test_kernels
unit_tests_cuda_test_kernels_SOURCES = unit_tests/cuda/test_kernels.c
unit_tests_cuda_test_kernels_CFLAGS = $(UNIT_CFLAGS)
unit_tests_cuda_test_kernels_LDADD = agg/libagg.la $(codec_test_libs)
