# SPDX-License-Identifier: GPL-2.0-only
# Included at the end of Xen's Makefile: compiles the profiler alone, with Xen's own flags.

PROFILER_DIRS := common/profiler arch/x86/profiler

.PHONY: profiler-objects
profiler-objects: $(if $(wildcard scripts/Makefile.asm-generic),asm-generic)
	$(Q)$(MAKE) $(build)=tools
	$(Q)$(MAKE) $(build)=include all
	$(Q)$(MAKE) $(build)=arch/$(SRCARCH) include
	$(Q)$(MAKE) $(build)=. arch/$(SRCARCH)/include/asm/asm-offsets.h
	$(Q)for dir in $(PROFILER_DIRS); do \
		$(MAKE) $(build)=$$dir need-builtin=1 PROFILER_LIVEPATCH=y $$dir/built_in.o || exit; \
	done
