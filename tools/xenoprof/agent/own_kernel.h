/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes this guest's kernel and module symbols, read from /proc, to a follower's stream. */
#ifndef XENOPROF_AGENT_OWN_KERNEL_H
#define XENOPROF_AGENT_OWN_KERNEL_H

#include "agent/follower.h"

struct own_kernel *own_kernel_create(const struct follower_options *options, bool with_rules);
void own_kernel_destroy(struct own_kernel *kernel);

typedef struct own_kernel OwnKernel;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OwnKernel, own_kernel_destroy)

void own_kernel_scan(struct own_kernel *kernel, bool is_urgent);

#endif
