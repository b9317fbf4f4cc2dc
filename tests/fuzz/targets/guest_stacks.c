// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the hypervisor's real stack copying on arbitrary page tables, stacks and registers. */
#include "../xen/memory.h"

#include "../../../xen/arch/x86/profiler/guest.h"
#include "../fuzz.h"

enum { OWN_FRAMES = 3, FOREIGN = 3, NESTED_ROOT, NESTED_TABLE, XEN_STACK, XEN_TEXT, NR_FRAMES };
enum { IS_PV = 1, IN_GUEST = 2, HAS_5_LEVELS = 4, GIVES_PAGE_AWAY = 8, HAS_LITTLE_ROOM = 16 };

/* Fills the frame of another domain.  No copied stack may contain this value. */
#define SECRET 0x5ec2e75ec2e75ec2

static struct domain domain;
struct vcpu *current = &(struct vcpu){ &domain };
uint8_t *xen_stack, *xen_text;

static uint64_t *frames[NR_FRAMES];
static struct prof_guest_state guest;
static unsigned int lookups_left; /* Until frame 1 is no longer the guest's; 0 for never. */
static bool has_given_page_away;

const void *prof_guest_frame(const struct domain *owner, mfn_t mfn)
{
	if (!owner)
		return mfn == NESTED_ROOT || mfn == NESTED_TABLE ? frames[mfn] : NULL;
	if (mfn != 1)
		return mfn < OWN_FRAMES ? frames[mfn] : NULL;
	if (has_given_page_away)
		return NULL;

	/* The page's new owner writes to it just after this lookup succeeds. */
	if (lookups_left && !--lookups_left) {
		has_given_page_away = true;
		memcpy(frames[1], frames[FOREIGN], PAGE_SIZE);
	}
	return frames[1];
}

mfn_t virt_to_mfn(const void *page)
{
	mfn_t mfn = 0;

	while (frames[mfn] != page)
		mfn++;
	return mfn;
}

bool prof_find_guest_state(const struct cpu_user_regs *regs, bool in_guest,
			   struct prof_guest_state *state)
{
	*state = guest;
	return true;
}

/* An input cannot know heap addresses, so small numbers stand for Xen's stack and code. */
static uint64_t relocate(uint64_t value)
{
	uint64_t plain = (int64_t)value < 0 ? ~value : value, offset = plain & UINT16_MAX;

	if (plain >> 16 != XEN_STACK && plain >> 16 != XEN_TEXT)
		return value;
	plain = (uint64_t)frames[plain >> 16] + offset;
	return (int64_t)value < 0 ? ~plain : plain;
}

static void fill_memory(struct cursor *input)
{
	for (unsigned int i = 0; i < NR_FRAMES; i++)
		frames[i] = g_malloc0(PAGE_SIZE + (i == XEN_STACK) * sizeof(struct cpu_user_regs));
	xen_stack = (uint8_t *)frames[XEN_STACK];
	xen_text = (uint8_t *)frames[XEN_TEXT];
	for (unsigned int i = 0; i < L1_PAGETABLE_ENTRIES; i++)
		frames[FOREIGN][i] = SECRET;

	while (cursor_left(input)) {
		unsigned int place = cursor_uint(input, 2);
		unsigned int frame = place / L1_PAGETABLE_ENTRIES % NR_FRAMES;
		uint64_t value = cursor_uint(input, 8);

		if (frame != FOREIGN && value != SECRET)
			frames[frame][place % L1_PAGETABLE_ENTRIES] =
				frame == XEN_STACK ? relocate(value) : value;
	}
}

static void check_parts(const uint8_t *next, const uint8_t *end,
			const struct xenoprof2_stacks *limits)
{
	size_t copied = 0;

	while (next < end) {
		const struct xenoprof2_record *part = (const void *)next;

		g_assert(part->size >= 8 && part->size % 8 == 0 && part->size <= end - next);
		if (part->type == XENOPROF2_PART_MEMORY) {
			copied += part->size - sizeof(struct xenoprof2_memory_part);
			for (size_t i = sizeof(struct xenoprof2_memory_part); i < part->size;
			     i += 8)
				g_assert(*(const uint64_t *)(next + i) != SECRET);
		}
		next += part->size;
	}
	g_assert(copied <= limits->kernel_bytes + limits->user_bytes);
}

void fuzz(struct cursor input)
{
	unsigned int kind = cursor_uint(&input, 1);
	struct xenoprof2_stacks limits = { .is_on = true };
	struct cpu_user_regs regs = {};
	g_autofree uint8_t *room = NULL;
	struct prof_parts parts;
	size_t size;

	limits.kernel_bytes = cursor_uint(&input, 2);
	limits.user_bytes = cursor_uint(&input, 2);
	if (prof_stacks_configure(&limits))
		return;

	domain.is_pv = kind & IS_PV;
	guest = (struct prof_guest_state){ .sp = cursor_uint(&input, 8),
					   .paging_levels = kind & HAS_5_LEVELS ? 5 : 4 };
	lookups_left = kind & GIVES_PAGE_AWAY ? 1 + (kind >> 5) : 0;
	has_given_page_away = false;

	regs.rsp = cursor_uint(&input, 8);
	regs.rbp = cursor_uint(&input, 8);
	regs.rip = cursor_uint(&input, 8);
	fill_memory(&input);
	regs.rsp = relocate(regs.rsp);
	regs.rbp = relocate(regs.rbp);
	regs.rip = relocate(regs.rip);

	size = kind & HAS_LITTLE_ROOM ? XENOPROF2_MIN_STACK_ROOM : prof_stack_room;
	room = g_malloc(size);
	parts = (struct prof_parts){ room, room + size };
	prof_stack_capture(&parts, &regs, kind & IN_GUEST, true);
	g_assert(parts.next <= parts.end);
	check_parts(room, parts.next, &limits);

	for (unsigned int i = 0; i < NR_FRAMES; i++)
		g_free(frames[i]);
}
