# Samples, and the files that name the installation's directories.

# Make does this, since configure would leave such as ${prefix} unexpanded.
fill_in = sed $(foreach name,PACKAGE_VERSION bindir docdir includedir libdir mandir, \
    -e 's|[@]$(name)@|$($(name))|g')

sampledir = $(docdir)/config
dist_sample_DATA = config/omnireduce.cfg config/sketch.json config/topology.json config/winnow.ini

# systemd looks under lib even where libraries go to lib64.
unitdir = $(prefix)/lib/systemd/system
unit_DATA = winnow-aggd.service
winnow-aggd.service: config/winnow-aggd.service.in Makefile
	$(AM_V_GEN)$(fill_in) $< >$@

# A modulefile is named for its version.
moduledir = $(datadir)/modulefiles/winnow
module_DATA = modulefile/$(PACKAGE_VERSION)
modulefile/$(PACKAGE_VERSION): config/modulefile.in Makefile
	$(AM_V_GEN)$(MKDIR_P) modulefile && $(fill_in) $< >$@

EXTRA_DIST += config/modulefile.in config/winnow-aggd.service.in
CLEANFILES += $(unit_DATA) $(module_DATA)
