noinst_LTLIBRARIES += tools/planner/libplanner.la
tools_planner_libplanner_la_SOURCES = \
    tools/planner/model.c tools/planner/model.h \
    tools/planner/print.c tools/planner/print.h \
    tools/planner/search.c tools/planner/search.h \
    tools/planner/topology.c tools/planner/topology.h
tools_planner_libplanner_la_LIBADD = -lm
