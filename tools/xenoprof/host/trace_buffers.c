// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/trace_buffers.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>

#include "host/private.h"

#include <xen/trace.h>

/*
 * A bit that selects no event.  It distinguishes a mask that a killed xenoprof left from a user's.
 */
#define OUR_MARK 0x800
#define MARK_BITS 0xfff

#define PROBE_US 10000
#define LARGEST_WRITE 128 /* A record, a lost-records record before it, and padding. */

struct cpu_buffer {
	struct t_buf *shared; /* NULL if the CPU was offline when Xen allocated the buffers. */
	uint32_t consumed; /* The consumer index, as we last set it. */
	bool was_full;
};

struct trace_buffers {
	struct host *host;
	bool has_changed, was_tracing;
	bool is_borrowed, has_other_user;
	uint32_t found_mask, own_mask;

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

/* Returns whether there were any records. */
static bool discard(struct trace_buffers *buffers)
{
	bool had_records = false;

	for (uint32_t cpu = 0; cpu < buffers->cpus; cpu++) {
		struct t_buf *shared = buffers->by_cpu[cpu].shared;
		uint32_t produced = shared ? __atomic_load_n(&shared->prod, __ATOMIC_ACQUIRE) : 0;

		if (shared)
			had_records |= __atomic_exchange_n(&shared->cons, produced,
							   __ATOMIC_RELEASE) != produced;
		buffers->by_cpu[cpu].consumed = produced;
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

static bool has_unread_records(const struct trace_buffers *buffers)
{
	for (uint32_t cpu = 0; cpu < buffers->cpus; cpu++) {
		const struct t_buf *shared = buffers->by_cpu[cpu].shared;

		if (shared && __atomic_load_n(&shared->prod, __ATOMIC_ACQUIRE) != shared->cons)
			return true;
	}
	return false;
}

/* The mask of a Xen that has never traced has all of MARK_BITS set. */
static bool is_our_mask(uint32_t mask)
{
	return (mask & MARK_BITS) == OUR_MARK;
}

static bool check_unused(struct trace_buffers *buffers, GError **error)
{
	if (!map_buffers(buffers, error))
		return false;
	g_usleep(PROBE_US);
	return !has_unread_records(buffers) ||
	       fail(error,
		    "Xen's trace buffers hold records that nobody has read; read them with \"xentrace -T 1 FILE\", which also turns tracing off");
}

static bool take_over(struct trace_buffers *buffers, struct trace_setup *setup, GError **error)
{
	struct host *host = buffers->host;
	struct xen_sysctl_tbuf_op found;
	bool may_be_in_use;

	if (!get_info(host, &found, error))
		return false;
	may_be_in_use = found.buffer_mfn && !is_our_mask(found.evt_mask);
	if (may_be_in_use && buffers->is_borrowed && !check_unused(buffers, error))
		return false;
	buffers->found_mask = is_our_mask(found.evt_mask) ? TRC_ALL : found.evt_mask;
	buffers->own_mask = setup->event_mask | OUR_MARK;
	buffers->has_changed = true;

	/* Allocating also turns tracing on. */
	xc_tbuf_set_evt_mask(host->control, buffers->own_mask);
	if (!found.buffer_mfn && xc_tbuf_set_size(host->control, setup->pages))
		return fail(error, "Xen cannot allocate trace buffers: %s; %s", g_strerror(errno),
			    buffers->is_borrowed ? "free some memory" : "lower --buffer-size");
	if (!buffers->pages && !map_buffers(buffers, error))
		return false;
	buffers->was_tracing = may_be_in_use && is_tracing(buffers);

	/* Turning tracing off also resets Xen's count of the records that were lost before now. */
	xc_tbuf_disable(host->control);
	discard(buffers);
	return !control(host, &(struct xen_sysctl_tbuf_op){ .cmd = XEN_SYSCTL_TBUFOP_enable }) ||
	       fail(error, "Xen refuses to trace: %s; see \"xl dmesg\"", g_strerror(errno));
}

static struct trace_buffers *create(struct host *host, xc_physinfo_t *machine, GError **error)
{
	struct trace_buffers *buffers;

	if (xc_physinfo(host->control, machine))
		return fail_null(error, "cannot list the CPUs: %s; see \"xl dmesg\"",
				 g_strerror(errno));
	buffers = g_new0(struct trace_buffers, 1);
	buffers->host = host;
	buffers->cpus = machine->max_cpu_id + 1;
	buffers->by_cpu = g_new0(struct cpu_buffer, buffers->cpus);
	return buffers;
}

/* Only one process can bind VIRQ_TBUF, and xentrace and xenbaked bind it too. */
static bool is_interrupt_free(struct host *host)
{
	xenevtchn_handle *events = xenevtchn_open(&host->logger, 0);
	bool is_free = events && xenevtchn_bind_virq(events, VIRQ_TBUF) >= 0;

	xenevtchn_close(events);
	return is_free;
}

static struct trace_buffers *take(struct host *host, struct trace_setup *setup, bool is_borrowed,
				  GError **error)
{
	struct trace_buffers *buffers;
	xc_physinfo_t machine = {};

	if (is_borrowed ? !is_interrupt_free(host) :
			  xenevtchn_bind_virq(host->events, VIRQ_TBUF) < 0)
		return fail_null(
			error,
			"Xen's trace buffers are in use, as by xentrace or %s\"xenoprof exits\"; wait for that program, or end it",
			is_borrowed ? "" : "another ");
	if (!(buffers = create(host, &machine, error)))
		return NULL;
	g_atomic_int_set(&host->has_borrowed_tracing, buffers->is_borrowed = is_borrowed);
	if (!take_over(buffers, setup, error)) {
		trace_buffers_release(buffers);
		return NULL;
	}
	setup->pages = buffers->pages;
	setup->tsc_mhz = machine.cpu_khz / 1e3;
	setup->was_tracing = buffers->was_tracing;
	return buffers;
}

struct trace_buffers *trace_buffers_claim(struct host *host, struct trace_setup *setup,
					  GError **error)
{
	return take(host, setup, false, error);
}

struct trace_buffers *trace_buffers_borrow(struct host *host, struct trace_setup *setup,
					   GError **error)
{
	return take(host, setup, true, error);
}

static bool has_own_mask(struct trace_buffers *buffers)
{
	struct xen_sysctl_tbuf_op info;

	return get_info(buffers->host, &info, NULL) && info.evt_mask == buffers->own_mask;
}

/* Another user gives itself away by changing the event mask, or by consuming records. */
bool trace_buffers_have_other_user(struct trace_buffers *buffers)
{
	buffers->has_other_user |= !has_own_mask(buffers);
	for (uint32_t cpu = 0; cpu < buffers->cpus; cpu++) {
		const struct cpu_buffer *buffer = &buffers->by_cpu[cpu];

		buffers->has_other_user |=
			buffer->shared && __atomic_load_n(&buffer->shared->cons,
							  __ATOMIC_RELAXED) != buffer->consumed;
	}
	return buffers->has_other_user;
}

static void hand_back(struct trace_buffers *buffers)
{
	xc_interface *xen = buffers->host->control;

	/* The other user turns tracing off when it is done, and must not be left with our mask. */
	if (buffers->is_borrowed && trace_buffers_have_other_user(buffers)) {
		if (has_own_mask(buffers))
			xc_tbuf_set_evt_mask(xen, buffers->found_mask);
		return;
	}
	if (!buffers->was_tracing)
		xc_tbuf_disable(xen);
	xc_tbuf_set_evt_mask(xen, buffers->found_mask);
	discard(buffers); /* Or the next reader would begin with our records. */
}

void trace_buffers_release(struct trace_buffers *buffers)
{
	struct host *host = buffers->host;

	if (buffers->has_changed)
		hand_back(buffers);
	for (uint32_t cpu = 0; cpu < buffers->cpus; cpu++)
		if (buffers->by_cpu[cpu].shared)
			xenforeignmemory_unmap(host->memory, buffers->by_cpu[cpu].shared,
					       buffers->pages);
	g_atomic_int_set(&host->has_borrowed_tracing, false);
	g_free(buffers->by_cpu);
	g_free(buffers);
}

void trace_buffers_clean_up(struct host *host)
{
	struct xen_sysctl_tbuf_op found;
	struct trace_buffers *buffers;

	if (g_atomic_int_get(&host->has_borrowed_tracing) || !get_info(host, &found, NULL) ||
	    !is_our_mask(found.evt_mask) || !is_interrupt_free(host) ||
	    !(buffers = create(host, &(xc_physinfo_t){}, NULL)))
		return;
	buffers->has_changed = true;
	buffers->found_mask = TRC_ALL;
	if (found.buffer_mfn)
		map_buffers(buffers, NULL);
	trace_buffers_release(buffers);
}

int trace_buffers_fd(const struct trace_buffers *buffers)
{
	return xenevtchn_fd(buffers->host->events);
}

static void acknowledge(const struct trace_buffers *buffers)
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

	if (!buffers->is_borrowed)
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
			return fail(
				error,
				"a trace buffer is corrupt; end any other program that reads the trace buffers");
		if (!used)
			continue;

		data = (const uint8_t *)(shared + 1);
		start = consumed % size;
		first = MIN(used, size - start);
		visit(context, cpu, cursor_over(data + start, first));
		visit(context, cpu, cursor_over(data, used - first));
		if (!__atomic_compare_exchange_n(&shared->cons, &consumed, produced, false,
						 __ATOMIC_RELEASE, __ATOMIC_RELAXED))
			return fail(error, "another program reads the trace buffers; end it");
		buffers->by_cpu[cpu].consumed = produced;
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
