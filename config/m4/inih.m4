# WINNOW_INIH
# inih parses settings files. It is opened at run time, so only its header is needed here.
AC_DEFUN([WINNOW_INIH], [
    AC_CHECK_HEADER([ini.h], [],
        [AC_MSG_ERROR([inih's header is missing: install libinih-dev, or set CPPFLAGS])])
    AC_CHECK_DECL([ini_max_line], [],
        [AC_MSG_WARN([WINNOW_CONFIG needs an inih with run-time options, as Debian's libinih1 is])],
        [#include <ini.h>])
])
