libtools_a_SOURCES += \
	tools/doctor/capture.c \
	tools/doctor/config.c \
	tools/doctor/doctor.c tools/doctor/doctor.h \
	tools/doctor/findings.c tools/doctor/findings.h \
	tools/doctor/gpu_settings.c \
	tools/doctor/hardware.c \
	tools/doctor/nodes.c \
	tools/doctor/partitions.c \
	tools/doctor/plugin.c \
	tools/doctor/plugin_file.c tools/doctor/plugin_file.h
