# WINNOW_VERBS
# Only `winnow doctor` uses libibverbs, and opens it at run time.
AC_DEFUN([WINNOW_VERBS], [
    AC_CHECK_DECL([ibv_query_gid_ex],
        [AC_DEFINE([HAVE_VERBS], [1], [Define if libibverbs has headers of version 32 or later.])],
        [AC_MSG_WARN([winnow doctor will not list RDMA devices: install libibverbs-dev])],
        [[#include <infiniband/verbs.h>]])
])
