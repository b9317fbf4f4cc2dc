/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the names that QEMU, libvirt and Linux give to things tell of a virtual machine. */
#ifndef XENOPROF_IMPORT_VM_NAMES_H
#define XENOPROF_IMPORT_VM_NAMES_H

#include "session/model.h"

/* With its pid, for a guest without a name of its own. */
#define DEFAULT_VM_PREFIX "vm-"

/* These two give UNKNOWN_ID for any other thread.  @name may be NULL. */
uint32_t vcpu_of_thread_name(const char *name);
uint32_t owner_of_vhost_thread(const char *name);

/* These three give a name that can stand in a list of options, or NULL. */
char *vm_name_from_cgroup(const char *path);
char *vm_name_from_command(const GPtrArray *words);
char *vm_name_from_process(const char *name);

/* Whether options would not take the name for an id, or for another guest's default name. */
bool is_usable_vm_name(const char *name);

#endif
