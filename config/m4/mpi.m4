# WINNOW_MPI_TRY
# Asks the compiler wrapper $winnow_wrapper for its flags. The wrapper itself compiles nothing,
# because it would link MPI into libraries that must not name one. Sets winnow_cppflags and
# winnow_libs, and either winnow_family or winnow_problem.
AC_DEFUN([WINNOW_MPI_TRY], [
    winnow_family= winnow_problem= winnow_cppflags= winnow_libs=
    winnow_line=$($winnow_wrapper -show 2>&AS_MESSAGE_LOG_FD) || winnow_problem="cannot be run"
    for winnow_flag in $(AS_ECHO(["$winnow_line"]) | tr -d '"' | sed 's/-Xlinker /-Wl,/g'); do
        AS_CASE([$winnow_flag],
            [-I/usr/include], [],
            [-I*], [winnow_cppflags="$winnow_cppflags -isystem ${winnow_flag@%:@-I}"],
            [-DMPI*], [winnow_cppflags="$winnow_cppflags $winnow_flag"],
            [[-L*|-l*|-Wl,*]], [winnow_libs="$winnow_libs $winnow_flag"])
    done

    winnow_saved_cppflags=$CPPFLAGS
    winnow_saved_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $winnow_cppflags"
    LIBS="$winnow_libs $LIBS"
    for winnow_test in 'abi:MPI_ABI_VERSION > 0' 'openmpi:OPEN_MPI' 'mpich:defined MPICH_VERSION'; do
        test -z "$winnow_family$winnow_problem" || break
        AC_LINK_IFELSE([AC_LANG_PROGRAM([[
            #include <mpi.h>
            #if !(${winnow_test@%:@*:})
            #error
            #endif]], [[return PMPI_Ibarrier(MPI_COMM_WORLD, 0);]])],
            [winnow_family=${winnow_test%%:*}])
    done
    test -n "$winnow_family$winnow_problem" ||
        winnow_problem="does not link Open MPI, an MPICH or the standard ABI; see config.log"
    CPPFLAGS=$winnow_saved_cppflags
    LIBS=$winnow_saved_libs
])

# WINNOW_MPI_TAKE(FAMILY, UPPER-CASE-NAME)
# Takes the wrapper that was just tried, if it is the first of that family.
AC_DEFUN([WINNOW_MPI_TAKE], [
    AS_IF([test "$winnow_family" = $1 && test -z "$winnow_mpi_$1"], [
        winnow_mpi_$1=$winnow_wrapper
        AC_SUBST([$2_CPPFLAGS], [$winnow_cppflags])
        AC_SUBST([$2_LIBS], [$winnow_libs])
    ])
])

# WINNOW_MPI_FIND
# Tries MPICC, or else the usual names on PATH and in Fedora's directories. The first MPI that is
# found also gets the tools' plain names, the examples and the tests.
AC_DEFUN([WINNOW_MPI_FIND], [
    set -- ${MPICC:+"$MPICC"}
    AS_IF([test -z "$MPICC"], [
        for winnow_directory in $(AS_ECHO(["$PATH"]) | tr : ' ') /usr/lib64/*mpi*/bin; do
            for winnow_name in mpicc mpicc.openmpi mpicc.mpich mpicc_abi; do
                test ! -x "$winnow_directory/$winnow_name" ||
                    set -- "$[@]" "$winnow_directory/$winnow_name"
            done
        done
    ])
    for winnow_wrapper; do
        AC_MSG_CHECKING([which MPI $winnow_wrapper is for])
        WINNOW_MPI_TRY
        AC_MSG_RESULT([${winnow_family:-none: it $winnow_problem}])
        WINNOW_MPI_TAKE([openmpi], [OPENMPI])
        WINNOW_MPI_TAKE([mpich], [MPICH])
        WINNOW_MPI_TAKE([abi], [ABI])
        AS_IF([test -n "$winnow_family" && test -z "$MPI_FAMILY"], [
            MPICC=$winnow_wrapper MPI_FAMILY=$winnow_family
            MPI_CPPFLAGS=$winnow_cppflags MPI_LIBS=$winnow_libs
        ])
    done
    AS_IF([test -z "$MPI_FAMILY"], [AC_MSG_ERROR(m4_normalize([
        found no MPI${winnow_wrapper:+, as $winnow_wrapper $winnow_problem}: install libopenmpi-dev
        or libmpich-dev, set MPICC, or give --without-mpi]))])

    winnow_saved_libs=$LIBS
    LIBS="$MPI_LIBS $LIBS"
    AC_CHECK_FUNCS([MPI_Allreduce_c])
    LIBS=$winnow_saved_libs
])

# WINNOW_MPI
# An engine is built for each family of MPI that is found.
AC_DEFUN([WINNOW_MPI], [
    AC_ARG_VAR([MPICC], [the C compiler wrapper of the one MPI to build for, such as mpicc.mpich])
    AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [build only what needs no MPI])])
    MPI_FAMILY=
    AS_IF([test "x$with_mpi" != xno], [WINNOW_MPI_FIND])

    AC_SUBST([MPI_CPPFLAGS])
    AC_SUBST([MPI_LIBS])
    AC_SUBST([MPI_FAMILY])
    AM_CONDITIONAL([HAVE_MPI], [test -n "$MPI_FAMILY"])
    AM_CONDITIONAL([HAVE_OPENMPI], [test -n "$winnow_mpi_openmpi"])
    AM_CONDITIONAL([HAVE_MPICH], [test -n "$winnow_mpi_mpich"])
    AM_CONDITIONAL([HAVE_ABI], [test -n "$winnow_mpi_abi"])
])
