# One make for the whole tree; each room lists its own files in its Makefile.inc.
ACLOCAL_AMFLAGS = -I config/aux -I config/m4

AM_CPPFLAGS = -I$(top_srcdir) -I$(top_srcdir)/src -include config.h
AM_CFLAGS = $(BASE_CFLAGS) $(WERROR_CFLAGS)

bin_PROGRAMS =
check_PROGRAMS =
noinst_PROGRAMS =
lib_LTLIBRARIES =
pkglib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
TESTS =
CLEANFILES =
EXTRA_DIST = LICENSE autogen.sh dev docs pyproject.toml python scripts

dist_doc_DATA = config/omnireduce.cfg config/winnow.ini

include src/base/Makefile.inc
include src/codec/Makefile.inc
include src/cuda/Makefile.inc
include src/net/Makefile.inc
include src/sparsify/Makefile.inc
include agg/Makefile.inc
include agg/control/Makefile.inc
include agg/daemon/Makefile.inc
include pmpi/Makefile.inc
include tools/planner/Makefile.inc
include tools/Makefile.inc
include examples/Makefile.inc
include unit_tests/Makefile.inc
include mpi_tests/Makefile.inc
