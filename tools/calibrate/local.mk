pkglibexec_PROGRAMS += smeter-dgemm
smeter_dgemm_SOURCES = tools/calibrate/crew.c tools/calibrate/crew.h tools/calibrate/workload.c
smeter_dgemm_CPPFLAGS = $(AM_CPPFLAGS) $(CBLAS_CFLAGS)
smeter_dgemm_LDADD = libtools.a $(LDADD) $(HWLOC_LIBS) $(CBLAS_LIBS)

libtools_a_SOURCES += \
	tools/calibrate/calibrate.c tools/calibrate/calibrate.h \
	tools/calibrate/design.c tools/calibrate/design.h \
	tools/calibrate/node.h \
	tools/calibrate/pack.c tools/calibrate/pack.h \
	tools/csv.c tools/csv.h \
	tools/csv/input.c tools/csv/input.h \
	tools/csv/layout.c tools/csv/layout.h \
	tools/csv/number.c tools/csv/number.h \
	tools/csv/split.c tools/csv/split.h \
	tools/model/dgemm.h \
	tools/model/dgemm/archive.c tools/model/dgemm/archive.h \
	tools/model/dgemm/calibration.h \
	tools/model/dgemm/command.c \
	tools/model/dgemm/draw.c \
	tools/model/dgemm/facts.c tools/model/dgemm/facts.h \
	tools/model/dgemm/fit.c \
	tools/model/dgemm/formula.c tools/model/dgemm/formula.h \
	tools/model/dgemm/judge.c \
	tools/model/dgemm/layout.h \
	tools/model/dgemm/number.c \
	tools/model/dgemm/predict.c tools/model/dgemm/predict.h \
	tools/model/dgemm/read.c \
	tools/model/dgemm/sizes.c tools/model/dgemm/sizes.h \
	tools/model/dgemm/summary.c \
	tools/model/dgemm/topology.c tools/model/dgemm/topology.h \
	tools/model/dgemm/write.c \
	tools/output_file.c tools/output_file.h \
	tools/yaml_out.c tools/yaml_out.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_csv tests/unit/test_output
tests_unit_test_csv_LDADD = $(TOOLS_UNIT_LDADD)
tests_unit_test_output_LDADD = $(TOOLS_UNIT_LDADD)
endif
