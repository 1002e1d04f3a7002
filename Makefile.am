ACLOCAL_AMFLAGS = -I m4

plugindir = $(libdir)/slurm
groupsdir = $(pkgdatadir)/groups

AM_CPPFLAGS = -include config.h -I$(srcdir) \
	-DSMETER_PREFIX='"$(prefix)"' \
	-DSMETER_BIN_DIR='"$(bindir)"' \
	-DSMETER_LIBEXEC_DIR='"$(pkglibexecdir)"' \
	-DSMETER_PLUGIN_DIR='"$(plugindir)"' \
	-DSMETER_GROUPS_DIR='"$(groupsdir)"' \
	-DSMETER_DATA_DIR='"$(pkgdatadir)"' \
	-DSMETER_SITE_PROFILES='"$(sysconfdir)/smeter-profiles.yaml"' \
	-DSMETER_CONFIG_FILE='"$(sysconfdir)/smeter.yaml"' \
	$(SLURM_CFLAGS) $(PAPI_CFLAGS) $(YAML_CFLAGS) $(CJSON_CFLAGS)
COMMON_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat-security $(WERROR) \
	-fstack-protector-strong
AM_LDFLAGS = -Wl,-z,relro,-z,now,-z,noexecstack

if SANITIZERS
AM_CFLAGS = $(COMMON_CFLAGS) -fsanitize=address,undefined -fno-sanitize-recover=all
# Slurm is not built with ASan and so cannot load code that is. The unit tests cover that code.
PLUGIN_CFLAGS = $(COMMON_CFLAGS) -fsanitize=undefined -fno-sanitize-recover=all
else
AM_CFLAGS = $(COMMON_CFLAGS)
PLUGIN_CFLAGS = $(COMMON_CFLAGS)
endif

# What the plugin may use: these need only libc and libyaml.
thin_sources = \
	lib/config/access.c lib/config/access.h \
	lib/config/config.c lib/config/config.h \
	lib/config/keys.c lib/config/keys.h \
	lib/config/state_dir.c lib/config/state_dir.h \
	lib/counters/formula.c lib/counters/formula.h \
	lib/counters/generic.c lib/counters/generic.h \
	lib/counters/group.c lib/counters/group.h \
	lib/counters/selection.c lib/counters/selection.h \
	lib/gpu/lease.c lib/gpu/lease.h \
	lib/gpu/wish.c lib/gpu/wish.h \
	lib/sensors/sources.c lib/sensors/sources.h \
	lib/session/job.c lib/session/job.h \
	lib/session/mark_file.c lib/session/mark_file.h \
	lib/session/request.c lib/session/request.h \
	lib/session/tags.c lib/session/tags.h \
	lib/util/child.c lib/util/child.h \
	lib/util/clock.c lib/util/clock.h \
	lib/util/error.c lib/util/error.h \
	lib/util/file.c lib/util/file.h \
	lib/util/install.c lib/util/install.h \
	lib/util/parse.c lib/util/parse.h \
	lib/util/process.c lib/util/process.h \
	lib/util/socket.c lib/util/socket.h \
	lib/util/sysroot.c lib/util/sysroot.h \
	lib/util/text.c lib/util/text.h \
	lib/util/trust.c lib/util/trust.h \
	lib/util/yaml_file.c lib/util/yaml_file.h

noinst_LIBRARIES = libsmeter.a
libsmeter_a_SOURCES = $(thin_sources) \
	lib/counters/count.c lib/counters/count.h \
	lib/counters/counter.c lib/counters/counter.h \
	lib/counters/counters.c lib/counters/counters.h lib/counters/state.h \
	lib/counters/definition.c lib/counters/definition.h \
	lib/counters/modes.c lib/counters/modes.h \
	lib/counters/native.c lib/counters/native.h lib/counters/pfm_api.h \
	lib/counters/notes.c \
	lib/counters/papi_library.c lib/counters/papi_library.h \
	lib/counters/perf_event.c lib/counters/perf_event.h \
	lib/counters/pmu.c lib/counters/pmu.h \
	lib/counters/preset.c lib/counters/preset.h \
	lib/counters/routes.c \
	lib/gpu/amd.c \
	lib/gpu/amd_clocks.c \
	lib/gpu/amd_control.c \
	lib/gpu/amd_energy.c \
	lib/gpu/choose.c lib/gpu/choose.h \
	lib/gpu/claim.c lib/gpu/claim.h \
	lib/gpu/control.c lib/gpu/control.h \
	lib/gpu/drivers.h \
	lib/gpu/gpu.c lib/gpu/gpu.h \
	lib/gpu/holder.c lib/gpu/holder.h \
	lib/gpu/journal.c lib/gpu/journal.h \
	lib/gpu/keeper.c lib/gpu/keeper.h \
	lib/gpu/kfd.c \
	lib/gpu/nvidia.c \
	lib/gpu/nvidia_control.c \
	lib/gpu/nvml_api.c lib/gpu/nvml_api.h \
	lib/gpu/visible.c \
	lib/result/identity.c lib/result/identity.h \
	lib/result/json.c lib/result/json.h \
	lib/result/notes.c lib/result/notes.h \
	lib/result/record.c lib/result/record.h \
	lib/result/record_head.c \
	lib/result/step.c lib/result/step.h \
	lib/result/step_dir.c lib/result/step_dir.h \
	lib/result/step_gpus.c lib/result/step_gpus.h \
	lib/result/store.c lib/result/store.h \
	lib/result/summary.c lib/result/summary.h \
	lib/result/summary_dir.c \
	lib/result/units.c lib/result/units.h \
	lib/sensors/cray.c \
	lib/sensors/energy.c lib/sensors/energy.h \
	lib/sensors/estimate.c \
	lib/sensors/gpu.c lib/sensors/gpu.h \
	lib/sensors/hwmon.c \
	lib/sensors/peak.c lib/sensors/peak.h \
	lib/sensors/plausibility.c lib/sensors/plausibility.h \
	lib/sensors/rapl_perf.c \
	lib/sensors/rapl_powercap.c \
	lib/sensors/sampler.c lib/sensors/sampler.h \
	lib/sensors/sensor.c lib/sensors/sensor.h \
	lib/sensors/tally.c lib/sensors/tally.h \
	lib/sensors/total.c lib/sensors/total.h \
	lib/sensors/trace.c lib/sensors/trace.h \
	lib/session/baseline.c lib/session/baseline.h \
	lib/session/describe.c \
	lib/session/describe_energy.c \
	lib/session/describe_gpus.c \
	lib/session/describe_regions.c \
	lib/session/describe_tasks.c \
	lib/session/disturbance.c \
	lib/session/gpus.c \
	lib/session/idle.c \
	lib/session/machine.c lib/session/machine.h \
	lib/session/mark_reader.c lib/session/mark_reader.h \
	lib/session/marks.c \
	lib/session/output.c \
	lib/session/regions.c lib/session/regions.h \
	lib/session/session.c lib/session/session.h lib/session/state.h \
	lib/session/strict.c \
	lib/session/task.c lib/session/task.h
LDADD = libsmeter.a $(YAML_LIBS) $(CJSON_LIBS) -lm

pkglibexec_PROGRAMS =
CLEANFILES =

if PLUGIN
plugin_LTLIBRARIES = smeter.la
pkglibexec_PROGRAMS += smeter-monitor smeter-slurm-query
pkgdata_DATA = etc/plugstack.conf

install-data-hook:
	rm -f "$(DESTDIR)$(plugindir)/smeter.la"
uninstall-hook:
	rm -f "$(DESTDIR)$(plugindir)/smeter.so"
endif

smeter_la_SOURCES = $(thin_sources) \
	spank/command_line.c \
	spank/entry.c \
	spank/legacy_power.c \
	spank/link.c spank/link.h \
	spank/message.c spank/message.h \
	spank/node.c \
	spank/options.c \
	spank/plugin.h \
	spank/settings.c \
	spank/srun.c \
	spank/step.c \
	spank/step_facts.c
smeter_la_CFLAGS = $(PLUGIN_CFLAGS)
smeter_la_LIBADD = $(YAML_LIBS)
smeter_la_LDFLAGS = -module -avoid-version -shared $(AM_LDFLAGS) \
	-Wl,--version-script=$(srcdir)/spank/smeter.map
EXTRA_smeter_la_DEPENDENCIES = spank/smeter.map

smeter_monitor_SOURCES = \
	spank/message.c \
	spank/monitor/allocation.c \
	spank/monitor/main.c \
	spank/monitor/monitor.h \
	spank/monitor/neighbours.c \
	spank/monitor/order.c \
	spank/monitor/placement.c spank/monitor/placement.h \
	spank/monitor/policy.c \
	spank/monitor/privilege.c spank/monitor/privilege.h \
	spank/monitor/query.c \
	spank/monitor/restore.c \
	spank/monitor/serve.c \
	spank/monitor/site_dir.c
smeter_slurm_query_SOURCES = lib/util/error.c lib/util/file.c lib/util/parse.c lib/util/text.c \
	spank/query/conf_file.c spank/query/conf_file.h \
	spank/query/detection.c spank/query/detection.h \
	spank/query/gres_conf.c spank/query/gres_conf.h \
	spank/query/main.c
smeter_slurm_query_CFLAGS = $(PLUGIN_CFLAGS)
smeter_slurm_query_LDADD = $(SLURM_LIBS)

dist_groups_DATA = etc/groups/branch.yaml etc/groups/cache.yaml etc/groups/default.yaml \
	etc/groups/flops.yaml etc/groups/memory.yaml

dist_pkgdata_DATA = etc/result.schema.json etc/smeter.yaml

CLEANFILES += etc/plugstack.conf
etc/plugstack.conf: $(srcdir)/etc/plugstack.conf.in Makefile
	$(AM_V_GEN)$(MKDIR_P) etc && sed -e 's|[@]plugindir@|$(plugindir)|' \
		-e 's|[@]sysconfdir@|$(sysconfdir)|' $(srcdir)/etc/plugstack.conf.in >$@

EXTRA_DIST = .ci .clang-format .clang-tidy README.md debian etc/plugstack.conf.in quickstart \
	smeter.spec spank/smeter.map

include docs/local.mk
if TOOLS
include tools/local.mk
if PLUGIN
include tests/local.mk
endif
endif
