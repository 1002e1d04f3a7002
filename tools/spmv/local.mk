libtools_a_SOURCES += \
	tools/mark/mark.c tools/mark/mark.h \
	tools/matrix/csr.c tools/matrix/csr.h \
	tools/matrix/lines.c tools/matrix/lines.h \
	tools/matrix/market.c tools/matrix/market.h \
	tools/matrix/reader.c tools/matrix/reader.h \
	tools/matrix/real.c tools/matrix/real.h

bin_PROGRAMS += smeter-spmv
smeter_spmv_SOURCES = \
	tools/spmv/kernel.c tools/spmv/kernel.h \
	tools/spmv/main.c \
	tools/spmv/slice.c tools/spmv/slice.h \
	tools/spmv/team.c tools/spmv/team.h
smeter_spmv_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
smeter_spmv_LDADD = libtools.a libsmeter.a $(ZLIB_LIBS) -lm


tests_fakes_workload_SOURCES = tests/fakes/workload.c lib/session/mark_file.c lib/util/clock.c \
	lib/util/file.c lib/util/parse.c lib/util/text.c

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_matrix tests/unit/test_regions
tests_unit_test_matrix_LDADD = $(TOOLS_UNIT_LDADD)
tests_unit_test_regions_LDADD = $(UNIT_LDADD)
endif
