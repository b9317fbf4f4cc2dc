// SPDX-License-Identifier: GPL-2.0-or-later
#include "inspect/vmas.h"

#define VM_EXEC 0x4

#define MAPLE_NODE_MASK 0xffULL
#define MAPLE_TYPE_SHIFT 3
#define MAPLE_TYPE_MASK 0xf
enum { MAPLE_LEAF = 1, MAPLE_RANGE, MAPLE_RANGE_WITH_GAPS };
#define MAPLE_NR_SLOTS 16
#define MAPLE_NR_GAP_SLOTS 10
#define MAPLE_MAX_HEIGHT 12

struct search {
	struct linux_view *view;
	uint64_t mm, first, last;
	uint64_t passed; /* The previous VMA's end.  Addresses must rise, which breaks cycles. */
	GArray *vmas;
};

static bool visit_vma(struct search *search, uint64_t address)
{
	struct linux_view *view = search->view;
	struct vma vma = { .start = view_field(view, address, VMA_START),
			   .end = view_field(view, address, VMA_END) };

	if (view_field(view, address, VMA_MM) != search->mm || vma.start < search->passed ||
	    vma.end <= vma.start)
		return false;
	search->passed = vma.end;
	if (vma.end <= search->first || vma.start > search->last ||
	    !(view_field(view, address, VMA_FLAGS) & VM_EXEC))
		return true;

	vma.file = view_field(view, address, VMA_FILE);
	if (vma.file) {
		vma.offset = view_field(view, address, VMA_FIRST_PAGE) * GUEST_PAGE_SIZE;
		vma.cache = view_field(view, vma.file, FILE_CACHE);
	}
	if (search->vmas->len == MAX_CODE_VMAS || view->budget < 0)
		return false;
	g_array_append_val(search->vmas, vma);
	return true;
}

static bool walk_list(struct search *search, uint64_t vma)
{
	for (; vma && search->passed <= search->last; vma = view_field(search->view, vma, VMA_NEXT))
		if (!visit_vma(search, vma))
			return false;
	return true;
}

/* The node covers the addresses from @min to @max.  A pivot is the last address of its slot. */
static bool walk_node(struct search *search, uint64_t entry, uint64_t min, uint64_t max, int height)
{
	unsigned int type = entry >> MAPLE_TYPE_SHIFT & MAPLE_TYPE_MASK;
	bool has_gaps = type == MAPLE_RANGE_WITH_GAPS;
	size_t count = has_gaps ? MAPLE_NR_GAP_SLOTS : MAPLE_NR_SLOTS;
	uint64_t node = entry & ~MAPLE_NODE_MASK, pivots[MAPLE_NR_SLOTS] = {},
		 slots[MAPLE_NR_SLOTS];
	struct linux_view *view = search->view;

	if (type < MAPLE_LEAF || type > MAPLE_RANGE_WITH_GAPS || height > MAPLE_MAX_HEIGHT ||
	    !view_read(view,
		       address_of_field(view, node, has_gaps ? MAPLE_GAP_PIVOTS : MAPLE_PIVOTS),
		       pivots, (count - 1) * sizeof(*pivots)) ||
	    !view_read(view, address_of_field(view, node, has_gaps ? MAPLE_GAP_SLOTS : MAPLE_SLOTS),
		       slots, count * sizeof(*slots)))
		return false;

	for (size_t i = 0; min <= search->last; i++) {
		uint64_t last = pivots[i] || !i ? pivots[i] : max;

		if (last < min || last > max)
			return false;
		if (slots[i] && last >= search->first &&
		    !(type == MAPLE_LEAF ? visit_vma(search, slots[i]) :
					   walk_node(search, slots[i], min, last, height + 1)))
			return false;
		if (last == max)
			break;
		min = last + 1;
	}
	return true;
}

bool read_vmas(struct linux_view *view, uint64_t mm, uint64_t first, uint64_t last, GArray *vmas)
{
	struct search search = { view, mm, first, last, 0, vmas };
	uint64_t root = view_field(view, mm, MM_VMAS);

	return root &&
	       (field_info(view, VMA_NEXT)->size ? walk_list(&search, root) :
						   walk_node(&search, root, 0, UINT64_MAX, 1)) &&
	       view->budget >= 0;
}
