# WINNOW_CHECK
# Check is needed only for the unit tests.
AC_DEFUN([WINNOW_CHECK], [
    PKG_CHECK_MODULES([CHECK], [check >= 0.12], [winnow_have_check=yes], [
        winnow_have_check=no
        AC_MSG_WARN([no unit tests: install the package check])
    ])
    AM_CONDITIONAL([HAVE_CHECK], [test $winnow_have_check = yes])
])
