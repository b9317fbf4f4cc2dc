# SPDX-License-Identifier: GPL-2.0-or-later
include Config.mk

.DEFAULT_GOAL := tools
.DELETE_ON_ERROR:

include tools/tools.mk
include tools/release.mk
include tests/tests.mk
include tests/fuzz/fuzz.mk
include bench/bench.mk

# A second make finds the libraries that the first has only just installed.
SUBMAKE = $(MAKE) -s $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: tools reports deb xen livepatch portable linux-patches demo install install-livepatch \
	clean packages-lab packages-bochs

tools:
	@scripts/install-packages $(PACKAGES_TOOLS)
	+@$(SUBMAKE) build/bin/xenoprof build/guest/xenoprof

reports:
	@scripts/install-packages $(PACKAGES_REPORTS)
	+@$(SUBMAKE) build/reports/xenoprof

deb:
	@scripts/install-packages $(PACKAGES_DEB)
	dh_clean
	DEB_RULES_REQUIRES_ROOT=no debian/rules binary
	dh_clean

xen:
	@scripts/install-packages $(PACKAGES_XEN)
	@mkdir -p build/xen
	@dir=$$(lab/build xen-for-host $(XEN_DEBUG) $(XEN_SRC)) && cp "$$dir"/xen.gz "$$dir"/xen-syms* build/xen/
	@echo "The hypervisor is build/xen/xen.gz, and its symbols are build/xen/xen-syms."

livepatch:
	@rm -rf build/livepatch
	@scripts/xenoprof-build-livepatch --output build/livepatch \
		$(if $(XEN_SRC),--source "$(XEN_SRC)" --syms "$(XEN_SYMS)" --config "$(XEN_CONFIG)")

portable:
	@scripts/install-packages $(PACKAGES_TOOLS) $(PACKAGES_XEN)
	+@xen=$$(lab/build xen-libraries-for-host $(XEN_SRC)) && others=$$(lab/build static-libraries) && \
		$(SUBMAKE) XEN_LIBRARIES="$$xen" STATIC_LIBRARIES="$$others" portable-tools && \
		echo "The tools for Xen $$(cat "$$xen/release") are in build/portable/."

linux-patches:
	linux-patches/assemble series build/linux-patches
	linux-patches/assemble module build/driver

demo:
	@lab/demo --out build/demo
	@echo "The page is build/demo/profile.html." >&2

build/man/%.1: docs/man/%.1.scd
	@scripts/install-packages $(PACKAGES_INSTALL)
	@mkdir -p $(@D)
	scdoc <$< >$@

SHARE = $(DESTDIR)$(PREFIX)/share

install: tools build/man/xenoprof.1 build/man/opcontrol.1
	install -D build/bin/xenoprof $(DESTDIR)$(PREFIX)/bin/xenoprof
	$(call link_aliases,$(DESTDIR)$(PREFIX)/bin)
	install -D -m 644 -t $(SHARE)/man/man1 build/man/*.1
	install -D -m 644 completion/xenoprof.bash $(SHARE)/bash-completion/completions/xenoprof
	for name in opcontrol opreport opannotate ophelp oparchive; do \
		ln -sf xenoprof $(SHARE)/bash-completion/completions/$$name; \
		[ $$name = opcontrol ] || ln -sf opcontrol.1 $(SHARE)/man/man1/$$name.1; \
	done
	mkdir -p $(DESTDIR)$(PREFIX)/lib/systemd/system
	for unit in systemd/*.service; do \
		sed 's|@BINDIR@|$(PREFIX)/bin|' $$unit >$(DESTDIR)$(PREFIX)/lib/systemd/system/$${unit##*/}; \
	done

# The tools look for payloads in ../lib/xenoprof.
install-livepatch: livepatch
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib/xenoprof build/livepatch/*.livepatch

clean:
	rm -rf build

# For the lab's scripts.
packages-lab:
	@scripts/install-packages $(PACKAGES_LAB)

packages-bochs:
	@scripts/install-packages $(PACKAGES_BOCHS)
