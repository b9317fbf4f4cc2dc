# SPDX-License-Identifier: GPL-2.0-only
CFLAGS-y += -iquote $(srctree)/common/profiler
CFLAGS-y += -iquote $(srctree)/arch/$(SRCARCH)/profiler
CFLAGS-y += -DXEN_RELEASE=$(XEN_VERSION)$(XEN_SUBVERSION)
CFLAGS-$(PROFILER_LIVEPATCH) += -DPROFILER_LIVEPATCH

obj-y += buffer.o
obj-$(CONFIG_XENOPROF2) += builtin.o
obj-y += core.o
obj-y += counters.o
obj-y += domains.o
obj-y += health.o
obj-y += heartbeat.o
obj-y += hypercall.o
obj-$(CONFIG_DEBUG) += inject.o
obj-y += link.o
obj-y += loads.o
obj-y += meter.o
obj-y += pages.o
obj-y += period_control.o
obj-y += ring.o
obj-y += sample.o
obj-y += session.o
obj-y += stacks.o
obj-y += timer.o
obj-y += vcpus.o
obj-y += wake.o
