# WINNOW_SODIUM
# Sets SODIUM_CFLAGS, and defines SODIUM_SONAME. The library is opened at run time, not linked. Its
# soname changes between releases, so it is read from a program that is linked here.
AC_DEFUN([WINNOW_SODIUM], [
    PKG_CHECK_MODULES([SODIUM], [libsodium], [],
        [AC_MSG_ERROR([libsodium is missing: install libsodium-dev, or set PKG_CONFIG_PATH])])

    AC_MSG_CHECKING([for libsodium's soname])
    winnow_saved_cppflags=$CPPFLAGS
    winnow_saved_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $SODIUM_CFLAGS"
    LIBS="$SODIUM_LIBS $LIBS"
    winnow_sodium=
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <sodium.h>]], [[return sodium_init();]])],
        [winnow_sodium=$($OBJDUMP -p conftest$EXEEXT | sed -n 's/^ *NEEDED *\(libsodium.*\)/\1/p')])
    CPPFLAGS=$winnow_saved_cppflags
    LIBS=$winnow_saved_libs
    AC_MSG_RESULT([${winnow_sodium:-none}])
    AS_IF([test -z "$winnow_sodium"],
        [AC_MSG_ERROR([cannot link a shared libsodium: install libsodium-dev, or set SODIUM_LIBS])])

    AC_DEFINE_UNQUOTED([SODIUM_SONAME], ["$winnow_sodium"], [The name to open libsodium by.])
])
