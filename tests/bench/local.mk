check_PROGRAMS += tests/bench/overhead_loop tests/bench/overhead_work
tests_bench_overhead_loop_LDADD = libsmeter.a
tests_bench_overhead_work_LDADD = libsmeter.a

check_PROGRAMS += tests/bench/yaml_parse
tests_bench_yaml_parse_LDADD = $(YAML_LIBS)
