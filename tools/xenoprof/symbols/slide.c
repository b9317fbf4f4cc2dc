// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/slide.h"

/* Where x86-64 Linux is linked, and the window in which it may lie. */
#define LINUX_LINK_ADDRESS 0xffffffff81000000
#define WINDOW_START 0xffffffff80000000
#define WINDOW_END 0xffffffffc0000000

/* Linux moves only by multiples of these. */
#define ALIGNMENT_64 (2ULL << 20)
#define ALIGNMENT_32 (8ULL << 10)

static bool is_in_window(uint64_t address)
{
	return address >= WINDOW_START && address < WINDOW_END;
}

/*
 * A kernel may have several system call entries, so prefer one that gives a possible slide.  An
 * entry outside the window tells nothing: with page-table isolation, Linux 4.15 to 4.19 has a
 * trampoline there.
 */
static struct slide by_syscall_entry(const struct symbol_list *list,
				     const struct kernel_facts *facts)
{
	/* Linux from 4.2 and before it, and FreeBSD without and with page-table isolation. */
	static const char *const native[] = { "entry_SYSCALL_64", "system_call", "fast_syscall",
					      "fast_syscall_pti", NULL };
	static const char *const pv[] = { "xen_entry_SYSCALL_64", "xen_syscall_target", NULL };
	struct slide slide = {};

	if (!is_in_window(facts->syscall_entry))
		return slide;
	for (const char *const *name = facts->is_pv ? pv : native; *name; name++) {
		uint64_t listed = symbol_list_address(list, *name);

		if (listed && (!slide.anchor || slide.bytes % ALIGNMENT_64))
			slide = (struct slide){ facts->syscall_entry - listed,
						.anchor = ANCHOR_SYSCALL };
	}
	return slide;
}

static struct slide by_anchor(const struct symbol_file *file, const struct kernel_facts *facts)
{
	uint64_t alignment = file->is_32bit ? ALIGNMENT_32 : ALIGNMENT_64, listed;
	struct slide slide;

	if (facts->text_start && (listed = symbol_list_address(file->list, "_stext")))
		return (struct slide){ facts->text_start - listed, .anchor = ANCHOR_STEXT };
	if (facts->text_end && (listed = symbol_list_address(file->list, "_etext")))
		return (struct slide){ facts->text_end - listed, .anchor = ANCHOR_ETEXT };

	slide = by_syscall_entry(file->list, facts);

	/* In older kernels _stext lies up to a page after _text. */
	if (!slide.anchor && facts->text_start &&
	    (listed = symbol_list_address(file->list, "_text")))
		return (struct slide){ (facts->text_start - listed) & -alignment,
				       .anchor = ANCHOR_TEXT };
	return slide;
}

/* Whether a file without an anchor has its code before the start of a Linux that was moved. */
static bool lies_below_moved_kernel(const struct symbol_file *file,
				    const struct kernel_facts *facts)
{
	return is_in_window(facts->text_start) &&
	       facts->text_start >= LINUX_LINK_ADDRESS + ALIGNMENT_64 &&
	       symbol_list_first_code(file->list) < (facts->text_start & -ALIGNMENT_64);
}

struct slide measure_slide(const struct symbol_file *file, const struct kernel_facts *facts)
{
	uint64_t text_end = symbol_list_address(file->list, "_etext");
	struct slide slide = by_anchor(file, facts);

	if ((!file->is_32bit && slide.bytes % ALIGNMENT_64) ||
	    (text_end && facts->text_end && text_end + slide.bytes != facts->text_end))
		slide.match = MATCH_OTHER_BUILD;
	else if (!slide.anchor && lies_below_moved_kernel(file, facts))
		slide.match = MATCH_NO_ANCHOR;

	/*
	 * If a mismatched file is forced, its start must match, and not a later symbol that has
	 * shifted.
	 */
	if (slide.anchor != ANCHOR_STEXT && !file->is_32bit)
		slide.bytes = (slide.bytes + ALIGNMENT_64 / 2) & -ALIGNMENT_64;
	return slide;
}

char *describe_slide(struct slide slide, const struct kernel_facts *facts)
{
	if (!slide.anchor)
		return NULL;
	if (slide.anchor == ANCHOR_SYSCALL)
		return g_strdup("the vCPU's system call entry");
	return g_strdup_printf("%s in %s", slide.anchor == ANCHOR_ETEXT ? "_etext" : "_stext",
			       facts->found_by ?: "the session");
}

uint64_t slide_in_map(const struct symbol_file *file)
{
	uint64_t start;

	if (!file->is_map || file->kind != FILE_LINUX)
		return 0;
	start = symbol_list_address(file->list, "_stext") ?:
							    symbol_list_address(file->list, "_text");
	return start >= LINUX_LINK_ADDRESS ? (start - LINUX_LINK_ADDRESS) & -ALIGNMENT_64 : 0;
}
