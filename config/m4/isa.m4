# WINNOW_TRY_ISA(NAME, UPPER-CASE-NAME, FLAGS, EXPRESSION)
# If FLAGS let the compiler build EXPRESSION, defines HAVE_<NAME> for C and for make, and sets
# <NAME>_CFLAGS.
AC_DEFUN([WINNOW_TRY_ISA], [
    AC_MSG_CHECKING([whether $CC can build $1 kernels])
    winnow_saved_cflags=$CFLAGS
    CFLAGS="$CFLAGS $3"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <immintrin.h>]],
                                    [[return __builtin_cpu_supports("bmi2") && $4;]])],
                   [winnow_have_$1=yes], [winnow_have_$1=no])
    CFLAGS=$winnow_saved_cflags
    AC_MSG_RESULT([$winnow_have_$1])

    AS_IF([test $winnow_have_$1 = yes], [
        winnow_isas="$1 $winnow_isas"
        AC_DEFINE([HAVE_$2], [1], [Define to 1 if the $1 kernels are built.])
        AC_SUBST([$2_CFLAGS], ["$3"])
    ])
    AM_CONDITIONAL([HAVE_$2], [test $winnow_have_$1 = yes])
])

# WINNOW_ISA
# Finds the instruction sets that kernels can be built for. Each gets its own flags, and the
# library chooses among them at run time; src/codec/codec.c tests for the same features.
AC_DEFUN([WINNOW_ISA], [
    winnow_isas=portable
    WINNOW_TRY_ISA([avx2], [AVX2], [-mavx2 -mf16c -mbmi -mbmi2 -mpopcnt -mprfchw],
                   [_mm256_movemask_epi8(_mm256_setzero_si256())])
    WINNOW_TRY_ISA([avx512], [AVX512],
                   [-mavx512f -mavx512bw -mavx512dq -mavx512vl -mbmi -mbmi2 -mpopcnt -mprfchw],
                   [_mm512_movepi32_mask(_mm512_setzero_si512())])

    # NEON is part of every 64-bit Arm processor, and needs no flags.
    AS_IF([test "$host_cpu" = aarch64], [
        winnow_isas="neon $winnow_isas"
        AC_DEFINE([HAVE_NEON], [1], [Define to 1 if the neon kernels are built.])
    ])
    AM_CONDITIONAL([HAVE_NEON], [test "$host_cpu" = aarch64])
    AC_SUBST([winnow_isas])

    # Other processors set their floating-point mode through the C library.
    AS_CASE([$host_cpu], [x86_64 | aarch64], [], [AC_SEARCH_LIBS([fesetenv], [m])])
])
