noinst_LTLIBRARIES += tools/common/libcommon.la
tools_common_libcommon_la_SOURCES = \
    tools/common/cli.c tools/common/cli.h \
    tools/common/exit_status.h \
    tools/common/file.c tools/common/file.h \
    tools/common/process.c tools/common/process.h \
    tools/common/strvec.c tools/common/strvec.h \
    tools/common/table.c tools/common/table.h \
    tools/common/text.c tools/common/text.h
