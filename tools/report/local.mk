libtools_a_SOURCES += \
	tools/report/collect.c tools/report/collect.h \
	tools/report/job_energy.c tools/report/job_energy.h \
	tools/report/report.c
