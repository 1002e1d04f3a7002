libtools_a_SOURCES += \
	tools/model/advise.c tools/model/advise.h \
	tools/model/command.c tools/model/command.h \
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
	tools/model/dvfs/advice.c tools/model/dvfs/advice.h \
	tools/model/dvfs/card_clocks.c tools/model/dvfs/card_clocks.h \
	tools/model/dvfs/dvfs.c tools/model/dvfs/dvfs.h \
	tools/model/dvfs/fit.c tools/model/dvfs/fit.h \
	tools/model/dvfs/forms.c tools/model/dvfs/forms.h \
	tools/model/dvfs/grid.c tools/model/dvfs/grid.h \
	tools/model/dvfs/history.c tools/model/dvfs/history.h \
	tools/model/dvfs/learner.c tools/model/dvfs/learner.h \
	tools/model/dvfs/model.c tools/model/dvfs/model.h \
	tools/model/dvfs/nonnegative.c tools/model/dvfs/nonnegative.h \
	tools/model/dvfs/page.c tools/model/dvfs/page.h \
	tools/model/dvfs/points.c tools/model/dvfs/points.h \
	tools/model/dvfs/read.c tools/model/dvfs/read.h \
	tools/model/dvfs/store.c tools/model/dvfs/store.h \
	tools/model/dvfs/surface.c tools/model/dvfs/surface.h \
	tools/model/dvfs/unused.c tools/model/dvfs/unused.h \
	tools/model/file.c tools/model/file.h \
	tools/model/fit/equation.c tools/model/fit/equation.h \
	tools/model/fit/fit.c tools/model/fit/fit.h \
	tools/model/fit/observations.c tools/model/fit/observations.h \
	tools/model/fit/page.c tools/model/fit/page.h \
	tools/model/fit/regression.c tools/model/fit/regression.h \
	tools/model/fit/store.c tools/model/fit/store.h \
	tools/model/kind.c tools/model/kind.h \
	tools/model/least_squares.c tools/model/least_squares.h \
	tools/model/predict.c tools/model/predict.h \
	tools/model/save.c tools/model/save.h \
	tools/model/source.c tools/model/source.h
