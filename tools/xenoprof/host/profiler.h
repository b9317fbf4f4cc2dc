/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The profiler's hypercall, with one function for each operation.  Each int result is 0 or -errno.
 */
#ifndef XENOPROF_HOST_PROFILER_H
#define XENOPROF_HOST_PROFILER_H

#include <stdint.h>

#include "host/host.h"
#include "xenoprof2.h"

/* True even if XSM denies us the profiler. */
bool profiler_is_built_in(const struct host *host);

/* Fails, with the remedy, on a Xen that has no profiler. */
bool profiler_get_info(struct host *host, struct xenoprof2_info *info, GError **error);

int profiler_open(struct host *host, uint32_t ring_pages);
int profiler_attach(struct host *host, uint32_t domid, uint32_t ring_pages);
int profiler_resize(struct host *host, uint32_t domid, uint32_t ring_pages);
int profiler_start(struct host *host, const struct xenoprof2_start *settings);
int profiler_stop(struct host *host);
int profiler_close(struct host *host);
int profiler_peek(struct host *host, uint32_t domid, uint32_t vcpu, struct xenoprof2_peek *peek);

int profiler_set_events(struct host *host, const struct xenoprof2_events *events);
int profiler_read_meters(struct host *host);
int profiler_set_stacks(struct host *host, struct xenoprof2_stacks stacks);
int profiler_invite(struct host *host, struct xenoprof2_invite *invite);
int profiler_withdraw(struct host *host, uint64_t id);

/* Appends a struct xenoprof2_vcpu for each vCPU.  Sets @now_ns only on success. */
bool profiler_read_vcpus(struct host *host, GArray *readings, uint64_t *now_ns);
int profiler_set_loads(struct host *host, struct xenoprof2_loads *loads);
int profiler_set_device_rings(struct host *host, struct xenoprof2_device_rings *rings);

/* Copies up to XENOPROF2_MAX_FRAMES.  Returns false if any is unreadable, and zeroes its copy. */
bool profiler_read_frames(struct host *host, uint32_t domid, const uint64_t *frames, size_t count,
			  uint8_t *to);

/* If the call fails, @pmu says that there are no counters. */
void profiler_get_pmu(struct host *host, struct xenoprof2_pmu *pmu);

struct mapped_buffer {
	struct xenoprof2_buffer layout;
	uint8_t *memory;
};

/* Reads a field that Xen may be writing. */
#define read_shared(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

static inline bool buffer_is_closed(const struct mapped_buffer *buffer)
{
	return __atomic_load_n(&((struct xenoprof2_header *)buffer->memory)->closed,
			       __ATOMIC_ACQUIRE);
}

static inline struct xenoprof2_ring *buffer_ring(const struct mapped_buffer *buffer, uint32_t n)
{
	return (struct xenoprof2_ring *)(buffer->memory + sizeof(struct xenoprof2_header)) + n;
}

static inline const uint8_t *buffer_data(const struct mapped_buffer *buffer, uint32_t n)
{
	return buffer->memory + buffer->layout.data_offset + (size_t)n * buffer->layout.ring_bytes;
}

/* Maps the first buffer whose id is at least @id: -ENOENT if there is none. */
int profiler_map_buffer(struct host *host, uint64_t id, struct mapped_buffer *buffer);
void profiler_unmap_buffer(struct host *host, struct mapped_buffer *buffer);
int profiler_release_buffer(struct host *host, uint64_t id);

#endif
