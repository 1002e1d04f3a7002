libtools_a_SOURCES += \
	tools/batch/batch.c tools/batch/batch.h \
	tools/batch/hooks.c tools/batch/hooks.h \
	tools/batch/matrices.c tools/batch/matrices.h \
	tools/batch/order.c tools/batch/order.h \
	tools/batch/profile.c tools/batch/profile.h \
	tools/batch/script_form.c \
	tools/batch/tarball.c tools/batch/tarball.h
