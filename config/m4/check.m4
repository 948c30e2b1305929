# WINNOW_CHECK
# Check is needed only for the unit tests.
AC_DEFUN([WINNOW_CHECK], [
    AC_ARG_WITH([check], [AS_HELP_STRING([--without-check], [build no unit tests])])
    winnow_have_check=no
    AS_IF([test "x$with_check" != xno], [
        PKG_CHECK_MODULES([CHECK], [check >= 0.12], [winnow_have_check=yes],
                          [AC_MSG_WARN([no unit tests: install the package check])])
    ])
    AM_CONDITIONAL([HAVE_CHECK], [test $winnow_have_check = yes])
])
