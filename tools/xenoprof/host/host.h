/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Xen host that we run on.  Only this directory and the backends call Xen's libraries. */
#ifndef XENOPROF_HOST_HOST_H
#define XENOPROF_HOST_HOST_H

#include "session/model.h"

/* Fails, with the reason, unless we are root in a Xen host's control domain. */
struct host *host_open(GError **error);
void host_close(struct host *host);
typedef struct host Host;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_close)

bool host_check_root(GError **error);
bool host_check_xen(GError **error);

/*
 * Detects which hypercall reaches the profiler, which changes as a live patch is loaded or
 * unloaded.  Returns whether the profiler answers.
 */
bool host_detect_profiler(struct host *host);

uint32_t host_own_domid(const struct host *host);

struct store *host_store(const struct host *host);

/* The domains that are alive.  Their keys are 0, and their names are made from their ids. */
GPtrArray *host_list_domains(struct host *host, GError **error);

/* Like host_list_domains(), but waits for the domains' real names from xenstore. */
GPtrArray *host_list_named_domains(struct host *host, GError **error);

/* Fills in the UUID and the type.  @handle is the UUID as Xen has it. */
void host_describe_domain(struct host *host, struct domain *domain, const uint8_t handle[16],
			  bool is_hvm);

/* Returns NULL if Xen has no build-id. */
char *host_xen_build_id(struct host *host);
struct symbol_list *host_xen_symbols(struct host *host, GError **error);

/* The address range of the entry stubs, which Xen generates at run time. */
void host_xen_stubs(struct host *host, uint64_t *start_ret, uint64_t *end_ret);

/* The start address of the profiler's code if it is a live patch, else 0. */
uint64_t host_xen_patch(struct host *host);

#endif
