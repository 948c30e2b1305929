# WINNOW_MPI_FIND
# Sets MPI_CPPFLAGS, MPI_LIBS and MPI_FAMILY from the compiler wrapper. The wrapper itself
# compiles nothing, because it would link MPI into libraries that must not name one.
AC_DEFUN([WINNOW_MPI_FIND], [
    AS_IF([test -z "$MPICC"], [MPICC=mpicc])

    AC_MSG_CHECKING([for the flags of $MPICC])
    AS_IF([winnow_mpi_line=`$MPICC -show 2>&AS_MESSAGE_LOG_FD`], [], [
        AC_MSG_RESULT([not found])
        AC_MSG_ERROR([cannot run '$MPICC -show': install libopenmpi-dev or libmpich-dev, or set MPICC])
    ])
    for winnow_flag in $winnow_mpi_line; do
        AS_CASE([$winnow_flag],
            [-I/usr/include], [],
            [-I*], [MPI_CPPFLAGS="$MPI_CPPFLAGS `echo " $winnow_flag" | sed 's/^ -I/-isystem /'`"],
            [[-L*|-l*|-Wl,*]], [MPI_LIBS="$MPI_LIBS $winnow_flag"])
    done
    AC_MSG_RESULT([$MPI_CPPFLAGS $MPI_LIBS])

    winnow_saved_cppflags=$CPPFLAGS
    winnow_saved_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $MPI_CPPFLAGS"
    LIBS="$MPI_LIBS $LIBS"
    AC_CHECK_HEADER([mpi.h], [],
        [AC_MSG_ERROR([$MPICC has no mpi.h: install libopenmpi-dev or libmpich-dev])])
    AC_CHECK_DECL([OPEN_MPI], [MPI_FAMILY=openmpi], [
        AC_CHECK_DECL([MPICH_VERSION], [MPI_FAMILY=mpich],
            [AC_MSG_ERROR([$MPICC is neither Open MPI nor an MPICH])], [[#include <mpi.h>]])
    ], [[#include <mpi.h>]])
    AC_CHECK_FUNC([PMPI_Iallgatherv], [],
        [AC_MSG_ERROR([cannot link MPI-3's PMPI calls with $MPI_LIBS; see config.log])])
    AC_CHECK_FUNCS([MPI_Allreduce_c])
    CPPFLAGS=$winnow_saved_cppflags
    LIBS=$winnow_saved_libs
])

# WINNOW_MPI
AC_DEFUN([WINNOW_MPI], [
    AC_ARG_VAR([MPICC], [the MPI's C compiler wrapper, such as mpicc.mpich])
    AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [build only what needs no MPI])])
    AS_IF([test "x$with_mpi" = xno], [MPI_FAMILY=none], [WINNOW_MPI_FIND])

    AC_SUBST([MPI_CPPFLAGS])
    AC_SUBST([MPI_LIBS])
    AC_SUBST([MPI_FAMILY])
    AM_CONDITIONAL([MPI_IS_OPENMPI], [test $MPI_FAMILY = openmpi])
    AM_CONDITIONAL([MPI_IS_MPICH], [test $MPI_FAMILY = mpich])
])
