# The smeter command. A larger folder adds its sources to libtools.a in a local.mk of its own.
AM_CPPFLAGS += $(GSL_CFLAGS) $(HWLOC_CFLAGS) $(INIH_CFLAGS) $(MD_CFLAGS) $(ZIP_CFLAGS) \
	$(ZLIB_CFLAGS)
TOOLS_LDADD = libtools.a $(LDADD) $(GSL_LIBS) $(HWLOC_LIBS) $(INIH_LIBS) $(MD_LIBS) $(ZIP_LIBS) \
	$(ZLIB_LIBS)

bin_PROGRAMS = smeter
smeter_SOURCES = tools/main.c
smeter_LDADD = $(TOOLS_LDADD)

dist_pkgdata_DATA += etc/profiles.yaml
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = etc/completion/smeter
campaignsdir = $(pkgdatadir)/examples/campaigns
dist_campaigns_DATA = etc/examples/campaigns/extract.yaml etc/examples/campaigns/scaling.yaml
matricesdir = $(pkgdatadir)/examples/matrices
dist_matrices_DATA = etc/examples/matrices/convection.mtx etc/examples/matrices/divisors.mtx \
	etc/examples/matrices/poisson.mtx

noinst_PROGRAMS = etc/examples/heat
etc_examples_heat_LDADD =

noinst_LIBRARIES += libtools.a
libtools_a_SOURCES = \
	tools/cli.c tools/cli.h \
	tools/commands.c tools/commands.h \
	tools/csv.c tools/csv.h \
	tools/csv/input.c tools/csv/input.h \
	tools/csv/layout.c tools/csv/layout.h \
	tools/csv/number.c tools/csv/number.h \
	tools/csv/split.c tools/csv/split.h \
	tools/csv/units.c tools/csv/units.h \
	tools/csv_out.c tools/csv_out.h \
	tools/decimal.c tools/decimal.h \
	tools/list/events.c \
	tools/list/gpus.c \
	tools/list/list.c tools/list/list.h \
	tools/list/sensors.c \
	tools/list/trial.c tools/list/trial.h \
	tools/mark/mark.c tools/mark/mark.h \
	tools/memory.c tools/memory.h \
	tools/number.c tools/number.h \
	tools/output_file.c tools/output_file.h \
	tools/path.c tools/path.h \
	tools/run/launch.c tools/run/launch.h \
	tools/run/run.c \
	tools/slurm_files.c tools/slurm_files.h \
	tools/stats.c tools/stats.h \
	tools/suggest.c tools/suggest.h \
	tools/table.c tools/table.h \
	tools/words.c tools/words.h \
	tools/yaml_out.c tools/yaml_out.h

include tools/batch/local.mk
include tools/calibrate/local.mk
include tools/campaign/local.mk
include tools/compare/local.mk
include tools/doctor/local.mk
include tools/html/local.mk
include tools/matrix/local.mk
include tools/merge/local.mk
include tools/model/local.mk
include tools/plan/local.mk
include tools/report/local.mk
include tools/shard/local.mk
include tools/spmv/local.mk
include tools/sweep/local.mk
