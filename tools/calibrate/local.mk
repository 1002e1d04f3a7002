libtools_a_SOURCES += \
	tools/calibrate/calibrate.c tools/calibrate/calibrate.h \
	tools/calibrate/design.c tools/calibrate/design.h \
	tools/calibrate/node.h \
	tools/calibrate/pack.c tools/calibrate/pack.h

pkglibexec_PROGRAMS += smeter-dgemm
smeter_dgemm_SOURCES = tools/calibrate/crew.c tools/calibrate/crew.h tools/calibrate/workload.c
smeter_dgemm_CPPFLAGS = $(AM_CPPFLAGS) $(CBLAS_CFLAGS)
smeter_dgemm_LDADD = libtools.a $(LDADD) $(HWLOC_LIBS) $(CBLAS_LIBS)
