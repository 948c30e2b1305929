# WINNOW_IF_CFLAG(FLAGS, IF-ACCEPTED)
AC_DEFUN([WINNOW_IF_CFLAG], [
    AC_MSG_CHECKING([whether $CC accepts $1])
    winnow_saved_cflags=$CFLAGS
    CFLAGS="$CFLAGS -Werror $1"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int main(void) { return 0; }]])],
                      [winnow_accepted=yes], [winnow_accepted=no])
    CFLAGS=$winnow_saved_cflags
    AC_MSG_RESULT([$winnow_accepted])
    AS_IF([test $winnow_accepted = yes], [$2])
])

# WINNOW_COMPILER
# Sets BASE_CFLAGS for all code, and WERROR_CFLAGS for all but the tests.
AC_DEFUN([WINNOW_COMPILER], [
    # The last two keep every sum exact to the bit.
    BASE_CFLAGS="-std=gnu11 -pthread -fvisibility=hidden -Wall -Wextra"
    BASE_CFLAGS="$BASE_CFLAGS -fno-fast-math -ffp-contract=off"
    for winnow_flag in -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wundef -Wvla; do
        WINNOW_IF_CFLAG([$winnow_flag], [BASE_CFLAGS="$BASE_CFLAGS $winnow_flag"])
    done

    AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
    AS_IF([test "x$enable_werror" = xyes], [WERROR_CFLAGS=-Werror])

    AC_ARG_ENABLE([assertions],
        [AS_HELP_STRING([--enable-assertions], [check the invariants at run time, as the tests do])])
    AS_IF([test "x$enable_assertions" = xyes],
          [AC_DEFINE([WN_ENABLE_ASSERTIONS], [1], [Check the invariants at run time.])])

    AC_ARG_ENABLE([sanitize],
        [AS_HELP_STRING([--enable-sanitize=LIST], [build with -fsanitize=LIST])])
    AS_CASE([$enable_sanitize], [yes], [enable_sanitize=address,undefined], [no], [enable_sanitize=])
    AS_IF([test -n "$enable_sanitize"], [
        BASE_CFLAGS="$BASE_CFLAGS -fsanitize=$enable_sanitize -fno-sanitize-recover=all"
        BASE_CFLAGS="$BASE_CFLAGS -fno-omit-frame-pointer -DWN_SANITIZED"
    ])

    AC_SUBST([BASE_CFLAGS])
    AC_SUBST([WERROR_CFLAGS])
])
