libtools_a_SOURCES += \
	tools/matrix/csr.c tools/matrix/csr.h \
	tools/matrix/lines.c tools/matrix/lines.h \
	tools/matrix/market.c tools/matrix/market.h \
	tools/matrix/reader.c tools/matrix/reader.h \
	tools/matrix/real.c tools/matrix/real.h
