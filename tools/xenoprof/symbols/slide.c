// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/slide.h"

/* 32-bit x86 Linux moves by multiples of this. */
#define ALIGNMENT_32 (8ULL << 10)

static const struct linux_layout *layout_of(const struct symbol_file *file)
{
	return &(file->arch ?: likely_architecture(symbol_list_first_code(file->list)))
			->linux_image;
}

/*
 * A kernel may have several system call entries, so prefer one that gives a possible slide.  An
 * entry outside the window tells nothing: with page-table isolation, Linux 4.15 to 4.19 has a
 * trampoline there.
 */
static struct slide by_syscall_entry(const struct symbol_file *file,
				     const struct kernel_facts *facts)
{
	const struct linux_layout *layout = layout_of(file);
	const char *const *name =
		facts->is_pv ? layout->pv_syscall_entries : layout->syscall_entries;
	struct slide slide = {};

	if (!name || !is_in_window(layout->window, facts->syscall_entry))
		return slide;
	for (; *name; name++) {
		uint64_t listed = symbol_list_address(file->list, *name);

		if (listed && (!slide.anchor || slide.bytes % layout->alignment))
			slide = (struct slide){ facts->syscall_entry - listed,
						.anchor = ANCHOR_SYSCALL };
	}
	return slide;
}

static struct slide by_anchor(const struct symbol_file *file, const struct kernel_facts *facts)
{
	const struct linux_layout *layout = layout_of(file);
	uint64_t alignment = file->is_32bit ? ALIGNMENT_32 : layout->alignment, listed;
	struct slide slide;

	if (facts->text_start && (listed = symbol_list_address(file->list, "_stext")))
		return (struct slide){ facts->text_start - listed, .anchor = ANCHOR_STEXT };
	if (facts->text_end && (listed = symbol_list_address(file->list, "_etext")))
		return (struct slide){ facts->text_end - listed, .anchor = ANCHOR_ETEXT };

	slide = by_syscall_entry(file, facts);

	/* In older kernels _stext is not aligned, and lies up to a page after _text. */
	if (!slide.anchor && facts->text_start &&
	    (listed = symbol_list_address(file->list, "_text"))) {
		uint64_t distance = facts->text_start - listed;

		return (struct slide){ distance % alignment ? distance & -alignment :
							      distance - layout->stext_offset,
				       .anchor = ANCHOR_TEXT };
	}
	return slide;
}

/* Whether a file without an anchor has its code before the start of a Linux that was moved. */
static bool lies_below_moved_kernel(const struct symbol_file *file,
				    const struct kernel_facts *facts)
{
	const struct linux_layout *layout = &likely_architecture(facts->text_start)->linux_image;

	return is_in_window(layout->window, facts->text_start) &&
	       facts->text_start >= layout->link_address + layout->alignment &&
	       symbol_list_first_code(file->list) < (facts->text_start & -layout->alignment);
}

struct slide measure_slide(const struct symbol_file *file, const struct kernel_facts *facts)
{
	const struct linux_layout *layout = layout_of(file);
	uint64_t text_end = symbol_list_address(file->list, "_etext");
	struct slide slide = by_anchor(file, facts);

	if ((!file->is_32bit && slide.bytes % layout->alignment) ||
	    (text_end && facts->text_end && text_end + slide.bytes != facts->text_end))
		slide.match = MATCH_OTHER_BUILD;
	else if (!slide.anchor && lies_below_moved_kernel(file, facts))
		slide.match = MATCH_NO_ANCHOR;

	/*
	 * If a mismatched file is forced, its start must match, and not a later symbol that has
	 * shifted.
	 */
	if (slide.anchor != ANCHOR_STEXT && !file->is_32bit)
		slide.bytes = (slide.bytes + layout->alignment / 2) & -layout->alignment;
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
	const struct linux_layout *layout = layout_of(file);
	uint64_t start;

	if (!file->is_map || file->kind != FILE_LINUX || !layout->link_address)
		return 0;
	start = symbol_list_address(file->list, "_stext") ?:
							    symbol_list_address(file->list, "_text");
	return start >= layout->link_address ? (start - layout->link_address) & -layout->alignment :
					       0;
}
