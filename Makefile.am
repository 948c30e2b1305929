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

# The tarball holds all that git does, so ./dev works in it too.
sources_like = $(wildcard $(addprefix $(srcdir)/,$(1)))
EXTRA_DIST = .ci/run .clang-format .clang-tidy .gitignore autogen.sh dev pyproject.toml setup.py \
    $(call sources_like,debian/c* debian/rules debian/source debian/*.alternatives \
        benchmarks/*.* benchmarks/sharing benchmarks/programs/*.* docs/data/*.csv \
        mpi_tests/programs/fortran_* mpi_tests/*.py mpi_tests/*/*.py \
        mpi_tests/pinned/*.* mpi_tests/pinned/expected/* \
        python/.gitignore python/*.toml python/winnow/py.typed python/winnow/*.py python/winnow/*/*.py \
        scripts/*.* scripts/*lab scripts/rdma-guest unit_tests/fuzz/*)

dist_doc_DATA = CONTRIBUTING.md LICENSE README.md
manualdir = $(docdir)/docs
dist_manual_DATA = $(call sources_like,docs/*.md)
figuredir = $(manualdir)/img
dist_figure_DATA = $(call sources_like,docs/img/*.svg)

include config/Makefile.inc
include src/base/Makefile.inc
include src/codec/Makefile.inc
include src/cuda/Makefile.inc
include src/net/Makefile.inc
include src/sparsify/Makefile.inc
include agg/Makefile.inc
include agg/control/Makefile.inc
include agg/daemon/Makefile.inc
include pmpi/Makefile.inc
include team/Makefile.inc
include tools/planner/Makefile.inc
include tools/Makefile.inc
include config/each_mpi.inc
include man/Makefile.inc
include examples/Makefile.inc
include unit_tests/Makefile.inc
if HAVE_MPI
include mpi_tests/Makefile.inc
endif
