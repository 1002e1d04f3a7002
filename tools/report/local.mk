libtools_a_SOURCES += \
	tools/report/arrange.c tools/report/arrange.h \
	tools/report/build.c tools/report/build.h \
	tools/report/columns.c tools/report/columns.h \
	tools/report/export.c tools/report/export.h \
	tools/report/figures.c tools/report/figures.h \
	tools/report/frame.c tools/report/frame.h \
	tools/report/group.c \
	tools/report/job_row.c \
	tools/report/jobs.c tools/report/jobs.h \
	tools/report/load.c \
	tools/report/names.c \
	tools/report/overview.c \
	tools/report/pool.c tools/report/pool.h \
	tools/report/query.c tools/report/query.h \
	tools/report/question.c tools/report/question.h \
	tools/report/report.c \
	tools/report/rows.c tools/report/rows.h \
	tools/report/samples.c tools/report/samples.h \
	tools/report/scan.c tools/report/scan.h \
	tools/report/show.c tools/report/show.h \
	tools/report/summarise.c \
	tools/report/timeline.c tools/report/timeline.h \
	tools/report/total.c tools/report/total.h \
	tools/report/view.c tools/report/view.h \
	tools/report/walk.c tools/report/walk.h
