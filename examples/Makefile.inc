if HAVE_MPI
noinst_PROGRAMS += examples/histogram
examples_histogram_SOURCES = examples/histogram.c
examples_histogram_CPPFLAGS = $(MPI_CPPFLAGS)
examples_histogram_LDADD = $(MPI_LIBS)
endif

exampledir = $(docdir)/examples
dist_example_DATA = $(call sources_like,examples/*.md examples/*.c examples/*.py examples/*.sbatch)
