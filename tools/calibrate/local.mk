libtools_a_SOURCES += \
	tools/csv.c tools/csv.h \
	tools/csv/input.c tools/csv/input.h \
	tools/csv/layout.c tools/csv/layout.h \
	tools/csv/number.c tools/csv/number.h \
	tools/csv/split.c tools/csv/split.h \
	tools/output_file.c tools/output_file.h \
	tools/yaml_out.c tools/yaml_out.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_csv tests/unit/test_output
tests_unit_test_csv_LDADD = $(TOOLS_UNIT_LDADD)
tests_unit_test_output_LDADD = $(TOOLS_UNIT_LDADD)
endif
