libtools_a_SOURCES += \
	tools/merge/directories.c tools/merge/directories.h \
	tools/merge/logic.c tools/merge/logic.h \
	tools/merge/merge.c tools/merge/merge.h \
	tools/merge/node_set.c tools/merge/node_set.h \
	tools/merge/scalar.c tools/merge/scalar.h \
	tools/merge/tree.c tools/merge/tree.h tools/merge/tree_read.c tools/merge/tree_write.c \
	tools/merge/winners.c tools/merge/winners.h \
	tools/shard/balance.c tools/shard/balance.h \
	tools/shard/finish.c tools/shard/finish.h \
	tools/shard/job.c tools/shard/job.h \
	tools/shard/layout.h \
	tools/shard/links.c tools/shard/links.h \
	tools/shard/places.c tools/shard/places.h \
	tools/shard/shard.c tools/shard/shard.h \
	tools/shard/sizes.c tools/shard/sizes.h \
	tools/shard/split.c tools/shard/split.h tools/shard/tensile.c

EXTRA_DIST += tests/fakes/tensile.py

check_PROGRAMS += tests/bench/yaml_parse
tests_bench_yaml_parse_LDADD = $(YAML_LIBS)

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_merge tests/unit/test_shard
tests_unit_test_merge_LDADD = $(TOOLS_UNIT_LDADD)
tests_unit_test_shard_LDADD = $(TOOLS_UNIT_LDADD)
endif
