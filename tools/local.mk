# The smeter command. Each folder's local.mk adds its sources to libtools.a, and its tests.
AM_CPPFLAGS += $(GSL_CFLAGS) $(HWLOC_CFLAGS) $(INIH_CFLAGS) $(MD_CFLAGS) $(ZIP_CFLAGS) \
	$(ZLIB_CFLAGS)
TOOLS_LDADD = libtools.a $(LDADD) $(GSL_LIBS) $(HWLOC_LIBS) $(INIH_LIBS) $(MD_LIBS) $(ZIP_LIBS) \
	$(ZLIB_LIBS)

bin_PROGRAMS = smeter
smeter_SOURCES = tools/main.c
smeter_LDADD = $(TOOLS_LDADD)

noinst_LIBRARIES += libtools.a
libtools_a_SOURCES = \
	tools/cli.c tools/cli.h \
	tools/commands.c tools/commands.h \
	tools/decimal.c tools/decimal.h \
	tools/doctor/doctor.c \
	tools/list/events.c \
	tools/list/gpus.c \
	tools/list/list.c tools/list/list.h \
	tools/list/sensors.c \
	tools/memory.c tools/memory.h \
	tools/path.c tools/path.h \
	tools/run/launch.c tools/run/launch.h \
	tools/run/run.c \
	tools/suggest.c tools/suggest.h \
	tools/table.c tools/table.h \
	tools/words.c tools/words.h

include tools/calibrate/local.mk
include tools/html/local.mk
include tools/model/local.mk
include tools/plan/local.mk
include tools/report/local.mk
include tools/shard/local.mk
include tools/spmv/local.mk
include tools/sweep/local.mk
