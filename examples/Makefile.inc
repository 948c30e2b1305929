if HAVE_MPI
noinst_PROGRAMS += examples/histogram
examples_histogram_SOURCES = examples/histogram.c
examples_histogram_CPPFLAGS = $(MPI_CPPFLAGS)
examples_histogram_LDADD = $(MPI_LIBS)
endif

EXTRA_DIST += examples/README.md examples/team.c examples/train_cnn.py examples/train_ddp.py \
	examples/measure_gradients.py \
	examples/train_digits.py examples/train_embeddings.py \
	examples/train_language.py examples/training.py examples/winnow.sbatch
