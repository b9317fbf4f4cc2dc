# SPDX-License-Identifier: GPL-2.0-only
CFLAGS-y += -iquote $(srctree)/common/profiler
CFLAGS-y += -iquote $(srctree)/arch/$(SRCARCH)/profiler
CFLAGS-y += -DXEN_RELEASE=$(XEN_VERSION)$(XEN_SUBVERSION)
CFLAGS-$(PROFILER_LIVEPATCH) += -DPROFILER_LIVEPATCH

obj-$(CONFIG_XENOPROF2_CLASSIC) += classic.o
obj-$(CONFIG_XENOPROF2) += frame_pointers.o
obj-$(PROFILER_LIVEPATCH) += frame_rules.o
obj-y += guest.o
obj-$(PROFILER_LIVEPATCH) += livepatch.o
obj-y += nmi.o
obj-y += nmi_timer.o
obj-y += paging.o
obj-y += pmu.o
obj-y += pmu_amd.o
obj-y += pmu_intel.o
obj-y += probe.o
obj-y += stack.o
obj-y += xen_stack.o
