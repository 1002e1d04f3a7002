libtools_a_SOURCES += \
	tools/campaign/command.c tools/campaign/command.h \
	tools/campaign/expand.c \
	tools/campaign/file.c \
	tools/campaign/status.c \
	tools/campaign/step.c tools/campaign/step.h
