libtools_a_SOURCES += \
	tools/csv_out.c tools/csv_out.h \
	tools/number.c tools/number.h \
	tools/stats.c tools/stats.h \
	tools/report/frame.h tools/report/query.h tools/report/samples.h \
	tools/report/collect.c tools/report/collect.h \
	tools/report/job_energy.c tools/report/job_energy.h \
	tools/report/report.c
