// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/claim.h"

#include <errno.h>

#include "record/control.h"

/* A collector that was just killed holds the VIRQ until the kernel has cleaned up. */
#define CLAIM_TRIES 40
#define CLAIM_INTERVAL_US 50000

bool claim_profiler(struct host *host, GError **error)
{
	struct xenoprof2_info info;
	int result = -EEXIST;

	if (!profiler_get_info(host, &info, error))
		return false;

	for (int tries = 0; tries < CLAIM_TRIES; tries++, g_usleep(CLAIM_INTERVAL_US)) {
		pid_t other;

		result = profiler_claim(host);
		if (result != -EEXIST)
			break;
		other = control_live_collector_pid();
		if (other)
			return fail(
				error,
				"a recording is already running, as process %d; end it with \"xenoprof stop\"",
				other);
	}
	if (result == -EEXIST)
		return fail(
			error,
			"the profiler is in use, as by \"xenoprof stat\"; wait for that, or end it");
	if (result)
		return fail(error, "cannot bind the profiler's interrupt: %s; see \"xl dmesg\"",
			    g_strerror(-result));

	/* Whatever is still open was left by a collector that has died. */
	profiler_close(host);
	return true;
}

static bool fail_in_xen(GError **error, int result)
{
	if (result == -ENOMEM)
		return fail(
			error,
			"Xen has no memory for the buffers; free some, lower --buffer-size, or raise xenoprof-max-mem on its command line");
	return fail(error, "Xen refuses to set up the buffers: %s; see \"xl dmesg\"",
		    g_strerror(-result));
}

bool open_all_buffers(struct host *host, const struct selection *selection, uint32_t ring_pages,
		      GError **error)
{
	int result =
		profiler_open(host, ring_pages) ?: profiler_attach(host, IDLE_DOMID, ring_pages);
	g_autoptr(GPtrArray) domains = NULL;

	if (result)
		return fail_in_xen(error, result);

	/* From here on Xen sees to new domains, so this list misses none. */
	domains = host_list_domains(host, error);
	for (size_t i = 0; domains && i < domains->len; i++) {
		const struct domain *domain = domains->pdata[i];
		bool is_wanted = !selection || selection_wants(selection, domain);

		result = profiler_attach(host, domain->domid, is_wanted ? ring_pages : 0);
		if (result && result != -ESRCH && result != -EEXIST)
			return fail_in_xen(error, result);
	}
	return domains;
}

bool map_next_buffer(struct host *host, uint64_t *next_id, struct mapped_buffer *buffer,
		     GError **error)
{
	int result = profiler_map_buffer(host, *next_id, buffer);

	if (!result)
		*next_id = buffer->layout.id + 1;
	return !result || result == -ENOENT ||
	       fail(error, "cannot map a buffer of Xen's: %s; see \"xl dmesg\"",
		    g_strerror(-result));
}

struct domain *domain_of_buffer(struct host *host, const struct mapped_buffer *buffer, uint32_t key)
{
	const struct xenoprof2_buffer *layout = &buffer->layout;
	bool is_guest = layout->domain_type != XENOPROF2_DOMAIN_NONE;
	g_autofree char *name = is_guest ? host_domain_name(host, layout->domid) : NULL;
	struct domain *domain = domain_create(key, layout->domid, name);

	if (is_guest) {
		domain->uuid = format_uuid(layout->handle);
		domain->type = layout->domain_type;
		domain->vcpus = layout->nr_rings;
	}
	if (domain->type == DOMAIN_HVM)
		domain->pvh = host_domain_pvh(host, layout->domid, layout->handle);
	return domain;
}
