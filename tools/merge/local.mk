libtools_a_SOURCES += \
	tools/merge/check.c tools/merge/check.h \
	tools/merge/defaults.c tools/merge/defaults.h \
	tools/merge/directories.c tools/merge/directories.h \
	tools/merge/logic.c tools/merge/logic.h \
	tools/merge/merge.c tools/merge/merge.h \
	tools/merge/node_set.c tools/merge/node_set.h \
	tools/merge/scalar.c tools/merge/scalar.h \
	tools/merge/tree.c tools/merge/tree.h \
	tools/merge/tree_read.c \
	tools/merge/tree_write.c \
	tools/merge/winners.c tools/merge/winners.h
