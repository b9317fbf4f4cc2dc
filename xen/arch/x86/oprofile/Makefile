# SPDX-License-Identifier: GPL-2.0-only
CFLAGS-y += -iquote $(srctree)/common/profiler

obj-$(CONFIG_XENOPROF2_CLASSIC) += classic.o
obj-y += counters.o
obj-y += guest.o
obj-y += nmi.o
obj-y += nmi_timer.o
obj-y += pmu.o
obj-y += pmu_amd.o
obj-y += pmu_intel.o
obj-y += probe.o
obj-y += stack.o
obj-y += xen_stack.o
