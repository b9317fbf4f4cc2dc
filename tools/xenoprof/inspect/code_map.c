// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/code_map.h"

/* Libraries can take turns at one address faster than we scan. */
#define UNSTABLE_SCANS_AFTER_SWAP 3

GArray *read_code_map(struct linux_view *view, struct guest_programs *programs, uint64_t mm)
{
	g_autoptr(GArray) vmas = g_array_new(false, false, sizeof(struct vma));
	g_autoptr(GArray) map = g_array_new(false, false, sizeof(struct mapped_code));

	/* At MAX_CODE_VMAS the list is cut short, but the VMAs read so far are valid. */
	if (!read_vmas(view, mm, 0, UINT64_MAX, vmas) && vmas->len < MAX_CODE_VMAS)
		return NULL;
	for (size_t i = 0; i < vmas->len; i++) {
		struct mapped_code code = { .vma = g_array_index(vmas, struct vma, i) };

		code.program = find_guest_program(programs, view, mm, &code.vma);
		g_array_append_val(map, code);
	}
	return view->budget < 0 ? NULL : g_steal_pointer(&map);
}

/* The index of the first mapping that ends above @address. */
static size_t count_below(const GArray *map, uint64_t address)
{
	size_t low = 0, high = map ? map->len : 0;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (mapped_code_at(map, middle)->vma.end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Returns mapping @i if it begins below @end, else NULL. */
static struct mapped_code *overlap_at(const GArray *map, size_t i, uint64_t end)
{
	return map && i < map->len && mapped_code_at(map, i)->vma.start < end ?
		       mapped_code_at(map, i) :
		       NULL;
}

struct mapped_code *find_mapped_code(const GArray *map, uint64_t address)
{
	return overlap_at(map, count_below(map, address), address + 1);
}

bool is_still_mapped(struct linux_view *view, uint64_t mm, const struct mapped_code *code)
{
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct vma));

	return read_vmas(view, mm, code->vma.start, code->vma.start, found) && found->len == 1 &&
	       !memcmp(found->data, &code->vma, sizeof(code->vma));
}

bool check_code_frames(struct linux_view *view, GArray *map, const struct sampled_process *sampled)
{
	struct guest_memory *memory = view->memory;
	uint64_t kernel_root = memory->root;
	bool are_same = true;

	if (!sampled->root)
		return true;
	guest_set_root(memory, sampled->root, false);
	for (size_t i = 0; memory->levels && i < sampled->pages->len; i++) {
		const struct code_page *page = &g_array_index(sampled->pages, struct code_page, i);
		struct mapped_code *code = find_mapped_code(map, page->address);

		if (!page->frame || view_frame(view, page->address) == page->frame)
			continue;
		are_same = false;
		if (code)
			code->unstable_scans = 1;
	}
	guest_set_root(memory, kernel_root, false);
	return are_same;
}

/*
 * A reloaded library has another struct file, and any other library may have been there meanwhile.
 */
static bool is_same_code(const struct mapped_code *a, const struct mapped_code *b)
{
	return a->program == b->program && a->vma.file == b->vma.file &&
	       (!a->vma.file || a->vma.start - a->vma.offset == b->vma.start - b->vma.offset);
}

/* Without a @program, the event says that the range's contents are unknown. */
static void add_event(GArray *events, uint32_t pid, uint64_t time_ns, const struct vma *vma,
		      const struct guest_program *program)
{
	struct process_event event = { PROCESS_MAPS, pid, .time_ns = time_ns,
				       .mapping = { .start = vma->start, .end = vma->end } };

	if (program) {
		event.mapping.program = program->image;
		event.mapping.bias = program->code.count ?
					     mapping_bias(&program->code, vma->start, vma->offset) :
					     0;
	}
	g_array_append_val(events, event);
}

static void compare_one(const GArray *old, struct mapped_code *code, struct scan_interval interval,
			GArray *events)
{
	const struct vma *vma = &code->vma;
	const struct mapped_code *before;
	bool is_reported = false;

	for (size_t i = count_below(old, vma->start); (before = overlap_at(old, i, vma->end));
	     i++) {
		unsigned int unstable_scans = is_same_code(before, code) ?
						      MAX(before->unstable_scans, 1) - 1 :
						      UNSTABLE_SCANS_AFTER_SWAP;

		code->unstable_scans = MAX(code->unstable_scans, unstable_scans);
		is_reported = !before->unstable_scans && before->vma.start <= vma->start &&
			      before->vma.end >= vma->end;
	}
	if (code->unstable_scans)
		add_event(events, interval.pid, interval.first_sample_ns, vma, NULL);
	else if (!is_reported)
		add_event(events, interval.pid, interval.from_ns, vma, code->program);
}

void compare_code_maps(const GArray *old, GArray *new, struct scan_interval interval,
		       GArray *events)
{
	for (size_t i = 0; i < new->len; i++)
		compare_one(old, mapped_code_at(new, i), interval, events);
	for (size_t i = 0; old && i < old->len; i++) {
		const struct vma *vma = &mapped_code_at(old, i)->vma;

		if (!overlap_at(new, count_below(new, vma->start), vma->end))
			add_event(events, interval.pid, interval.first_sample_ns, vma, NULL);
	}
}
