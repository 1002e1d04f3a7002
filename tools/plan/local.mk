libtools_a_SOURCES += \
	tools/plan/campaign.c \
	tools/plan/campaign.h \
	tools/plan/document.c \
	tools/plan/document.h \
	tools/plan/node_list.c \
	tools/plan/options.h \
	tools/plan/outcome.c \
	tools/plan/outcome.h \
	tools/plan/parts.h \
	tools/plan/plan.c \
	tools/plan/plan.h \
	tools/plan/plan_json.c \
	tools/plan/signals.c \
	tools/plan/signals.h \
	tools/plan/slurm.c \
	tools/plan/slurm.h \
	tools/plan/spawn.c \
	tools/plan/spawn.h \
	tools/plan/values.c \
	tools/plan/values.h
