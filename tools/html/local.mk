libtools_a_SOURCES += \
	tools/html/advice.c tools/html/advice.h \
	tools/html/axes.c \
	tools/html/chart.c tools/html/chart.h \
	tools/html/figure.c tools/html/figure.h \
	tools/html/heat.c \
	tools/html/lettering.c \
	tools/html/marks.c \
	tools/html/markup.c tools/html/markup.h \
	tools/html/overview.c \
	tools/html/page.c tools/html/page.h \
	tools/html/parts.h \
	tools/html/power.c \
	tools/html/ranks.c \
	tools/html/report.c tools/html/report.h \
	tools/html/scale.c tools/html/scale.h \
	tools/html/sheet.c tools/html/sheet.h \
	tools/html/step.c \
	tools/html/sweep.c \
	tools/html/sweep_file.c tools/html/sweep_file.h \
	tools/html/thin.c tools/html/thin.h \
	tools/html/view.c tools/html/view.h

# The style sheet and the script become the C strings page_css and page_js.
nodist_libtools_a_SOURCES = tools/html/assets.c
EXTRA_DIST += tools/html/page.css tools/html/page.js
CLEANFILES += tools/html/assets.c
tools/html/assets.c: $(srcdir)/tools/html/page.css $(srcdir)/tools/html/page.js
	$(AM_V_GEN)$(MKDIR_P) tools/html && for kind in css js; do \
		echo "const unsigned char page_$$kind[] = {" && \
		tr -d '\r' <$(srcdir)/tools/html/page.$$kind | od -An -v -tx1 | \
			sed 's/[0-9a-f][0-9a-f]/0x&,/g' && \
		echo '0};' || exit; \
	done >$@.tmp && mv $@.tmp $@
