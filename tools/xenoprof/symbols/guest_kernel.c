// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/guest_kernel.h"

#include "arch/native.h"
#include "symbols/notes.h"

#define STEP (2 << 20)

#define MAX_SCAN (96 << 20)
#define USUAL_SCAN (16 << 20)

/* The banner lies in the read-only data, as the tables do. */
#define KEPT_BEFORE_BANNER (2 * STEP)
#define MAX_AFTER_TOKENS (4 << 20)
#define MAX_NOTES (1 << 16)

static uint64_t find_start(struct guest_memory *memory, uint64_t entry)
{
	if (entry >= NATIVE_KERNEL_START && entry < NATIVE_KERNEL_END &&
	    guest_is_mapped(memory, entry))
		return entry & -(uint64_t)STEP;
	for (uint64_t address = NATIVE_KERNEL_START;
	     NATIVE_CAN_SEARCH_KERNEL && address < NATIVE_KERNEL_END; address += STEP)
		if (guest_is_mapped(memory, address))
			return address;
	return 0;
}

static void read_on(struct guest_memory *memory, uint64_t start, GByteArray *image, size_t more)
{
	size_t have = image->len;

	g_byte_array_set_size(image, have + more);
	guest_read(memory, start + have, image->data + have, more);
}

/*
 * The tables follow the code.  Reading ends just after them, short of the kernel's data.  The code
 * is not kept, since faulting in memory for it would cost more than all the rest.  Returns the
 * number of bytes that were dropped.
 */
static size_t read_up_to_tables(struct guest_memory *memory, uint64_t start, GByteArray *image)
{
	struct packed_names names;
	g_autofree char *release = NULL;
	size_t skipped = 0;

	while (skipped + image->len < MAX_SCAN &&
	       start + skipped + image->len < NATIVE_KERNEL_END) {
		struct cursor all;
		size_t searched;

		if (!release && image->len > KEPT_BEFORE_BANNER) {
			g_byte_array_remove_range(image, 0, STEP);
			skipped += STEP;
		}
		searched = image->len - MIN(image->len, GUEST_PAGE_SIZE * 4);
		read_on(memory, start + skipped, image, STEP);
		all = cursor_over(image->data, image->len);
		release = release ?: find_release(cursor_at(all, searched));
		if (!find_tokens(&names, all, searched))
			continue;
		if (find_names(&names))
			read_on(memory, start + skipped, image,
				MIN(MAX_AFTER_TOKENS, (size_t)names.count * 8 + 8));
		break;
	}
	return skipped;
}

static uint64_t slid_address(const struct symbol_list *list, const char *name, uint64_t slide)
{
	uint64_t address = symbol_list_address(list, name);

	return address >= NATIVE_KERNEL_START ? address + slide : address;
}

static void note_facts(struct guest_memory *memory, const struct known_kernel *known,
		       uint64_t slide, struct kernel_facts *facts)
{
	const struct symbol_list *list = known->file->list;
	uint64_t start = slid_address(list, "__start_notes", slide);
	g_autoptr(GBytes) notes =
		start ? guest_read_bytes(memory, start,
					 slid_address(list, "__stop_notes", slide) - start,
					 MAX_NOTES) :
			NULL;

	if (notes)
		facts->build_id = find_build_id(cursor_over_bytes(notes));
	facts->release = known_kernel_release(known, memory, known->address + slide);
	facts->text_start = slid_address(list, "_stext", slide);
	facts->text_end = slid_address(list, "_etext", slide);
	facts->found_by = g_strdup("guest memory");
}

struct guest_kernel kernel_landmarks(const struct symbol_list *list, uint64_t slide)
{
	uint64_t ips = slid_address(list, "__start_orc_unwind_ip", slide);

	return (struct guest_kernel){
		.modules = slid_address(list, "modules", slide),
		.btf_start = slid_address(list, "__start_BTF", slide),
		.btf_end = slid_address(list, "__stop_BTF", slide),
		.orc = { ips, slid_address(list, "__start_orc_unwind", slide),
			 (slid_address(list, "__stop_orc_unwind_ip", slide) - ips) /
				 sizeof(int32_t) },

		/* From Linux 6.2 to 6.14, the task is the first member of pcpu_hot. */
		.tasks = { slid_address(list, "pcpu_hot", slide) ?:
				   slid_address(list, "current_task", slide),
			   slid_address(list, "xen_vcpu_id", slide),
			   slid_address(list, "__per_cpu_offset", slide),
			   slid_address(list, "init_top_pgt", slide),
			   slid_address(list, "page_offset_base", slide),
			   slid_address(list, "vmemmap_base", slide),
			   slid_address(list, "system_state", slide) },
	};
}

static const struct known_kernel *decode_kernel(GQueue *known, struct guest_memory *memory,
						uint64_t address, GError **error)
{
	struct kernel_bytes bytes = { .address = address,
				      .pointer_size = 8,
				      .text_low = NATIVE_KERNEL_START,
				      .text_high = address + STEP };
	g_autoptr(GByteArray) image = g_byte_array_sized_new(USUAL_SCAN);
	struct kallsyms_place place;
	struct symbol_list *list;

	bytes.address += read_up_to_tables(memory, address, image);
	bytes.bytes = cursor_over(image->data, image->len);

	switch (decode_kallsyms(&bytes, &list, &place)) {
	case KALLSYMS_ABSENT:
		return fail_null(error, "its memory has no kallsyms tables");
	case KALLSYMS_UNKNOWN_LAYOUT:
		return fail_null(
			error,
			"the kallsyms tables in its memory are damaged, or of an unknown layout");
	case KALLSYMS_FOUND:
		break;
	}
	return known_kernels_add(known, symbol_file_from_list("guest memory", list), &bytes, place,
				 address);
}

struct symbol_file *find_guest_kernel(GQueue *known_kernels, struct guest_memory *memory,
				      struct guest_kernel *kernel, struct kernel_facts *facts,
				      GError **error)
{
	uint64_t address = find_start(memory, facts->syscall_entry);
	const struct known_kernel *known;

	if (!address)
		return fail_null(error, "nothing is mapped where Linux would be");
	known = known_kernels_find(known_kernels, memory, address) ?:
			decode_kernel(known_kernels, memory, address, error);
	if (!known)
		return NULL;

	note_facts(memory, known, address - known->address, facts);
	*kernel = kernel_landmarks(known->file->list, address - known->address);
	kernel->signature_at = address + known->place.tokens_at;
	memcpy(kernel->signature, known->tables + (known->place.tokens_at - known->place.start),
	       sizeof(kernel->signature));
	return symbol_file_ref(known->file);
}

bool guest_kernel_is_there(struct guest_memory *memory, const struct guest_kernel *kernel)
{
	uint8_t now[sizeof(kernel->signature)];

	return guest_read(memory, kernel->signature_at, now, sizeof(now)) &&
	       !memcmp(now, kernel->signature, sizeof(now));
}
