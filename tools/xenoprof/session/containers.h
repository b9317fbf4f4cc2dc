/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Linux has no notion of a container, so its name comes from the habits of their runtimes. */
#ifndef XENOPROF_SESSION_CONTAINERS_H
#define XENOPROF_SESSION_CONTAINERS_H

#include <stdint.h>

/*
 * By the path of a process's cgroup, or else by the number of its pid namespace, which is 0 for
 * the machine's own.  It is empty for a process in no container.
 */
char *container_name(const char *cgroup, uint64_t pid_namespace);

#endif
