bin_PROGRAMS += smeter-spmv
smeter_spmv_SOURCES = \
	tools/spmv/kernel.c tools/spmv/kernel.h \
	tools/spmv/main.c \
	tools/spmv/slice.c tools/spmv/slice.h \
	tools/spmv/team.c tools/spmv/team.h
smeter_spmv_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
smeter_spmv_LDADD = libtools.a libsmeter.a $(ZLIB_LIBS) -lm
