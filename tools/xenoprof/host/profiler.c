// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/profiler.h"

#include <errno.h>
#include <sys/mman.h>

#include "host/private.h"

static int call(struct host *host, unsigned int op, void *argument, size_t size)
{
	return host_hypercall(host, host->profiler_hypercall, op, argument, size);
}

bool profiler_is_built_in(const struct host *host)
{
	return host->profiler_hypercall == __HYPERVISOR_xenoprof_op;
}

bool profiler_get_info(struct host *host, struct xenoprof2_info *info, GError **error)
{
	int result;

	*info = (struct xenoprof2_info){};
	result = call(host, XENOPROF2_get_info, info, sizeof(*info));

	if (means_no_profiler(result))
		return fail(error, "the profiler is not in this Xen now; see \"xenoprof doctor\"");
	if (result == -EACCES)
		return fail(
			error,
			"Xen's FLASK policy denies this domain the profiler; allow it xen_t:xen privprofile");
	if (result)
		return fail(error, "Xen refuses the profiler's hypercall: %s; record in dom0",
			    g_strerror(-result));
	return true;
}

int profiler_open(struct host *host, uint32_t ring_pages)
{
	struct xenoprof2_open open = { .abi_version = host->profiler_version,
				       .ring_pages = ring_pages };

	return call(host, XENOPROF2_open, &open, sizeof(open));
}

int profiler_attach(struct host *host, uint32_t domid, uint32_t ring_pages)
{
	struct xenoprof2_attach attach = { .domid = domid, .ring_pages = ring_pages };

	return call(host, XENOPROF2_attach, &attach, sizeof(attach));
}

int profiler_resize(struct host *host, uint32_t domid, uint32_t ring_pages)
{
	struct xenoprof2_attach attach = { .domid = domid, .ring_pages = ring_pages };

	return call(host, XENOPROF2_resize, &attach, sizeof(attach));
}

int profiler_start(struct host *host, const struct xenoprof2_start *settings)
{
	struct xenoprof2_start start = *settings;

	if (host->profiler_version < 2)
		start.flags &= ~XENOPROF2_START_SCAN;
	return call(host, XENOPROF2_start, &start, sizeof(start));
}

int profiler_stop(struct host *host)
{
	return call(host, XENOPROF2_stop, NULL, 0);
}

int profiler_close(struct host *host)
{
	return call(host, XENOPROF2_close, NULL, 0);
}

int profiler_peek(struct host *host, uint32_t domid, uint32_t vcpu, struct xenoprof2_peek *peek)
{
	*peek = (struct xenoprof2_peek){ .domid = domid, .vcpu = vcpu };
	return call(host, XENOPROF2_peek_vcpu, peek, sizeof(*peek));
}

int profiler_set_events(struct host *host, const struct xenoprof2_events *events)
{
	struct xenoprof2_events copy = *events;

	return call(host, XENOPROF2_set_events, &copy, sizeof(copy));
}

int profiler_read_meters(struct host *host)
{
	return call(host, XENOPROF2_read_meters, NULL, 0);
}

int profiler_set_stacks(struct host *host, struct xenoprof2_stacks stacks)
{
	stacks.own_pid = host->profiler_version > 1 ? getpid() : 0;
	return call(host, XENOPROF2_set_stacks, &stacks, sizeof(stacks));
}

int profiler_invite(struct host *host, struct xenoprof2_invite *invite)
{
	return call(host, XENOPROF2_invite, invite, sizeof(*invite));
}

int profiler_withdraw(struct host *host, uint64_t id)
{
	struct xenoprof2_release which = { .id = id };

	return call(host, XENOPROF2_withdraw, &which, sizeof(which));
}

bool profiler_read_vcpus(struct host *host, GArray *readings, uint64_t *now_ns)
{
	/* libxencall caches buffers of one page, but has to map any larger buffer each time. */
	const uint32_t room = (XC_PAGE_SIZE - sizeof(struct xenoprof2_read_vcpus)) /
			      sizeof(struct xenoprof2_vcpu);
	struct xenoprof2_read_vcpus *request = xencall_alloc_buffer_pages(host->call, 1);
	uint64_t first_ns = 0;
	bool is_whole = false;

	if (!request)
		return false;
	for (*request = (struct xenoprof2_read_vcpus){}; !is_whole; is_whole = !request->buffer) {
		request->count = room;
		if (xencall2(host->call, host->profiler_hypercall, XENOPROF2_read_vcpus,
			     (uintptr_t)request))
			break;
		first_ns = first_ns ?: request->now;
		g_array_append_vals(readings, request + 1, request->count);
	}
	xencall_free_buffer_pages(host->call, request, 1);
	if (is_whole)
		*now_ns = first_ns;
	return is_whole;
}

int profiler_set_device_rings(struct host *host, struct xenoprof2_device_rings *rings)
{
	return call(host, XENOPROF2_set_device_rings, rings, sizeof(*rings));
}

int profiler_set_loads(struct host *host, struct xenoprof2_loads *loads)
{
	return call(host, XENOPROF2_set_loads, loads, sizeof(*loads));
}

bool profiler_read_frames(struct host *host, uint32_t domid, const uint64_t *frames, size_t count,
			  uint8_t *to)
{
	static GMutex lock;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	/* All threads share one buffer, since mapping so much memory costs more than the copy. */
	struct xenoprof2_frames *request = host->frames =
		host->frames ?: xencall_alloc_buffer(host->call, FRAMES_BYTES);
	uint64_t copied = 0;

	if (request) {
		*request = (struct xenoprof2_frames){ .domid = domid, .nr_frames = count };
		memcpy(request->gfns, frames, count * sizeof(*frames));
		if (!xencall2(host->call, host->profiler_hypercall, XENOPROF2_read_frames,
			      (uintptr_t)request))
			copied = request->copied;
	}
	for (size_t i = 0; i < count; i++)
		if (copied >> i & 1)
			memcpy(to + i * XC_PAGE_SIZE, (uint8_t *)(request + 1) + i * XC_PAGE_SIZE,
			       XC_PAGE_SIZE);
		else
			memset(to + i * XC_PAGE_SIZE, 0, XC_PAGE_SIZE);
	return (size_t)__builtin_popcountll(copied) == count;
}

void profiler_get_pmu(struct host *host, struct xenoprof2_pmu *pmu)
{
	*pmu = (struct xenoprof2_pmu){ .state = XENOPROF2_PMU_ABSENT };
	call(host, XENOPROF2_get_pmu, pmu, sizeof(*pmu));
}

int profiler_map_buffer(struct host *host, uint64_t id, struct mapped_buffer *buffer)
{
	struct xenoprof2_buffer *layout = &buffer->layout;
	g_autofree struct xenoprof2_buffer *query = NULL;
	size_t size;
	int result;

	*buffer = (struct mapped_buffer){ .layout.id = id };
	result = call(host, XENOPROF2_get_buffer, layout, sizeof(*layout));
	if (result)
		return result;

	size = sizeof(*query) + layout->nr_frames * sizeof(uint64_t);
	query = g_malloc0(size);
	query->id = layout->id;
	query->max_frames = layout->nr_frames;
	result = call(host, XENOPROF2_get_buffer, query, size);
	if (result)
		return result;

	buffer->memory = xenforeignmemory_map(host->memory, DOMID_XEN, PROT_READ | PROT_WRITE,
					      layout->nr_frames, (xen_pfn_t *)(query + 1), NULL);
	if (!buffer->memory)
		return errno == ENOENT ? -EIO : -errno;
	return 0;
}

void profiler_unmap_buffer(struct host *host, struct mapped_buffer *buffer)
{
	if (buffer->memory)
		xenforeignmemory_unmap(host->memory, buffer->memory, buffer->layout.nr_frames);
	buffer->memory = NULL;
}

int profiler_release_buffer(struct host *host, uint64_t id)
{
	struct xenoprof2_release release = { .id = id };

	return call(host, XENOPROF2_release_buffer, &release, sizeof(release));
}
