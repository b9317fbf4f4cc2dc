# SPDX-License-Identifier: GPL-2.0-only
CFLAGS-y += -iquote $(srctree)/common/profiler
CFLAGS-y += -iquote $(srctree)/arch/$(SRCARCH)/profiler
CFLAGS-y += -DXEN_RELEASE=$(XEN_VERSION)$(XEN_SUBVERSION)

obj-y += arch.o
obj-y += guest.o
obj-y += pmu.o
obj-y += probe.o
obj-y += stack.o
