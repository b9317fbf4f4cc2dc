// SPDX-License-Identifier: GPL-2.0-or-later
#include "fake_guest.h"

#include <elf.h>
#include <linux/btf.h>

#include "util/encode.h"

#define FIRST_MAPPED_FRAME 512
#define PRESENT 0x1
#define LARGE 0x80

static bool read_frames(void *context, const uint64_t *frames, size_t count, uint8_t *to)
{
	struct fake_guest *guest = context;
	bool is_whole = true;

	guest->frames_read += count;
	for (size_t i = 0; i < count; i++, to += GUEST_PAGE_SIZE) {
		is_whole &= frames[i] < FAKE_FRAMES;
		if (frames[i] < FAKE_FRAMES)
			memcpy(to, fake_table(guest, frames[i]), GUEST_PAGE_SIZE);
		else
			memset(to, 0, GUEST_PAGE_SIZE);
	}
	return is_whole;
}

uint64_t *fake_table(struct fake_guest *guest, uint64_t frame)
{
	return (uint64_t *)(guest->ram + frame * GUEST_PAGE_SIZE);
}

void *fake_at(struct fake_guest *guest, uint64_t address)
{
	return (uint8_t *)fake_table(guest, FIRST_MAPPED_FRAME) + (address - FAKE_TEXT);
}

struct guest_memory *fake_guest_memory(struct fake_guest *guest, int64_t max_pages)
{
	guest->frames_read = 0;
	guest->memory = (struct guest_memory){ .read_frames = read_frames,
					       .context = guest,
					       .root = FAKE_ROOT,
					       .levels = 4,
					       .pages_left = max_pages };
	return &guest->memory;
}

static void align(GByteArray *out)
{
	put_uint(out, 0, -out->len % 8);
}

static void place(struct fake_guest *guest, uint64_t address, const GByteArray *bytes)
{
	memcpy(fake_at(guest, address), bytes->data, bytes->len);
}

/* Each character is its own token. */
static void write_kallsyms(struct fake_guest *guest, uint64_t btf_end)
{
	const struct {
		uint64_t address;
		const char *name;
	} symbols[] = {
		{ FAKE_TEXT, "T_stext" },
		{ FAKE_TEXT + 0x100, "Talpha" },
		{ FAKE_TEXT + 0x1f0, "Tstart_kernel" },
		{ FAKE_TEXT + 0x200, "T_etext" },
		{ FAKE_BTF, "R__start_BTF" },
		{ btf_end, "R__stop_BTF" },
		{ FAKE_MODULE_LIST, "dmodules" },
	};
	g_autoptr(GByteArray) out = g_byte_array_new();

	put_uint(out, G_N_ELEMENTS(symbols), 8);
	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
		put_uint(out, strlen(symbols[i].name), 1);
		g_byte_array_append(out, (const uint8_t *)symbols[i].name, strlen(symbols[i].name));
	}
	align(out);
	put_uint(out, 0, 8);
	for (int token = 0; token < 256; token++)
		put_uint(out, token ?: '_', 2);
	for (int token = 0; token < 256; token++)
		put_uint(out, 2 * token, 2);
	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
		put_uint(out, symbols[i].address - FAKE_TEXT, 4);
	align(out);
	put_uint(out, FAKE_TEXT, 8);
	place(guest, FAKE_TABLES, out);
}

struct btf_builder {
	GByteArray *types, *strings;
};

static void put_entry(struct btf_builder *btf, const char *name, uint32_t second, uint32_t third)
{
	put_uint(btf->types, btf->strings->len, 4);
	put_string(btf->strings, name);
	put_uint(btf->types, second, 4);
	put_uint(btf->types, third, 4);
}

#define BITS(member) (8 * offsetof(struct fake_module, member))

static uint64_t write_btf(struct fake_guest *guest)
{
	enum { INT = 1, POINTER, LIST, LAYOUT, KALLSYMS };
	g_autoptr(GByteArray) types = g_byte_array_new(), strings = g_byte_array_new();
	struct btf_builder btf = { types, strings };

	put_entry(&btf, "int", BTF_KIND_INT << 24, 4);
	put_uint(types, 32, 4);
	put_entry(&btf, "", BTF_KIND_PTR << 24, 0);
	put_entry(&btf, "list_head", BTF_KIND_STRUCT << 24 | 1, 8);
	put_entry(&btf, "next", POINTER, 0);
	put_entry(&btf, "module_layout", BTF_KIND_STRUCT << 24 | 2, 16);
	put_entry(&btf, "base", POINTER, 0);
	put_entry(&btf, "text_size", INT, 64);
	put_entry(&btf, "mod_kallsyms", BTF_KIND_STRUCT << 24 | 3, 24);
	put_entry(&btf, "symtab", POINTER, 0);
	put_entry(&btf, "num_symtab", INT, 64);
	put_entry(&btf, "strtab", POINTER, 128);
	put_entry(&btf, "module", BTF_KIND_STRUCT << 24 | 5, sizeof(struct fake_module));
	put_entry(&btf, "state", INT, BITS(state));
	put_entry(&btf, "list", LIST, BITS(next));
	put_entry(&btf, "name", INT, BITS(name));
	put_entry(&btf, "core_layout", LAYOUT, BITS(base));
	put_entry(&btf, "core_kallsyms", KALLSYMS, BITS(symtab));

	*(struct btf_header *)fake_at(guest, FAKE_BTF) = (struct btf_header){
		.magic = BTF_MAGIC,
		.version = 1,
		.hdr_len = sizeof(struct btf_header),
		.type_len = types->len,
		.str_off = types->len,
		.str_len = strings->len,
	};
	g_byte_array_append(types, strings->data, strings->len);
	place(guest, FAKE_BTF + sizeof(struct btf_header), types);
	return FAKE_BTF + sizeof(struct btf_header) + types->len;
}

struct fake_guest *fake_guest_create(void)
{
	struct fake_guest *guest = g_new0(struct fake_guest, 1);

	guest->ram = g_malloc0((size_t)FAKE_FRAMES * GUEST_PAGE_SIZE);
	fake_table(guest, FAKE_ROOT)[511] = 4 << 12 | PRESENT;
	fake_table(guest, 4)[510] = 5 << 12 | PRESENT;
	for (uint64_t frame = FIRST_MAPPED_FRAME; frame < FAKE_FRAMES; frame += 512)
		fake_table(guest, 5)[(FAKE_TEXT >> 21 & 511) + frame / 512 - 1] =
			frame << 12 | LARGE | PRESENT;

	write_kallsyms(guest, write_btf(guest));
	g_strlcpy(fake_at(guest, FAKE_BANNER), "Linux version 6.1.0 (a test)", 64);
	*(uint64_t *)fake_at(guest, FAKE_MODULE_LIST) = FAKE_MODULE_LIST;
	return guest;
}

void fake_guest_destroy(struct fake_guest *guest)
{
	g_free(guest->ram);
	g_free(guest);
}

struct fake_module *fake_load_module(struct fake_guest *guest, unsigned int n)
{
	uint64_t address = FAKE_FREE + 256 * (uint64_t)n, *head = fake_at(guest, FAKE_MODULE_LIST);
	struct fake_module *module = fake_at(guest, address);

	*module = (struct fake_module){ .next = *head,
					.base = 0xffffffffc0000000 + 0x1000 * (uint64_t)n,
					.text_size = 0x1000,
					.symtab = address + 128,
					.num_symtab = 1,
					.strtab = address + 192 };
	g_snprintf(module->name, sizeof(module->name), "m%u", n);
	*(Elf64_Sym *)fake_at(guest, module->symtab) =
		(Elf64_Sym){ .st_value = module->base, .st_size = 16 };
	g_strlcpy(fake_at(guest, module->strtab), "poll", 64);
	*head = address + offsetof(struct fake_module, next);
	return module;
}
