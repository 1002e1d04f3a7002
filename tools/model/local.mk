libtools_a_SOURCES += \
	tools/model/command.c tools/model/command.h \
	tools/model/file.c tools/model/file.h \
	tools/model/kind.c tools/model/kind.h \
	tools/model/least_squares.c tools/model/least_squares.h \
	tools/model/predict.c tools/model/predict.h \
	tools/model/save.c tools/model/save.h \
	tools/model/source.c tools/model/source.h
