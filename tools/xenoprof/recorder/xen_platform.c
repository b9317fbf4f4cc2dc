// SPDX-License-Identifier: GPL-2.0-or-later
#include "agent/driver.h"
#include "backend/backends.h"
#include "host/claim.h"
#include "host/guests.h"
#include "host/store.h"
#include "host/trace_buffers.h"
#include "observe/kcore.h"
#include "recorder/domain_memory.h"
#include "recorder/host_observers.h"
#include "recorder/platform.h"
#include "util/file.h"

struct xen_platform {
	struct platform platform;
	struct host *host;
};

static struct host *host_of(struct platform *platform)
{
	return ((struct xen_platform *)platform)->host;
}

static bool find_name(struct platform *platform, uint32_t domid, char **name_ret)
{
	return store_find_name(host_store(host_of(platform)), domid, name_ret);
}

static struct devices *find_devices(struct platform *platform, uint32_t domid)
{
	return store_find_devices(host_store(host_of(platform)), domid);
}

static void forget_name(struct platform *platform, uint32_t domid)
{
	store_forget(host_store(host_of(platform)), domid);
}

static bool names_are_silent(struct platform *platform)
{
	return store_is_silent(host_store(host_of(platform)));
}

static bool has_driver(G_GNUC_UNUSED struct platform *platform)
{
	return !access(DRIVER_PATH, F_OK);
}

static struct observer choose_observer(struct platform *platform, const struct domain *domain,
				       bool may_read_memory)
{
	struct observer observer = { .ops = may_read_memory ? &guest_observer :
							      &no_memory_guest_observer,
				     .host = host_of(platform),
				     .domid = domain->domid,
				     .is_pv = domain->type == DOMAIN_PV,
				     .peek = peek_at_entry };

	if (domain->key == XEN_KEY)
		observer.ops = &xen_observer;
	else if (domain->domid == platform->own_domid)
		observer.ops = &own_kernel_observer;
	return observer;
}

/* Only our profiler lets a domain read itself as it does a guest. */
static struct guest_memory *open_memory(struct platform *platform, const struct domain *domain,
					GError **error)
{
	if (domain->domid == platform->own_domid && !host_copies_frames(host_of(platform)))
		return kcore_open() ?:
			       fail_null(error, "/proc/kcore cannot be read, as under lockdown");
	return open_domain_memory(host_of(platform), domain->domid, domain->type == DOMAIN_PV,
				  INT64_MAX, &(uint64_t){ 0 }, error);
}

/* The first host_claim() cleans up.  If we already hold a claim, only tracing can be left over. */
static void clean_up(struct platform *platform)
{
	if (host_claim(host_of(platform), NULL))
		host_release(host_of(platform));
	trace_buffers_clean_up(host_of(platform));
}

struct platform *xen_platform_create(GError **error)
{
	struct host *host = host_open(error);
	struct xen_platform *xen;

	if (!host)
		return NULL;
	xen = g_new(struct xen_platform, 1);
	xen->host = host;
	xen->platform = (struct platform){
		.backends = backends_create(host),
		.own_domid = host_own_domid(host),
		.cache_dir = RUN_DIR "/kernels",
		.names_fd = store_fd(host_store(host)),
		.find_name = find_name,
		.find_devices = find_devices,
		.forget_name = forget_name,
		.names_are_silent = names_are_silent,
		.has_driver = has_driver,
		.choose_observer = choose_observer,
		.open_memory = open_memory,
		.clean_up = clean_up,
	};
	return &xen->platform;
}

void xen_platform_destroy(struct platform *platform)
{
	backends_destroy(platform->backends);
	host_close(host_of(platform));
	g_free(platform);
}
