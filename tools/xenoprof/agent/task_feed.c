// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "agent/tasks.h"
#include "util/cursor.h"
#include "util/file.h"

#define PAGE 4096
#define RING_BYTES (512 << 10)

struct task_feed {
	GPtrArray *rings; /* A mapping keeps its event alive. */
	GArray *online_inodes; /* For each CPU: read_online_inode() when its ring was opened, or 0.
				*/
	long online_cpus;
};

static void clear_event(void *event)
{
	g_free(((struct task_event *)event)->text);
}

GArray *task_events_create(void)
{
	GArray *events = g_array_new(false, false, sizeof(struct task_event));

	g_array_set_clear_func(events, clear_event);
	return events;
}

static void unmap_ring(void *ring)
{
	munmap(ring, PAGE + RING_BYTES);
}

/*
 * A CPU's perf events end for good when it goes offline.  Linux recreates this directory each time
 * that the CPU comes online, so a new inode reveals a hotplug without waking the CPU.
 */
static ino_t read_online_inode(unsigned int cpu)
{
	g_autofree char *path = g_strdup_printf("/sys/devices/system/cpu/cpu%u/topology", cpu);
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}

static bool has_same_cpus(const struct task_feed *feed)
{
	for (unsigned int cpu = 0; cpu < feed->online_inodes->len; cpu++)
		if (g_array_index(feed->online_inodes, ino_t, cpu) != read_online_inode(cpu))
			return false;

	/* Without sysfs, only the number of online CPUs can show a change. */
	return feed->online_cpus == sysconf(_SC_NPROCESSORS_ONLN);
}

struct task_feed *task_feed_open(GError **error)
{
	struct perf_event_attr wanted = {
		.size = sizeof(wanted),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC_RAW,
		.task = 1,
		.comm = 1,
		.comm_exec = 1,
		.mmap = 1,
		.mmap2 = 1,
	};
	struct task_feed *feed = g_new(struct task_feed, 1);

	feed->rings = g_ptr_array_new_with_free_func(unmap_ring);
	feed->online_inodes = g_array_new(false, false, sizeof(ino_t));
	feed->online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	for (long cpu = 0, cpus = sysconf(_SC_NPROCESSORS_CONF); cpu < cpus; cpu++) {
		ino_t online_inode = read_online_inode(cpu);
		auto_fd int fd =
			syscall(SYS_perf_event_open, &wanted, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
		void *ring = fd < 0 ? MAP_FAILED :
				      mmap(NULL, PAGE + RING_BYTES, PROT_READ | PROT_WRITE,
					   MAP_SHARED, fd, 0);

		if (ring != MAP_FAILED) {
			g_ptr_array_add(feed->rings, ring);
		} else if (errno == ENODEV) { /* The CPU is offline. */
			online_inode = 0;
		} else {
			set_error(
				error, ERROR_FAILED,
				"cannot follow processes: %s; run this as root, where the kernel has perf events and no system-call filter denies them",
				g_strerror(errno));
			task_feed_close(feed);
			return NULL;
		}
		g_array_append_val(feed->online_inodes, online_inode);
	}
	return feed;
}

void task_feed_close(struct task_feed *feed)
{
	if (!feed)
		return;
	g_array_unref(feed->online_inodes);
	g_ptr_array_unref(feed->rings);
	g_free(feed);
}

static void read_mapping(struct cursor *c, struct task_event *task)
{
	task->event.change = PROCESS_MAPS;
	task->event.mapping.start = cursor_uint(c, 8);
	task->event.mapping.end = task->event.mapping.start + cursor_uint(c, 8);
	task->file_offset = cursor_uint(c, 8);
	cursor_bytes(c, 8); /* The device, which does not always match stat()'s. */
	task->inode = cursor_uint(c, 8);
	cursor_bytes(c, 16); /* The generation, the protection and the flags. */
	task->text = g_strdup(cursor_string(c) ?: "");
}

static void read_record(const struct perf_event_header *header, struct cursor c, GArray *events)
{
	struct task_event task = { .event.time_ns = cursor_uint_at(c, cursor_left(&c) - 8, 8) };
	uint32_t pid = task.event.pid = cursor_uint(&c, 4), second = cursor_uint(&c, 4);

	switch (header->type) {
	case PERF_RECORD_MMAP2:
		read_mapping(&c, &task);
		break;
	case PERF_RECORD_COMM:
		if (pid != second) /* A thread's own name. */
			return;
		task.event.change = header->misc & PERF_RECORD_MISC_COMM_EXEC ? PROCESS_BEGINS :
										PROCESS_RENAMED;
		task.text = g_strdup(cursor_string(&c));
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		if (pid != cursor_uint(&c, 4))
			return;
		task.event.change =
			header->type == PERF_RECORD_FORK ? PROCESS_FORKED : PROCESS_GONE;
		task.event.parent = second;
		break;
	default:
		return;
	}
	g_array_append_val(events, task);
}

static bool read_ring(struct perf_event_mmap_page *ring, GArray *events)
{
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), tail = ring->data_tail;
	const uint8_t *data = (const uint8_t *)ring + PAGE;
	size_t size = head - tail, offset = tail % RING_BYTES,
	       first = MIN(size, RING_BYTES - offset);
	g_autofree uint8_t *copy = g_malloc(size + 1);
	struct cursor c = cursor_over(copy, size);

	memcpy(copy, data + offset, first);
	memcpy(copy + first, data, size - first);
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);

	while (cursor_left(&c)) {
		struct perf_event_header header = { .type = cursor_uint(&c, 4) };

		header.misc = cursor_uint(&c, 2);
		header.size = cursor_uint(&c, 2);
		read_record(&header, cursor_take(&c, header.size - sizeof(header)), events);
	}
	/*
	 * The kernel reports a loss only with the next record, which may be late.  So a ring that
	 * is nearly full counts as a loss.
	 */
	return size < RING_BYTES - 2 * PAGE;
}

bool task_feed_read(struct task_feed *feed, GArray *events)
{
	bool is_whole = has_same_cpus(feed);

	for (size_t i = 0; i < feed->rings->len; i++)
		is_whole &= read_ring(feed->rings->pdata[i], events);
	return is_whole;
}
