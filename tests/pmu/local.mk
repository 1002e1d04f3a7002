EXTRA_DIST += tests/pmu

# Outside `make check`: it needs root, downloads Debian 13 for aarch64 and boots it.
check-pmu:
	@$(srcdir)/tests/pmu/check
.PHONY: check-pmu
