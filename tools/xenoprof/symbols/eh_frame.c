// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/eh_frame.h"

#include "symbols/segments.h"
#include "util/compare.h"

/* Version 1, with the encodings that every linker uses: all are 4 bytes, and relative. */
static const uint8_t index_header[] = { 1, 0x1b, 0x03, 0x3b };

struct frames {
	Elf *elf;
	uint64_t address;
	struct cursor bytes;
	GElf_Phdr code; /* The segment of the last entry. */
	size_t read_bytes; /* An index can lead to one entry any number of times. */
	GArray *fdes;
};

static int64_t read_offset(struct cursor *c)
{
	return (int32_t)cursor_uint(c, 4);
}

static struct cursor take_entry(struct cursor *c)
{
	return cursor_take(c, cursor_uint(c, 4));
}

static bool is_code(struct frames *frames, const struct fde *fde)
{
	GElf_Phdr *code = &frames->code;

	if (fde->start - code->p_vaddr >= code->p_filesz &&
	    !find_loaded_segment(frames->elf, fde->start, code))
		*code = (GElf_Phdr){};
	return code->p_flags & PF_X && fde->size &&
	       fde->size <= code->p_filesz - (fde->start - code->p_vaddr);
}

/* Compilers give the start as a 4-byte offset.  An entry in another form fails is_code(). */
static void add_entry(struct frames *frames, struct cursor *c)
{
	uint64_t offset = c->next - frames->bytes.next + 4;
	struct fde fde = { .body = take_entry(c) };
	uint64_t back = cursor_uint(&fde.body, 4);
	struct cursor cie = cursor_at(frames->bytes, offset - back);

	fde.start = frames->address + offset + 4 + read_offset(&fde.body);
	fde.size = cursor_uint(&fde.body, 4);
	fde.cie = cursor_at(take_entry(&cie), 4);
	frames->read_bytes += cursor_left(&fde.body);
	if (back && !fde.body.failed && frames->fdes->len < MAX_FUNCTIONS &&
	    frames->read_bytes <= MAX_EH_FRAME_BYTES && is_code(frames, &fde))
		g_array_append_val(frames->fdes, fde);
}

/* Returns the part of .eh_frame_hdr that follows the address of .eh_frame. */
static struct cursor open_index(Elf *elf, uint64_t *index_ret, uint64_t *frames_ret)
{
	GElf_Phdr segment;
	struct cursor index;

	*index_ret = *frames_ret = 0;
	if (!find_segment(elf, PT_GNU_EH_FRAME, &segment))
		return cursor_over(NULL, 0);
	index = loaded_bytes(elf, segment.p_vaddr, MIN(segment.p_filesz, MAX_EH_FRAME_BYTES));
	if (!cursor_starts_with(index, index_header, sizeof(index_header)))
		return cursor_over(NULL, 0);
	index = cursor_at(index, sizeof(index_header));
	*index_ret = segment.p_vaddr;
	*frames_ret = segment.p_vaddr + sizeof(index_header) + read_offset(&index);
	return index;
}

uint64_t find_eh_frame(Elf *elf)
{
	uint64_t index, frames;

	open_index(elf, &index, &frames);
	return frames;
}

/* The index also finds the entries after a missing part of the file. */
static void add_by_index(struct frames *frames)
{
	uint64_t index_address;
	struct cursor index = open_index(frames->elf, &index_address, &frames->address);

	if (!frames->address)
		return;
	frames->bytes = loaded_bytes(frames->elf, frames->address, MAX_EH_FRAME_BYTES);
	for (uint64_t left = cursor_uint(&index, 4); left && cursor_bytes(&index, 4); left--) {
		struct cursor entry = cursor_at(frames->bytes, index_address + read_offset(&index) -
								       frames->address);

		add_entry(frames, &entry);
	}
}

static void add_by_section(struct frames *frames)
{
	Elf_Scn *section = find_named_section(frames->elf, ".eh_frame");
	GElf_Shdr header;

	if (!section || !gelf_getshdr(section, &header))
		return;
	frames->address = header.sh_addr;
	frames->bytes = section_bytes(section);
	for (struct cursor rest = frames->bytes; cursor_left(&rest);)
		add_entry(frames, &rest);
}

static int compare_starts(const void *left, const void *right)
{
	return compare_numbers(((const struct fde *)left)->start,
			       ((const struct fde *)right)->start);
}

GArray *list_fdes(Elf *elf)
{
	struct frames frames = { elf, .fdes = g_array_new(false, false, sizeof(struct fde)) };
	uint64_t end = 0;
	size_t kept = 0;

	add_by_index(&frames);
	if (!frames.fdes->len)
		add_by_section(&frames);

	g_array_sort(frames.fdes, compare_starts);
	for (size_t i = 0; i < frames.fdes->len; i++) {
		const struct fde fde = *fde_at(frames.fdes, i);

		if (fde.start < end)
			continue;
		g_array_index(frames.fdes, struct fde, kept++) = fde;
		end = fde.start + fde.size;
	}
	return g_array_set_size(frames.fdes, kept);
}

const struct fde *find_fde(GArray *fdes, uint64_t address)
{
	unsigned int index;

	return g_array_binary_search(fdes, &(struct fde){ .start = address }, compare_starts,
				     &index) ?
		       fde_at(fdes, index) :
		       NULL;
}
