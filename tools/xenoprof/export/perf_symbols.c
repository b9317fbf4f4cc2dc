// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/perf_symbols.h"

#include <errno.h>
#include <libelf.h>
#include <sys/stat.h>

#include "export/output.h"
#include "util/text.h"
#include "util/leftovers.h"

#define MAX_FILE_NAME 200

enum { SECTION_TEXT = 1, SECTION_NOTE, SECTION_SYMBOLS, SECTION_STRINGS };

struct perf_symbols {
	char *directory;
	struct names *names;
	GHashTable *files; /* By build-id. */
	GHashTable *by_table; /* Borrowed files, so that a shared kernel is listed once. */
	GHashTable *name_uses;
	GPtrArray *added; /* Paths, each after its directory. */
};

struct content {
	GArray *symbols;
	GString *strings;
	uint64_t span;
	struct {
		Elf64_Nhdr header;
		char owner[sizeof(ELF_NOTE_GNU)];
		uint8_t id[PERF_BUILD_ID_SIZE];
	} note;
};

static void destroy_file(void *file)
{
	g_free(((struct perf_file *)file)->path);
	g_free(file);
}

struct perf_symbols *perf_symbols_create(const char *directory, struct names *names)
{
	struct perf_symbols *symbols = g_new(struct perf_symbols, 1);

	/* perf takes any path that begins with /tmp/perf- for a map of JIT symbols. */
	symbols->directory =
		g_strconcat(g_str_has_prefix(directory, "/tmp/perf-") ? "/." : "", directory, NULL);
	symbols->names = names;
	symbols->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_file);
	symbols->by_table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	symbols->name_uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	symbols->added = g_ptr_array_new_with_free_func(g_free);
	return symbols;
}

void perf_symbols_destroy(struct perf_symbols *symbols, bool kept)
{
	for (size_t i = symbols->added->len; i--;) {
		if (!kept)
			remove(symbols->added->pdata[i]);
		leftover_forget(symbols->added->pdata[i]);
	}
	g_ptr_array_unref(symbols->added);
	g_hash_table_unref(symbols->name_uses);
	g_hash_table_unref(symbols->by_table);
	g_hash_table_unref(symbols->files);
	g_free(symbols->directory);
	g_free(symbols);
}

static uint32_t add_string(GString *strings, const char *text)
{
	size_t offset = strings->len;

	g_string_append_len(strings, text, strlen(text) + 1);
	return offset;
}

static void list_symbols(struct content *content, struct names *names, const struct image *image)
{
	uint64_t base = image->base - perf_file_origin(image);

	g_array_set_size(content->symbols, 1);
	add_string(content->strings, "");
	for (size_t i = 0; i < image->table->count; i++) {
		const struct symbol *symbol = symtab_at(image->table, i);
		g_autofree char *name = escape_for_terminal(function_name(
			names, (struct location){ .image = image, .symbol = symbol }));
		const Elf64_Sym entry = {
			.st_name = add_string(content->strings, name),
			.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = SECTION_TEXT,
			.st_value = base + symbol->offset,
			.st_size = symbol->size,
		};

		g_array_append_val(content->symbols, entry);
	}
	content->span = base + symtab_span(image->table);
}

static void make_build_id(struct content *content, const char *name)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
	size_t size = sizeof(content->note.id);

	g_checksum_update(sum, (const uint8_t *)name, -1);
	g_checksum_update(sum, (const uint8_t *)content->symbols->data,
			  content->symbols->len * sizeof(Elf64_Sym));
	g_checksum_update(sum, (const uint8_t *)content->strings->str, content->strings->len);
	g_checksum_get_digest(sum, content->note.id, &size);
	content->note.header = (Elf64_Nhdr){ sizeof(content->note.owner), size, NT_GNU_BUILD_ID };
	strcpy(content->note.owner, ELF_NOTE_GNU);
}

static bool add_section(Elf *elf, Elf64_Shdr header, Elf_Type type, void *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	if (!data)
		return false;
	*elf64_getshdr(section) = header;
	data->d_type = type;
	data->d_buf = bytes;
	data->d_size = size;
	data->d_align = type == ELF_T_SYM ? sizeof(Elf64_Addr) : sizeof(Elf64_Word);
	return true;
}

static bool add_sections(Elf *elf, struct content *content)
{
	GString *strings = content->strings;
	const Elf64_Shdr text = { .sh_name = add_string(strings, ".text"),
				  .sh_type = SHT_NOBITS,
				  .sh_flags = SHF_ALLOC | SHF_EXECINSTR };
	const Elf64_Shdr note = { .sh_name = add_string(strings, ".note.gnu.build-id"),
				  .sh_type = SHT_NOTE };
	const Elf64_Shdr table = { .sh_name = add_string(strings, ".symtab"),
				   .sh_type = SHT_SYMTAB,
				   .sh_link = SECTION_STRINGS,
				   .sh_info = 1 };
	const Elf64_Shdr names = { .sh_name = add_string(strings, ".strtab"),
				   .sh_type = SHT_STRTAB };

	return add_section(elf, text, ELF_T_BYTE, NULL, content->span & INT64_MAX) &&
	       add_section(elf, note, ELF_T_NHDR, &content->note, sizeof(content->note)) &&
	       add_section(elf, table, ELF_T_SYM, content->symbols->data,
			   content->symbols->len * sizeof(Elf64_Sym)) &&
	       add_section(elf, names, ELF_T_BYTE, strings->str, strings->len);
}

static bool write_elf(Elf *elf, struct content *content)
{
	Elf64_Ehdr *header = elf64_newehdr(elf);
	Elf64_Phdr *segment = elf64_newphdr(elf, 1);

	if (!header || !segment || !add_sections(elf, content))
		return false;
	header->e_ident[EI_DATA] = ELFDATA2LSB;
	header->e_type = ET_DYN;
	header->e_machine = EM_X86_64;
	header->e_version = EV_CURRENT;
	header->e_shstrndx = SECTION_STRINGS;

	/* perf turns addresses into file offsets by this segment, which maps each to itself. */
	*segment =
		(Elf64_Phdr){ .p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_memsz = content->span };
	return elf_update(elf, ELF_C_WRITE) >= 0;
}

static void note_added(struct perf_symbols *symbols, const char *path)
{
	char *copy = g_strdup(path);

	g_ptr_array_add(symbols->added, copy);
	leftover_add(copy);
}

static bool make_directory(struct perf_symbols *symbols, const char *path, GError **error)
{
	if (mkdir(path, 0700))
		return errno == EEXIST || fail_file(error, "make", path);
	note_added(symbols, path);
	return true;
}

static bool write_file(struct perf_symbols *symbols, const char *path, struct content *content,
		       GError **error)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autoptr(Output) output = NULL;
	bool is_written;
	Elf *elf;

	if (!make_directory(symbols, symbols->directory, error) ||
	    !make_directory(symbols, directory, error) || !(output = output_create(path, error)))
		return false;
	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		note_added(symbols, path);

	elf_version(EV_CURRENT);
	elf = elf_begin(fileno(output->stream), ELF_C_WRITE, NULL);
	is_written = write_elf(elf, content) || fail_file(error, "write", path);
	elf_end(elf);
	return is_written && output_publish(output, error);
}

/* perf shows this as the image's name.  A guest chose the name, so it must not be a path. */
static char *file_name(const struct image *image)
{
	char *name = g_strndup(*image->name ? image->name : "_", MAX_FILE_NAME);

	g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-._[]", '_');
	if (*name == '.')
		*name = '_';
	return name;
}

/* perf merges functions at the same offset in files of the same name, so names must be unique. */
static char *unique_name(struct perf_symbols *symbols, const char *name)
{
	unsigned int uses = GPOINTER_TO_UINT(g_hash_table_lookup(symbols->name_uses, name)) + 1;

	g_hash_table_insert(symbols->name_uses, g_strdup(name), GUINT_TO_POINTER(uses));
	return uses == 1 ? g_strdup(name) : g_strdup_printf("%s~%u", name, uses);
}

static struct perf_file *find_by_content(struct perf_symbols *symbols, const struct image *image,
					 const char *name, GError **error)
{
	g_autoptr(GArray) entries = g_array_new(false, true, sizeof(Elf64_Sym));
	g_autoptr(GString) strings = g_string_new(NULL);
	struct content content = { .symbols = entries, .strings = strings };
	g_autofree char *id = NULL, *unique = NULL;
	struct perf_file *file;

	list_symbols(&content, symbols->names, image);
	make_build_id(&content, name);
	id = format_hex_bytes(content.note.id, sizeof(content.note.id));
	file = g_hash_table_lookup(symbols->files, id);
	if (file)
		return file;

	unique = unique_name(symbols, name);
	file = g_new(struct perf_file, 1);
	file->path = g_build_filename(symbols->directory, id, unique, NULL);
	memcpy(file->build_id, content.note.id, sizeof(file->build_id));
	g_hash_table_insert(symbols->files, g_steal_pointer(&id), file);
	return write_file(symbols, file->path, &content, error) ? file : NULL;
}

const struct perf_file *perf_file_of(struct perf_symbols *symbols, const struct image *image,
				     GError **error)
{
	g_autofree char *name = file_name(image);
	g_autofree char *key = g_strdup_printf("%p %" PRIx64 " %s", (void *)image->table,
					       image->base - perf_file_origin(image), name);
	struct perf_file *file = g_hash_table_lookup(symbols->by_table, key);

	if (!file && (file = find_by_content(symbols, image, name, error)))
		g_hash_table_insert(symbols->by_table, g_steal_pointer(&key), file);
	return file;
}
