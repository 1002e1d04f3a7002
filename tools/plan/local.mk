libtools_a_SOURCES += \
	tools/plan/campaign.h \
	tools/plan/options.h \
	tools/plan/outcome.h \
	tools/plan/plan.h \
	tools/plan/slurm.h
