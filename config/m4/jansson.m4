# WINNOW_JANSSON
# Jansson reads and writes JSON. It is opened at run time, so only its header is needed here.
AC_DEFUN([WINNOW_JANSSON], [
    AC_CHECK_HEADER([jansson.h], [],
        [AC_MSG_ERROR([Jansson's header is missing: install libjansson-dev, or set CPPFLAGS])])
])
