/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Linux has no notion of a container, so names come from the cgroup paths that runtimes use. */
#ifndef XENOPROF_SESSION_CONTAINERS_H
#define XENOPROF_SESSION_CONTAINERS_H

#include <stdint.h>

/*
 * Names a container by a process's cgroup path, or else by the number of its pid namespace, which
 * is 0 for the initial namespace.  The name is empty for a process in no container.
 */
char *container_name(const char *cgroup, uint64_t pid_namespace);

#endif
