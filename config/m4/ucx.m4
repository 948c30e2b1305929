# WINNOW_UCX
# Sets UCX_CPPFLAGS and UCX_LDFLAGS. UCX is opened at run time, not linked, so all that the
# linker gets is a run path.
AC_DEFUN([WINNOW_UCX], [
    AC_ARG_WITH([ucx], [AS_HELP_STRING([--with-ucx=DIR], [use the UCX installed in DIR])])
    AS_CASE([$with_ucx],
        [no], [AC_MSG_ERROR([Winnow cannot be built without UCX])],
        [yes|""], [],
        [UCX_CPPFLAGS="-isystem $with_ucx/include"
         UCX_LDFLAGS="-Wl,-rpath,$with_ucx/lib"])

    AC_ARG_WITH([ucx-prefix], [AS_HELP_STRING([--with-ucx-prefix=TEXT],
        [open a UCX whose libraries and symbols have been renamed so, as the wheel's has])],
        [AC_DEFINE_UNQUOTED([UCX_NAME_PREFIX], ["$withval"], [What UCX's names start with.])])

    winnow_saved_cppflags=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $UCX_CPPFLAGS"
    AC_CHECK_HEADER([ucp/api/ucp.h], [],
        [AC_MSG_ERROR([UCX's headers are missing: install libucx-dev, or give --with-ucx=DIR])])
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
        #include <ucp/api/ucp.h>
        #if UCP_API_VERSION < UCP_VERSION(1, 12)
        #error
        #endif]])], [], [AC_MSG_ERROR([UCX 1.12 or later is needed: give --with-ucx=DIR])])
    CPPFLAGS=$winnow_saved_cppflags

    AC_SUBST([UCX_CPPFLAGS])
    AC_SUBST([UCX_LDFLAGS])
])
