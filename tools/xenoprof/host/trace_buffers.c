// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/trace_buffers.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>

#include "host/private.h"

#include <xen/trace.h>

/* A bit that selects no event.  It tells a mask that a killed xenoprof left from a user's. */
#define OUR_MARK 0x800
#define MARK_BITS 0xfff

#define PROBE_US 10000
#define LARGEST_WRITE 128 /* A record, one about losses before it, and padding. */

struct cpu_buffer {
	struct t_buf *shared; /* NULL if the CPU was offline when Xen allocated them. */
	bool was_full;
};

struct trace_buffers {
	struct host *host;
	bool has_changed, was_tracing;
	uint32_t found_mask;

	uint32_t pages, cpus, data_size;
	struct cpu_buffer *by_cpu;
};

static int control(struct host *host, struct xen_sysctl_tbuf_op *op)
{
	struct xen_sysctl call = { .cmd = XEN_SYSCTL_tbuf_op,
				   .interface_version = XEN_SYSCTL_INTERFACE_VERSION,
				   .u.tbuf_op = *op };
	int result = xc_sysctl(host->control, &call);

	*op = call.u.tbuf_op;
	return result;
}

static bool get_info(struct host *host, struct xen_sysctl_tbuf_op *info, GError **error)
{
	*info = (struct xen_sysctl_tbuf_op){ .cmd = XEN_SYSCTL_TBUFOP_get_info };
	return !control(host, info) ||
	       fail(error, "this Xen cannot trace: %s; build it with CONFIG_TRACEBUFFER",
		    g_strerror(errno));
}

static bool map_cpus(struct trace_buffers *buffers, struct cursor directory)
{
	g_autofree xen_pfn_t *frames = NULL;

	buffers->pages = cursor_uint_at(directory, 0, 2);
	buffers->data_size = buffers->pages * XC_PAGE_SIZE - sizeof(struct t_buf);
	frames = g_new(xen_pfn_t, buffers->pages);
	for (uint32_t cpu = 0; cpu < buffers->cpus; cpu++) {
		uint64_t first = cursor_uint_at(directory, 2 + 2 * cpu, 2);

		if (!first)
			continue;
		for (uint32_t i = 0; i < buffers->pages; i++)
			frames[i] = cursor_uint_at(directory, 4 * (first + i), 4);
		buffers->by_cpu[cpu].shared =
			xenforeignmemory_map(buffers->host->memory, DOMID_XEN,
					     PROT_READ | PROT_WRITE, buffers->pages, frames, NULL);
		if (!buffers->by_cpu[cpu].shared)
			return false;
	}
	return true;
}

static bool map_buffers(struct trace_buffers *buffers, GError **error)
{
	xenforeignmemory_handle *memory = buffers->host->memory;
	g_autofree xen_pfn_t *frames = NULL;
	struct xen_sysctl_tbuf_op info;
	void *directory;
	bool is_mapped;
	size_t pages;

	if (!get_info(buffers->host, &info, error))
		return false;
	pages = info.size / XC_PAGE_SIZE;
	frames = g_new(xen_pfn_t, pages);
	for (size_t i = 0; i < pages; i++)
		frames[i] = info.buffer_mfn + i;

	directory = xenforeignmemory_map(memory, DOMID_XEN, PROT_READ, pages, frames, NULL);
	is_mapped = (directory && map_cpus(buffers, cursor_over(directory, info.size))) ||
		    fail(error, "cannot map Xen's trace buffers: %s; see \"xl dmesg\"",
			 g_strerror(errno));
	if (directory)
		xenforeignmemory_unmap(memory, directory, pages);
	return is_mapped;
}

/* Returns whether there was anything. */
static bool discard(struct trace_buffers *buffers)
{
	bool had_records = false;

	for (uint32_t cpu = 0; cpu < buffers->cpus; cpu++) {
		struct t_buf *shared = buffers->by_cpu[cpu].shared;
		uint32_t produced = shared ? __atomic_load_n(&shared->prod, __ATOMIC_ACQUIRE) : 0;

		if (shared)
			had_records |= __atomic_exchange_n(&shared->cons, produced,
							   __ATOMIC_RELEASE) != produced;
	}
	return had_records;
}

/* Xen does not say whether it traces, but if it does, our own sleep shows in the buffers. */
static bool is_tracing(struct trace_buffers *buffers)
{
	discard(buffers);
	g_usleep(PROBE_US);
	return discard(buffers);
}

static bool take_over(struct trace_buffers *buffers, struct trace_setup *setup, GError **error)
{
	struct host *host = buffers->host;
	uint32_t mask = setup->event_mask | OUR_MARK;
	struct xen_sysctl_tbuf_op found;

	if (!get_info(host, &found, error))
		return false;
	buffers->found_mask = found.evt_mask == mask ? TRC_ALL : found.evt_mask;
	buffers->has_changed = true;

	/* Allocating also turns tracing on. */
	xc_tbuf_set_evt_mask(host->control, mask);
	if (!found.buffer_mfn && xc_tbuf_set_size(host->control, setup->pages))
		return fail(error, "Xen cannot allocate trace buffers: %s; lower --buffer-size",
			    g_strerror(errno));
	if (!map_buffers(buffers, error))
		return false;
	buffers->was_tracing = found.buffer_mfn && found.evt_mask != mask && is_tracing(buffers);

	/* Turning it off also ends the count of what was lost before our time. */
	xc_tbuf_disable(host->control);
	discard(buffers);
	return !control(host, &(struct xen_sysctl_tbuf_op){ .cmd = XEN_SYSCTL_TBUFOP_enable }) ||
	       fail(error, "Xen refuses to trace: %s; see \"xl dmesg\"", g_strerror(errno));
}

struct trace_buffers *trace_buffers_claim(struct host *host, struct trace_setup *setup,
					  GError **error)
{
	struct trace_buffers *buffers;
	xc_physinfo_t machine = {};

	/* Only one process can have it, and xentrace and xenbaked want it too. */
	if (xenevtchn_bind_virq(host->events, VIRQ_TBUF) < 0)
		return fail_null(
			error,
			"Xen's trace buffers are in use, as by xentrace or another \"xenoprof exits\"; wait for that, or end it");
	if (xc_physinfo(host->control, &machine))
		return fail_null(error, "cannot list the CPUs: %s; see \"xl dmesg\"",
				 g_strerror(errno));

	buffers = g_new0(struct trace_buffers, 1);
	buffers->host = host;
	buffers->cpus = machine.max_cpu_id + 1;
	buffers->by_cpu = g_new0(struct cpu_buffer, buffers->cpus);
	if (!take_over(buffers, setup, error)) {
		trace_buffers_release(buffers);
		return NULL;
	}
	setup->pages = buffers->pages;
	setup->tsc_mhz = machine.cpu_khz / 1e3;
	setup->was_tracing = buffers->was_tracing;
	return buffers;
}

void trace_buffers_release(struct trace_buffers *buffers)
{
	struct host *host = buffers->host;

	if (buffers->has_changed) {
		if (!buffers->was_tracing)
			xc_tbuf_disable(host->control);
		xc_tbuf_set_evt_mask(host->control, buffers->found_mask);
		discard(buffers); /* Or the next reader would begin with our records. */
	}
	for (uint32_t cpu = 0; cpu < buffers->cpus; cpu++)
		if (buffers->by_cpu[cpu].shared)
			xenforeignmemory_unmap(host->memory, buffers->by_cpu[cpu].shared,
					       buffers->pages);
	g_free(buffers->by_cpu);
	g_free(buffers);
}

void trace_buffers_clean_up(struct host *host)
{
	struct xen_sysctl_tbuf_op found;
	xenevtchn_port_or_error_t port;

	/* The mask of a Xen that has never traced has all of these bits. */
	if (!get_info(host, &found, NULL) || (found.evt_mask & MARK_BITS) != OUR_MARK)
		return;
	port = xenevtchn_bind_virq(host->events, VIRQ_TBUF);
	if (port < 0) /* Its owner lives. */
		return;
	xc_tbuf_disable(host->control);
	xc_tbuf_set_evt_mask(host->control, TRC_ALL);
	xenevtchn_unbind(host->events, port);
}

int trace_buffers_fd(const struct trace_buffers *buffers)
{
	return xenevtchn_fd(buffers->host->events);
}

static void acknowledge(struct trace_buffers *buffers)
{
	struct pollfd wake = { .fd = trace_buffers_fd(buffers), .events = POLLIN };
	int port = poll(&wake, 1, 0) > 0 ? xenevtchn_pending(buffers->host->events) : -1;

	if (port >= 0)
		xenevtchn_unmask(buffers->host->events, port);
}

/* Both indices count up to twice the size, and no record lies across the end. */
bool trace_buffers_drain(struct trace_buffers *buffers, trace_visitor *visit, void *context,
			 GError **error)
{
	const uint32_t size = buffers->data_size;

	acknowledge(buffers);
	for (uint32_t cpu = 0; cpu < buffers->cpus; cpu++) {
		struct t_buf *shared = buffers->by_cpu[cpu].shared;
		uint32_t produced, consumed, used, start, first;
		const uint8_t *data;

		if (!shared)
			continue;
		produced = __atomic_load_n(&shared->prod, __ATOMIC_ACQUIRE);
		consumed = shared->cons;
		used = produced - consumed + (produced < consumed ? 2 * size : 0);
		if (used > size)
			return fail(error,
				    "a trace buffer is corrupt; end whatever else reads them");
		if (!used)
			continue;

		data = (const uint8_t *)(shared + 1);
		start = consumed % size;
		first = MIN(used, size - start);
		visit(context, cpu, cursor_over(data + start, first));
		visit(context, cpu, cursor_over(data, used - first));
		__atomic_store_n(&shared->cons, produced, __ATOMIC_RELEASE);
		buffers->by_cpu[cpu].was_full = used + LARGEST_WRITE > size;
	}
	return true;
}

unsigned int trace_buffers_overflowed(const struct trace_buffers *buffers)
{
	unsigned int count = 0;

	for (uint32_t cpu = 0; cpu < buffers->cpus; cpu++)
		count += buffers->by_cpu[cpu].was_full;
	return count;
}

GArray *host_running_vcpus(struct host *host, const GPtrArray *domains)
{
	GArray *running = g_array_new(false, false, sizeof(struct running_vcpu));

	for (size_t i = 0; i < domains->len; i++) {
		const struct domain *domain = domains->pdata[i];
		xc_vcpuinfo_t info;

		for (uint32_t vcpu = 0; vcpu < domain->vcpus; vcpu++)
			if (!xc_vcpu_getinfo(host->control, domain->domid, vcpu, &info) &&
			    info.running)
				g_array_append_vals(
					running,
					&(struct running_vcpu){ info.cpu, domain->domid, vcpu }, 1);
	}
	return running;
}
