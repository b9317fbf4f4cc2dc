// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/task_loads.h"

/*
 * The addresses in a kernel without memory KASLR or five-level paging, which make them variables.
 */
#define FIXED_DIRECT_MAP 0xffff888000000000
#define FIXED_PAGE_STRUCTS 0xffffea0000000000

G_STATIC_ASSERT(WORD_EXECS + 1 == XENOPROF2_NR_LOADS);

static bool read_map(struct linux_view *view, struct linux_map *map,
		     const struct guest_kernel *kernel, GError **error)
{
	const struct task_landmarks *at = &kernel->tasks;
	g_autoptr(GBytes) btf = NULL;

	if (!kernel->btf_start)
		return fail(error, "its kernel was built without CONFIG_DEBUG_INFO_BTF");
	if (!at->current_task || !at->per_cpu_offsets || !at->page_table)
		return fail(error,
			    "its kernel was built without CONFIG_KALLSYMS_ALL or CONFIG_SMP");
	if (!view_uint(view, at->system_state, 4))
		return fail(error, "its kernel was still booting");
	if (view->memory->levels &&
	    !guest_translate(view->memory, at->page_table, &map->page_table))
		return fail(error, "its kernel's page table cannot be read");

	view_refresh(view);
	map->direct_map = at->direct_map ? view_uint(view, at->direct_map, 8) : FIXED_DIRECT_MAP;
	map->page_structs =
		at->page_structs ? view_uint(view, at->page_structs, 8) : FIXED_PAGE_STRUCTS;
	btf = guest_read_bytes(view->memory, kernel->btf_start, kernel->btf_end - kernel->btf_start,
			       MAX_BTF_BYTES);
	return btf ? read_layout(&map->layout, cursor_over_bytes(btf), error) :
		     fail(error, "its kernel's BTF cannot be read");
}

/* Linux numbers its CPUs as Xen numbers the vCPUs, unless it booted on a vCPU other than 0. */
static void find_addresses(struct linux_view *view, const struct task_landmarks *at,
			   struct task_loads *loads)
{
	for (uint32_t cpu = 0; cpu < loads->nr_vcpus; cpu++) {
		uint64_t area = view_uint(view, at->per_cpu_offsets + 8 * cpu, 8);
		uint64_t vcpu = at->vcpu_id ? view_uint(view, area + at->vcpu_id, 4) : cpu;

		if (vcpu >= loads->nr_vcpus || loads->addresses[vcpu])
			vcpu = cpu;
		loads->addresses[vcpu] = loads->addresses[vcpu] ?: area + at->current_task;
	}
}

static struct xenoprof2_load load_of(const struct linux_view *view, enum task_word from,
				     enum field field)
{
	return (struct xenoprof2_load){ from + 1, field_info(view, field)->size < 8 ? 4 : 8,
					field_info(view, field)->offset };
}

struct task_loads *find_task_loads(struct linux_view *view, struct linux_map *map,
				   const struct guest_kernel *kernel, uint32_t nr_vcpus,
				   GError **error)
{
	struct task_loads *loads;

	if (!read_map(view, map, kernel, error))
		return NULL;
	loads = g_malloc0(task_loads_size(nr_vcpus));
	*loads = (struct task_loads){
		map->page_table,
		view->memory->levels,
		{ [WORD_TASK] = { .size = 8 },
		  [WORD_TID] = load_of(view, WORD_TASK, TASK_TID),
		  [WORD_LEADER] = load_of(view, WORD_TASK, TASK_LEADER),
		  [WORD_PID] = load_of(view, WORD_LEADER, TASK_PID),
		  [WORD_STARTED] = load_of(view, WORD_LEADER, TASK_STARTED),
		  [WORD_EXECS] = load_of(view, WORD_LEADER, TASK_EXECS) },
		field_info(view, TASK_SLEEPS)->offset,
		field_info(view, TASK_PREEMPTIONS)->offset,
		nr_vcpus,
	};
	find_addresses(view, &kernel->tasks, loads);
	return loads;
}
