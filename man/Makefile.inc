# The pages are made from the tools' own help and the table of settings, so they cannot go stale.
noinst_PROGRAMS += tools/reference/reference
tools_reference_reference_SOURCES = tools/reference/main.c
tools_reference_reference_LDADD = src/base/libbase.la

manual_pages = man/winnow.1 man/winnow-aggd.1 man/winnow-codec-bench.1 man/winnow.7
if HAVE_MPI
manual_pages += man/winnow-bench.1 man/winnow-probe.1
endif
if CAN_RUN_TOOLS
man_MANS = $(manual_pages)
endif
CLEANFILES += $(manual_pages) man/settings.roff
EXTRA_DIST += man/page.sh man/winnow.7.in

# $(call make_page,SUMMARY), of the first prerequisite.
make_page = $(AM_V_GEN)$(MKDIR_P) man && $(SHELL) $(top_srcdir)/man/page.sh ./$< '$(1)' >$@

man/winnow.1: tools/winnow/winnow$(EXEEXT) man/page.sh
	$(call make_page,run jobs with Winnow and fit it to a cluster)
man/winnow-aggd.1: tools/winnow-aggd$(EXEEXT) man/page.sh
	$(call make_page,a dedicated aggregator that jobs share)
man/winnow-bench.1: tools/winnow-bench.$(MPI_FAMILY)$(EXEEXT) man/page.sh
	$(call make_page,time MPI_Allreduce with and without Winnow)
man/winnow-codec-bench.1: tools/winnow-codec-bench$(EXEEXT) man/page.sh
	$(call make_page,time the scanning and packing of sparse data)
man/winnow-probe.1: tools/winnow-probe.$(MPI_FAMILY)$(EXEEXT) man/page.sh
	$(call make_page,measure the links of a cluster)

man/winnow.7: man/winnow.7.in tools/reference/reference$(EXEEXT) Makefile
	@$(MKDIR_P) man && tools/reference/reference roff >man/settings.roff
	$(AM_V_GEN)$(fill_in) -e '/^[@]settings@$$/{r man/settings.roff' -e 'd;}' $< >$@
