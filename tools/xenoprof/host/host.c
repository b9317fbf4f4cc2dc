// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <unistd.h>

#include "host/private.h"
#include "host/stock.h"
#include "util/machine.h"

#define DOMAINS_PER_CALL 256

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

static bool check_on_xen(GError **error)
{
	return running_in() != NO_XEN ||
	       fail(error, "this machine is not running on Xen; record in dom0 of a Xen host");
}

static char *read_store(struct host *host, const char *path)
{
	unsigned int size;

	return xs_read(host->store, XBT_NULL, path, &size);
}

static bool open_handles(struct host *host, GError **error)
{
	g_autofree char *domid = NULL;
	xc_domaininfo_t info;

	if (!(host->call = xencall_open(&host->logger, 0)) ||
	    !(host->memory = xenforeignmemory_open(&host->logger, 0)) ||
	    !(host->events = xenevtchn_open(&host->logger, 0)) ||
	    !(host->control = xc_interface_open(&host->logger, &host->logger, 0)))
		return fail(
			error,
			"cannot open Xen's devices: %s; in dom0, run \"modprobe -a xen-privcmd xen-evtchn\"",
			g_strerror(errno));

	if (xc_domain_getinfolist(host->control, 0, 1, &info) < 0) {
		if (errno == EACCES)
			return fail(
				error,
				"xenoprof was built for another release of Xen; build it with this host's libxen-dev");
		return fail(error, "this domain may not control Xen; record in dom0");
	}

	host->store = xs_open(0);
	if (!host->store)
		return fail(error, "cannot reach xenstore: %s; start xenstored", g_strerror(errno));
	domid = read_store(host, "domid");
	host->domid = domid ? g_ascii_strtoull(domid, NULL, 10) : 0;
	return true;
}

struct host *host_open(GError **error)
{
	g_autoptr(Host) host = g_new0(struct host, 1);

	host->logger.vmessage = log_nothing;
	if (!host_check_root(error) || !check_on_xen(error) || !open_handles(host, error))
		return NULL;
	return g_steal_pointer(&host);
}

void host_close(struct host *host)
{
	if (!host)
		return;
	stock_destroy(host->stock);
	xs_close(host->store);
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

char *format_uuid(const uint8_t handle[16])
{
	GString *text = g_string_new(NULL);

	for (int i = 0; i < 16; i++)
		g_string_append_printf(text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x",
				       handle[i]);
	return g_string_free(text, false);
}

char *host_domain_name(struct host *host, uint32_t domid)
{
	static const char migrating[] = "--incoming";
	g_autofree char *path = g_strdup_printf("/local/domain/%" PRIu32 "/name", domid);
	char *name = read_store(host, path);

	/* xl renames a domain that migrates here once it has arrived. */
	if (name && g_str_has_suffix(name, migrating))
		name[strlen(name) - strlen(migrating)] = '\0';
	return name;
}

enum pvh host_domain_pvh(struct host *host, uint32_t domid, const uint8_t handle[16])
{
	xc_domaininfo_t info;

	if (xc_domain_getinfolist(host->control, domid, 1, &info) != 1 || info.domain != domid ||
	    memcmp(info.handle, handle, sizeof(info.handle)))
		return PVH_UNKNOWN;
	/* A PVH dom0 has an emulated IO-APIC and PCI, but only a full HVM guest has a PIC. */
	return info.arch_config.emulation_flags & XEN_X86_EMU_PIC ? PVH_NO : PVH_YES;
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
			g_autofree char *name = host_domain_name(host, info->domain);
			struct domain *domain;

			next = info->domain + 1;
			if (info->flags & XEN_DOMINF_dying)
				continue;
			domain = domain_create(0, info->domain, name);
			domain->uuid = format_uuid(info->handle);
			domain->vcpus = info->max_vcpu_id + 1;
			g_ptr_array_add(domains, domain);
		}
	}
	return g_steal_pointer(&domains);
}
