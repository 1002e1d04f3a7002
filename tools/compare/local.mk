libtools_a_SOURCES += \
	tools/compare/changes.c tools/compare/changes.h \
	tools/compare/compare.c tools/compare/compare.h \
	tools/compare/pairs.c tools/compare/pairs.h \
	tools/compare/print.c
