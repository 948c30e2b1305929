AC_PREREQ([2.69])
AC_INIT([Winnow], [0.2.0], [], [winnow])
AC_CONFIG_SRCDIR([src/base/status.h])
AC_CONFIG_AUX_DIR([config/aux])
AC_CONFIG_MACRO_DIRS([config/aux config/m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

WINNOW_COMPILER
WINNOW_ISA
WINNOW_MPI
WINNOW_SODIUM
WINNOW_UCX
WINNOW_INIH
WINNOW_VERBS
WINNOW_JANSSON
WINNOW_CUDA
WINNOW_CHECK

AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])

# The manual pages are made by running the tools.
AM_CONDITIONAL([CAN_RUN_TOOLS], [test "x$cross_compiling" = xno])

# A run path to the system's libraries would come before that of the user's own MPI.
AS_IF([test "x$prefix" != x/usr], [AC_SUBST([PC_RPATH], ['-Wl,-rpath,${libdir}'])])

AC_CONFIG_FILES([Makefile winnow.pc:config/winnow.pc.in winnow-team.pc:config/winnow-team.pc.in])
AC_OUTPUT

AC_MSG_NOTICE([Winnow $PACKAGE_VERSION will be built with:

  Open MPI:          ${winnow_mpi_openmpi:-no}
  MPICH, Intel MPI:  ${winnow_mpi_mpich:-no}
  MPI-5 ABI:         ${winnow_mpi_abi:-no}
  UCX:               ${with_ucx:-that of the system}
  libibverbs:        $ac_cv_have_decl_ibv_query_gid_ex
  CUDA:              $winnow_cuda
  CPU kernels:       $winnow_isas
  Unit tests:        $winnow_have_check
  Prefix:            $prefix
])
