/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The observers that need Xen's libraries. */
#ifndef XENOPROF_RECORDER_HOST_OBSERVERS_H
#define XENOPROF_RECORDER_HOST_OBSERVERS_H

#include "host/host.h"
#include "observe/observer.h"

extern const struct observer_ops xen_observer, guest_observer, no_memory_guest_observer;

/* Notes the system call entry, which gives the KASLR slide without reading the kernel's memory. */
void peek_at_entry(const struct observer *observer, struct kernel_facts *facts);

#endif
