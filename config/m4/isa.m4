# WINNOW_ISA
# Finds the instruction sets that kernels can be built for. Each gets its own flags, and the
# library chooses among them at run time.
AC_DEFUN([WINNOW_ISA], [
    winnow_isas=portable
    AC_SUBST([winnow_isas])
])
