EXTRA_DIST += tests/chroot.bash tests/vm

# Outside `make check`: it needs root, installs a Debian 13 and boots it.
check-vm:
	@nice $(srcdir)/tests/vm/check
.PHONY: check-vm
