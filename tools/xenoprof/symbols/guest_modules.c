// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/guest_modules.h"

#include <elf.h>

#include "symbols/naming.h"
#include "symbols/notes.h"

#define MAX_STRUCT 16384
#define MAX_MODULE_SYMBOLS (1 << 17)
#define MAX_MODULE_STRINGS (8 << 20)
#define MAX_MODULE_CODE (1 << 28)
#define MAX_NAME 64
#define MAX_NOTE_SECTIONS 4
#define MAX_NOTE_SIZE 256

#define STATE_UNFORMED 3

enum field {
	LIST,
	STATE,
	NAME,
	CODE_BASE,
	CODE_SIZE,
	SYMBOLS,
	NR_SYMBOLS,
	STRINGS,
	NR_NEEDED_FIELDS,
	NOTES = NR_NEEDED_FIELDS,
	FIRST_NOTE,
	NOTE_DATA,
	NOTE_SIZE,
	ORC_IPS,
	ORC_ENTRIES,
	ORC_COUNT,
	NR_FIELDS,
};

/* Linux 6.4 replaced core_layout by an array, whose first element is the code. */
static const char *const paths[NR_FIELDS][2] = {
	[LIST] = { "module.list.next" },
	[STATE] = { "module.state" },
	[NAME] = { "module.name" },
	[CODE_BASE] = { "module.mem.base", "module.core_layout.base" },
	[CODE_SIZE] = { "module.mem.size", "module.core_layout.text_size" },
	[SYMBOLS] = { "module.core_kallsyms.symtab" },
	[NR_SYMBOLS] = { "module.core_kallsyms.num_symtab" },
	[STRINGS] = { "module.core_kallsyms.strtab" },
	[NOTES] = { "module.notes_attrs" },
	[FIRST_NOTE] = { "module_notes_attrs.attrs" },
	[NOTE_DATA] = { "bin_attribute.private" },
	[NOTE_SIZE] = { "bin_attribute.size" },
	[ORC_IPS] = { "module.arch.orc_unwind_ip" },
	[ORC_ENTRIES] = { "module.arch.orc_unwind" },
	[ORC_COUNT] = { "module.arch.num_orcs" },
};

G_STATIC_ASSERT(NR_FIELDS <= MAX_MODULE_FIELDS);

GHashTable *module_set_create(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				     (GDestroyNotify)g_ptr_array_unref);
}

static void read_layout(const struct guest_kernel *kernel, struct module_layout *layout,
			struct guest_memory *memory)
{
	g_autoptr(GBytes) bytes = guest_read_bytes(
		memory, kernel->btf_start, kernel->btf_end - kernel->btf_start, MAX_BTF_BYTES);
	g_autoptr(Btf) btf = bytes ? btf_open(cursor_over_bytes(bytes)) : NULL;
	struct btf_member_info whole;

	layout->has_been_read = true;
	if (!btf || !btf_find_member(btf, "module", &whole) || whole.size > MAX_STRUCT)
		return;
	for (enum field field = 0; field < NR_FIELDS; field++) {
		const char *const *path = paths[field];

		if (!btf_find_member(btf, path[0], &layout->fields[field]) &&
		    !(path[1] && btf_find_member(btf, path[1], &layout->fields[field])) &&
		    field < NR_NEEDED_FIELDS)
			return;
	}
	layout->module_size = whole.size;
}

static uint64_t get(const struct module_layout *layout, GBytes *structure, enum field field)
{
	const struct btf_member_info *info = &layout->fields[field];

	return cursor_uint_at(cursor_over_bytes(structure), info->offset, MIN(info->size, 8));
}

static char *get_name(const struct module_layout *layout, GBytes *module)
{
	struct cursor name = cursor_at(cursor_over_bytes(module), layout->fields[NAME].offset);

	return g_strndup((const char *)name.next, MIN(cursor_left(&name), MAX_NAME));
}

/* Finds the notes through the kernel's sysfs attributes for /sys/module/NAME/notes. */
static char *read_build_id(const struct module_layout *layout, struct guest_memory *memory,
			   GBytes *module)
{
	const struct btf_member_info *first = &layout->fields[FIRST_NOTE];
	uint64_t notes = get(layout, module, NOTES);
	char *id = NULL;

	for (uint64_t i = 0; notes && i < MAX_NOTE_SECTIONS && !id; i++) {
		g_autoptr(GBytes) file = guest_read_bytes(
			memory, notes + first->offset + i * first->size, first->size, MAX_STRUCT);
		g_autoptr(GBytes) note =
			file ? guest_read_bytes(memory, get(layout, file, NOTE_DATA),
						get(layout, file, NOTE_SIZE), MAX_NOTE_SIZE) :
			       NULL;

		if (note)
			id = find_build_id(cursor_over_bytes(note));
	}
	return id;
}

static struct symbol_list *read_symbols(const struct module_layout *layout,
					struct guest_memory *memory, GBytes *module)
{
	uint64_t base = get(layout, module, CODE_BASE), size = get(layout, module, CODE_SIZE);
	uint64_t count = MIN(get(layout, module, NR_SYMBOLS), MAX_MODULE_SYMBOLS + 1),
		 strings_size = 0;
	g_autoptr(GBytes) table =
		guest_read_bytes(memory, get(layout, module, SYMBOLS), count * sizeof(Elf64_Sym),
				 MAX_MODULE_SYMBOLS * sizeof(Elf64_Sym));
	const Elf64_Sym *symbols = table ? g_bytes_get_data(table, NULL) : NULL;
	struct symbol_list *list = symbol_list_create();
	g_autofree char *strings = NULL;
	size_t expanded = 0;

	for (uint64_t i = 0; symbols && i < count; i++)
		strings_size = MAX(strings_size, (uint64_t)symbols[i].st_name + 1024);
	if (!strings_size || strings_size > MAX_MODULE_STRINGS || memory->pages_left <= 0)
		return list;

	/* The last name may end just before a page that is not mapped. */
	strings = g_malloc0(strings_size + 1);
	guest_read(memory, get(layout, module, STRINGS), strings, strings_size);

	for (const Elf64_Sym *symbol = symbols;
	     symbol < symbols + count && expanded < MAX_MODULE_STRINGS; symbol++) {
		const char *name = strings + symbol->st_name;

		if (symbol->st_value - base >= size || !*name ||
		    ELF64_ST_TYPE(symbol->st_info) == STT_SECTION)
			continue;
		expanded += strnlen(name, SYMBOL_NAME_MAX);
		symbol_list_add(
			list,
			(struct listed_symbol){
				.address = symbol->st_value,
				.size = symbol->st_size,
				.limit = base + size,
				.name = name,
				.type = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ? 't' : 'T',
				.is_code = true,
			});
	}
	symbol_list_sort(list);
	return list;
}

static struct image *read_module(const struct module_layout *layout, struct guest_memory *memory,
				 GBytes *module, const char *name)
{
	g_autoptr(SymbolList) list = read_symbols(layout, memory, module);
	g_autoptr(Symtab) table = NULL;
	struct image *image;
	uint64_t base;

	table = symtab_from_list(list, 0, list->symbols->len, NULL, &base);
	image = image_create(IMAGE_MODULE, name, table, base);
	image->start = get(layout, module, CODE_BASE);
	image->end = image->start + get(layout, module, CODE_SIZE);
	image->file = g_strdup("guest memory");
	image->found_by = g_strdup(FOUND_LIVE);
	image->build_id = read_build_id(layout, memory, module);
	image->verified = true;
	image->orc =
		(struct orc_place){ get(layout, module, ORC_IPS), get(layout, module, ORC_ENTRIES),
				    get(layout, module, ORC_COUNT) };
	return image;
}

/* Returns the size in bytes of the symbols that were read. */
static size_t visit(const struct module_layout *layout, struct guest_memory *memory, GBytes *module,
		    GHashTable *known, GHashTable *loaded)
{
	g_autofree char *name = get_name(layout, module);
	GPtrArray *images;
	char *identity;

	if (get(layout, module, STATE) == STATE_UNFORMED ||
	    get(layout, module, CODE_SIZE) > MAX_MODULE_CODE)
		return 0;
	identity = g_strdup_printf("%s %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64, name,
				   get(layout, module, CODE_BASE), get(layout, module, CODE_SIZE),
				   get(layout, module, NR_SYMBOLS), get(layout, module, NOTES));
	images = image_list_create();
	if (!g_hash_table_contains(known, identity))
		g_ptr_array_add(images, read_module(layout, memory, module, name));
	g_hash_table_insert(loaded, identity, images);
	return images->len ? symtab_bytes(((struct image *)images->pdata[0])->table) : 0;
}

bool guest_modules_read(const struct guest_kernel *kernel, struct module_layout *layout,
			struct guest_memory *memory, GHashTable *known, GHashTable *loaded,
			GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	uint64_t head = kernel->modules, link = 0;
	size_t name_bytes = 0;

	if (!head)
		return fail(error, "its kallsyms do not locate the list of modules");
	if (!guest_read(memory, head, &link, sizeof(link)))
		return fail(error, "its list of modules cannot be read");
	if (link == head)
		return true;

	if (!layout->has_been_read)
		read_layout(kernel, layout, memory);
	if (!layout->module_size)
		return fail(error, "it has no BTF that describes its modules");

	while (link != head) {
		g_autoptr(GBytes) module = NULL;

		if (g_hash_table_size(seen) == MAX_MODULES ||
		    !g_hash_table_add(seen, GSIZE_TO_POINTER(link)))
			return fail(error, "its list of modules has no end");
		module = guest_read_bytes(memory, link - layout->fields[LIST].offset,
					  layout->module_size, MAX_STRUCT);
		if (!module)
			return fail(error, "its list of modules cannot be read");
		name_bytes += visit(layout, memory, module, known, loaded);
		if (memory->pages_left < 0 || name_bytes > MAX_DOMAIN_SYMBOL_BYTES)
			return fail(error, "its modules have too many symbols");
		link = get(layout, module, LIST);
	}
	return true;
}
