libtools_a_SOURCES += \
	tools/sweep/card.c tools/sweep/card.h \
	tools/sweep/cfg.c tools/sweep/cfg.h \
	tools/sweep/curve.h \
	tools/sweep/digest.c tools/sweep/digest.h \
	tools/sweep/gather.c \
	tools/sweep/grid.c tools/sweep/grid.h \
	tools/sweep/judge.c \
	tools/sweep/kernels.c tools/sweep/kernels.h \
	tools/sweep/levels.c tools/sweep/levels.h \
	tools/sweep/load.c \
	tools/sweep/logs.c \
	tools/sweep/metrics.c tools/sweep/metrics.h \
	tools/sweep/order.c tools/sweep/order.h \
	tools/sweep/passes.c tools/sweep/passes.h \
	tools/sweep/print.c \
	tools/sweep/probe.c tools/sweep/probe.h \
	tools/sweep/probe_job.c \
	tools/sweep/read_csv.c \
	tools/sweep/read_nvprof.c \
	tools/sweep/readers.h \
	tools/sweep/script.c tools/sweep/script.h \
	tools/sweep/spec.c tools/sweep/spec.h \
	tools/sweep/summary.c tools/sweep/summary.h \
	tools/sweep/sweep.c tools/sweep/sweep.h \
	tools/sweep/trial.c tools/sweep/trial.h
