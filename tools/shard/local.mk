libtools_a_SOURCES += \
	tools/shard/balance.c tools/shard/balance.h \
	tools/shard/finish.c tools/shard/finish.h \
	tools/shard/layout.h \
	tools/shard/links.c tools/shard/links.h \
	tools/shard/order.c tools/shard/order.h \
	tools/shard/places.c tools/shard/places.h \
	tools/shard/shard.c tools/shard/shard.h \
	tools/shard/sizes.c tools/shard/sizes.h \
	tools/shard/split.c tools/shard/split.h \
	tools/shard/tensile.c
