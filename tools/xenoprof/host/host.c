// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "arch/native.h"
#include "host/private.h"
#include "host/store.h"
#include "util/machine.h"

#define DOMAINS_PER_CALL 256
#define NAME_WAIT_MS 100

/* The libraries would print their own complaints, without a remedy. */
static void log_nothing(G_GNUC_UNUSED xentoollog_logger *logger,
			G_GNUC_UNUSED xentoollog_level level, G_GNUC_UNUSED int number,
			G_GNUC_UNUSED const char *context, G_GNUC_UNUSED const char *format,
			G_GNUC_UNUSED va_list args)
{
}

bool host_check_root(GError **error)
{
	return !geteuid() || fail(error, "only root can profile a host; run this with sudo");
}

bool host_check_xen(GError **error)
{
	return running_in() != NO_XEN ||
	       fail(error, "this machine is not running on Xen; record in dom0 of a Xen host");
}

/*
 * Xen answers EACCES to a wrong interface version.  Sysctls and domctls are versioned separately,
 * so one of each is tried.
 */
static bool check_release(struct host *host, GError **error)
{
	int version = xc_version(host->control, XENVER_version, NULL);
	g_autofree char *running = g_strdup_printf("%d.%d", version >> 16, version & 0xffff);
	xc_domaininfo_t domain;
	xc_vcpuinfo_t vcpu;
	bool may_list = xc_domain_getinfolist(host->control, 0, 1, &domain) > 0;
	bool is_refused = !may_list || xc_vcpu_getinfo(host->control, domain.domain, 0, &vcpu);

	if (!is_refused || errno != EACCES || !strcmp(running, XEN_RELEASE))
		return may_list || fail(error, "this domain may not control Xen; record in dom0");
	return fail(
		error,
		"this xenoprof is built for Xen " XEN_RELEASE
		", and the host runs Xen %s; build it on the host with \"make\", or elsewhere with \"make portable XEN_RELEASE=%s\"",
		running, running);
}

static bool open_handles(struct host *host, GError **error)
{
	if (!(host->call = xencall_open(&host->logger, 0)) ||
	    !(host->memory = xenforeignmemory_open(&host->logger, 0)) ||
	    !(host->events = xenevtchn_open(&host->logger, 0)) ||
	    !(host->control = xc_interface_open(&host->logger, &host->logger, 0)))
		return fail(
			error,
			"cannot open Xen's devices: %s; in dom0, run \"modprobe -a xen-privcmd xen-evtchn\"",
			g_strerror(errno));

	if (!check_release(host, error))
		return false;
	host_detect_profiler(host);

	if (!(host->store = store_open(error)))
		return false;
	host->domid = store_own_domid(host->store);
	return true;
}

struct host *host_open(GError **error)
{
	g_autoptr(Host) host = g_new0(struct host, 1);

	host->logger.vmessage = log_nothing;
	if (!host_check_root(error) || !host_check_xen(error) || !open_handles(host, error))
		return NULL;
	return g_steal_pointer(&host);
}

void host_close(struct host *host)
{
	if (!host)
		return;
	g_clear_pointer(&host->store, store_close);
	if (host->frames)
		xencall_free_buffer(host->call, host->frames);
	xc_interface_close(host->control);
	xenevtchn_close(host->events);
	xenforeignmemory_close(host->memory);
	xencall_close(host->call);
	g_free(host);
}

uint32_t host_own_domid(const struct host *host)
{
	return host->domid;
}

struct store *host_store(const struct host *host)
{
	return host->store;
}

int host_hypercall(struct host *host, unsigned int number, unsigned int op, void *argument,
		   size_t size)
{
	void *buffer = NULL;
	int result;

	if (size) {
		buffer = xencall_alloc_buffer(host->call, size);
		if (!buffer)
			return -ENOMEM;
		memcpy(buffer, argument, size);
	}

	result = xencall2(host->call, number, op, (uintptr_t)buffer);
	if (result < 0)
		result = -errno;

	if (size)
		memcpy(argument, buffer, size);
	xencall_free_buffer(host->call, buffer);
	return result;
}

bool host_detect_profiler(struct host *host)
{
	struct xenoprof2_info info = {};
	unsigned int number = __HYPERVISOR_xenoprof_op;
	int result = host_hypercall(host, number, XENOPROF2_get_info, &info, sizeof(info));

	if (means_no_profiler(result))
		result = host_hypercall(host, number = __HYPERVISOR_xenpmu_op, XENOPROF2_get_info,
					&info, sizeof(info));
	host->profiler_hypercall = number;
	host->profiler_version = result ? 0 : MIN(info.abi_version, XENOPROF2_ABI_VERSION);
	return !result;
}

static char *format_uuid(const uint8_t handle[16])
{
	GString *text = g_string_new(NULL);

	for (int i = 0; i < 16; i++)
		g_string_append_printf(text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x",
				       handle[i]);
	return g_string_free(text, false);
}

/* Returns PVH_UNKNOWN once the domain has gone. */
static enum pvh find_pvh(struct host *host, uint32_t domid, const uint8_t handle[16])
{
	xc_domaininfo_t info;

	if (xc_domain_getinfolist(host->control, domid, 1, &info) != 1 || info.domain != domid ||
	    memcmp(info.handle, handle, sizeof(info.handle)))
		return PVH_UNKNOWN;
#if NATIVE_HAS_PV
	/* A PVH dom0 has an emulated IO-APIC and PCI, but only a full HVM guest has a PIC. */
	return info.arch_config.emulation_flags & XEN_X86_EMU_PIC ? PVH_NO : PVH_YES;
#else
	return PVH_YES;
#endif
}

void host_describe_domain(struct host *host, struct domain *domain, const uint8_t handle[16],
			  bool is_hvm)
{
	domain->uuid = format_uuid(handle);
	domain->type = is_hvm ? DOMAIN_HVM : DOMAIN_PV;
	if (is_hvm)
		domain->pvh = find_pvh(host, domain->domid, handle);
}

GPtrArray *host_list_domains(struct host *host, GError **error)
{
	g_autofree xc_domaininfo_t *infos = g_new(xc_domaininfo_t, DOMAINS_PER_CALL);
	g_autoptr(GPtrArray) domains = domain_list_create();
	int count = DOMAINS_PER_CALL;

	for (uint32_t next = 0; count == DOMAINS_PER_CALL;) {
		count = xc_domain_getinfolist(host->control, next, DOMAINS_PER_CALL, infos);
		if (count < 0)
			return fail_null(error, "cannot list the domains: %s; see \"xl dmesg\"",
					 g_strerror(errno));

		for (const xc_domaininfo_t *info = infos; info < infos + count; info++) {
			struct domain *domain;

			next = info->domain + 1;
			if (info->flags & XEN_DOMINF_dying ||
			    info->max_vcpu_id == XEN_INVALID_MAX_VCPU_ID)
				continue;
			domain = domain_create(0, info->domain, NULL);
			host_describe_domain(host, domain, info->handle,
					     info->flags & XEN_DOMINF_hvm_guest);
			domain->vcpus = info->max_vcpu_id + 1;
			g_ptr_array_add(domains, domain);
		}
	}
	return g_steal_pointer(&domains);
}

static bool name_domains(struct host *host, const GPtrArray *domains)
{
	bool has_all = true;

	for (size_t i = 0; i < domains->len; i++) {
		struct domain *domain = domains->pdata[i];
		char *name;

		has_all &= store_find_name(host->store, domain->domid, &name);
		if (name) {
			g_free(domain->name);
			domain->name = name;
		}
	}
	return has_all;
}

GPtrArray *host_list_named_domains(struct host *host, GError **error)
{
	struct pollfd changed = { .fd = store_fd(host->store), .events = POLLIN };
	g_autoptr(GPtrArray) domains = host_list_domains(host, error);

	while (domains && !name_domains(host, domains)) {
		if (store_is_silent(host->store))
			return fail_null(error, STORE_IS_SILENT "; " STORE_REMEDY);
		if (poll(&changed, 1, NAME_WAIT_MS) > 0)
			eventfd_read(changed.fd, &(eventfd_t){ 0 });
	}
	return g_steal_pointer(&domains);
}
