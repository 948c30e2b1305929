# WINNOW_CUDA_FIND
# Sets NVCC, CUDA_CPPFLAGS and CUDA_LIBS, and winnow_cuda_lacks to what is missing, if anything.
AC_DEFUN([WINNOW_CUDA_FIND], [
    AS_CASE([$with_cuda],
        [yes|check], [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:$CUDA_HOME/bin:/usr/local/cuda/bin])],
        [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])
    AS_IF([test -z "$NVCC"], [winnow_cuda_lacks="nvcc"], [
        # nvcc knows where its own headers and the driver's stub are, however it was packaged.
        winnow_settings=$("$NVCC" --dryrun -c -x cu conftest.cu 2>&1)
        for winnow_word in $(echo "$winnow_settings" | sed -n 's/^.. \(INCLUDES\|LIBRARIES\)=//p' |
                             tr -d '"'); do
            AS_CASE([$winnow_word],
                [-I*], [CUDA_CPPFLAGS="$CUDA_CPPFLAGS $(echo "$winnow_word" | sed "s|^-I|-isystem |")"],
                [-L*], [CUDA_LIBS="$CUDA_LIBS $winnow_word"])
        done
        CUDA_LIBS="$CUDA_LIBS -lcuda"

        winnow_saved_cppflags=$CPPFLAGS
        winnow_saved_libs=$LIBS
        CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS"
        LIBS="$LIBS $CUDA_LIBS"
        AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <cuda.h>]], [[return cuCtxGetId(0, 0);]])], [],
                       [winnow_cuda_lacks="cuda.h and libcuda's stub, of CUDA 12 or later"])
        CPPFLAGS=$winnow_saved_cppflags
        LIBS=$winnow_saved_libs
    ])
])

# WINNOW_CUDA_FLAGS
# Code for each architecture that nvcc knows, which also serves its later minor versions; and PTX
# for the first, which the driver compiles for any other.
AC_DEFUN([WINNOW_CUDA_FLAGS], [
    CUDA_NVCCFLAGS="-std=c++17 -O3 --ftz=false --fmad=false"
    test -z "$WERROR_CFLAGS" || CUDA_NVCCFLAGS="$CUDA_NVCCFLAGS --Werror=all-warnings"
    for winnow_arch in $with_cuda_archs; do
        "$NVCC" --list-gpu-code | grep -qx "sm_$winnow_arch" || continue
        winnow_code=sm_$winnow_arch
        test -n "$winnow_cuda_archs" || winnow_code="\\\"$winnow_code,compute_$winnow_arch\\\""
        CUDA_NVCCFLAGS="$CUDA_NVCCFLAGS -gencode=arch=compute_$winnow_arch,code=$winnow_code"
        winnow_cuda_archs="$winnow_cuda_archs sm_$winnow_arch"
    done
    test -n "$winnow_cuda_archs" || winnow_cuda_lacks="an nvcc for any of: $with_cuda_archs"

    echo '__global__ void kernel() {}' >conftest.cu
    "$NVCC" $NVCCFLAGS --fatbin -o conftest.fatbin conftest.cu >&AS_MESSAGE_LOG_FD 2>&1 ||
        winnow_cuda_lacks="a C++ compiler that nvcc accepts (see config.log)"
    rm -f conftest.cu conftest.fatbin
])

# WINNOW_CUDA
# CUDA is used if it is found, and required if it is asked for.
AC_DEFUN([WINNOW_CUDA], [
    AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
        [sum GPU buffers, with the CUDA toolkit in DIR @<:@default: if found@:>@])],
        [], [with_cuda=check])
    AC_ARG_WITH([cuda-archs], [AS_HELP_STRING([--with-cuda-archs=LIST],
        [the GPUs to compile for @<:@default: "70 75 80 90 100 120"@:>@])],
        [], [with_cuda_archs="70 75 80 90 100 120"])
    AC_ARG_VAR([NVCC], [the CUDA compiler])
    AC_ARG_VAR([NVCCFLAGS], [more flags for it])

    AS_IF([test "x$with_cuda" = xno], [winnow_cuda_lacks="--with-cuda"], [WINNOW_CUDA_FIND])
    AS_IF([test -z "$winnow_cuda_lacks"], [WINNOW_CUDA_FLAGS])
    AS_IF([test -z "$winnow_cuda_lacks"], [
        winnow_cuda=$(echo $winnow_cuda_archs)
        AC_DEFINE([HAVE_CUDA], [1], [Define if the CUDA module is built.])
    ], [
        winnow_cuda="no; it takes $winnow_cuda_lacks"
        AS_CASE([$with_cuda], [no|check], [],
            [AC_MSG_ERROR([--with-cuda takes $winnow_cuda_lacks: install the CUDA toolkit])])
    ])

    AM_CONDITIONAL([HAVE_CUDA], [test -z "$winnow_cuda_lacks"])
    AC_SUBST([CUDA_CPPFLAGS])
    AC_SUBST([CUDA_LIBS])
    AC_SUBST([CUDA_NVCCFLAGS])
])
