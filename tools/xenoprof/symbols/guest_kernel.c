// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/guest_kernel.h"

#include "symbols/kallsyms.h"
#include "symbols/notes.h"

/* Where x86-64 Linux puts its image, with or without KASLR. */
#define WINDOW_START 0xffffffff81000000
#define WINDOW_END 0xffffffffc0000000
#define STEP (2 << 20)

#define MAX_SCAN (96 << 20)
#define MAX_AFTER_TOKENS (4 << 20)
#define MAX_NOTES (1 << 16)

static uint64_t find_start(struct guest_memory *memory, uint64_t entry)
{
	if (entry >= WINDOW_START && entry < WINDOW_END && guest_is_mapped(memory, entry))
		return entry & -(uint64_t)STEP;
	for (uint64_t address = WINDOW_START; address < WINDOW_END; address += STEP)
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

/* The tables follow the code.  Reading ends just after them, short of the kernel's data. */
static void read_up_to_tables(struct guest_memory *memory, uint64_t start, GByteArray *image)
{
	struct packed_names names;

	for (size_t searched = 0; image->len < MAX_SCAN && start + image->len < WINDOW_END;
	     searched = image->len - GUEST_PAGE_SIZE * 4) {
		read_on(memory, start, image, STEP);
		if (!find_tokens(&names, cursor_over(image->data, image->len), searched))
			continue;
		if (find_names(&names))
			read_on(memory, start, image,
				MIN(MAX_AFTER_TOKENS, (size_t)names.count * 8 + 8));
		return;
	}
}

static void note_facts(struct guest_memory *memory, const struct symbol_list *list,
		       struct kernel_facts *facts)
{
	uint64_t start = symbol_list_address(list, "__start_notes");
	g_autoptr(GBytes) notes =
		start ? guest_read_bytes(memory, start,
					 symbol_list_address(list, "__stop_notes") - start,
					 MAX_NOTES) :
			NULL;

	if (notes)
		facts->build_id = find_build_id(cursor_over_bytes(notes));
	facts->text_start = symbol_list_address(list, "_stext");
	facts->text_end = symbol_list_address(list, "_etext");
	facts->found_by = g_strdup("guest memory");
}

struct guest_kernel kernel_landmarks(const struct symbol_list *list)
{
	uint64_t ips = symbol_list_address(list, "__start_orc_unwind_ip");

	return (struct guest_kernel){
		.modules = symbol_list_address(list, "modules"),
		.btf_start = symbol_list_address(list, "__start_BTF"),
		.btf_end = symbol_list_address(list, "__stop_BTF"),
		.orc = { ips, symbol_list_address(list, "__start_orc_unwind"),
			 (symbol_list_address(list, "__stop_orc_unwind_ip") - ips) /
				 sizeof(int32_t) },
	};
}

struct symbol_file *find_guest_kernel(struct guest_memory *memory, struct guest_kernel *kernel,
				      struct kernel_facts *facts, GError **error)
{
	struct kernel_bytes bytes = { .address = find_start(memory, facts->syscall_entry),
				      .pointer_size = 8 };
	g_autoptr(GByteArray) image = g_byte_array_new();
	struct symbol_list *list;
	uint64_t tokens_at;

	if (!bytes.address)
		return fail_null(error, "nothing is mapped where Linux would be");
	read_up_to_tables(memory, bytes.address, image);
	bytes.bytes = cursor_over(image->data, image->len);
	bytes.text_low = WINDOW_START;
	bytes.text_high = bytes.address + STEP;

	switch (decode_kallsyms(&bytes, &list, &tokens_at)) {
	case KALLSYMS_ABSENT:
		return fail_null(error, "its memory has no kallsyms tables");
	case KALLSYMS_UNKNOWN_LAYOUT:
		return fail_null(
			error,
			"the kallsyms tables in its memory are damaged, or of an unknown layout");
	case KALLSYMS_FOUND:
		break;
	}

	note_facts(memory, list, facts);
	facts->release = find_release(bytes.bytes);
	*kernel = kernel_landmarks(list);
	kernel->signature_at = bytes.address + tokens_at;
	memcpy(kernel->signature, image->data + tokens_at, sizeof(kernel->signature));
	return symbol_file_from_list("guest memory", list);
}

bool guest_kernel_is_there(struct guest_memory *memory, const struct guest_kernel *kernel)
{
	uint8_t now[sizeof(kernel->signature)];

	return guest_read(memory, kernel->signature_at, now, sizeof(now)) &&
	       !memcmp(now, kernel->signature, sizeof(now));
}
