libtools_a_SOURCES += \
	tools/model/command.c tools/model/command.h \
	tools/model/file.c tools/model/file.h \
	tools/model/kind.c tools/model/kind.h \
	tools/model/least_squares.c tools/model/least_squares.h
