# WINNOW_INIH
# inih parses settings files. It is opened at run time, so only its header is needed here.
AC_DEFUN([WINNOW_INIH], [
    AC_CHECK_HEADERS([ini.h], [],
        [AC_MSG_WARN([WINNOW_CONFIG will not work: install libinih-dev])])
])
