// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_kernels.h"

#include <sys/utsname.h>

#include "import/perf_features.h"
#include "symbols/notes.h"
#include "symbols/perf_code.h"
#include "util/file.h"

/* Hits are kept for blocks of this many bytes.  No two BPF programs share one. */
#define BLOCK_BITS 6
#define MAX_BLOCKS (1 << 22)
#define MAX_PIECES (1 << 18)

struct kernel {
	uint64_t anchor; /* The address of _text or _stext, or 0. */
	bool anchor_is_text;
	char *build_id;
	GPtrArray *modules;
};

struct perf_kernels {
	const struct perf_file *file;
	GHashTable *by_machine;
	size_t nr_pieces;
	GHashTable *blocks;
	GArray *sorted_blocks; /* Made after the second pass. */
};

static void destroy_kernel(void *data)
{
	struct kernel *kernel = data;

	g_ptr_array_unref(kernel->modules);
	g_free(kernel->build_id);
	g_free(kernel);
}

struct perf_kernels *perf_kernels_create(const struct perf_file *file)
{
	struct perf_kernels *kernels = g_new0(struct perf_kernels, 1);

	kernels->file = file;
	kernels->by_machine = g_hash_table_new_full(NULL, NULL, NULL, destroy_kernel);
	kernels->blocks = g_hash_table_new(NULL, NULL);
	return kernels;
}

void perf_kernels_destroy(struct perf_kernels *kernels)
{
	g_clear_pointer(&kernels->sorted_blocks, g_array_unref);
	g_hash_table_unref(kernels->blocks);
	g_hash_table_unref(kernels->by_machine);
	g_free(kernels);
}

static struct kernel *kernel_of(struct perf_kernels *kernels, uint32_t machine)
{
	struct kernel *kernel = g_hash_table_lookup(kernels->by_machine, GUINT_TO_POINTER(machine));

	if (!kernel) {
		kernel = g_new0(struct kernel, 1);
		kernel->modules = image_list_create();
		g_hash_table_insert(kernels->by_machine, GUINT_TO_POINTER(machine), kernel);
	}
	return kernel;
}

bool perf_kernels_know(const struct perf_kernels *kernels, uint32_t machine)
{
	return g_hash_table_contains(kernels->by_machine, GUINT_TO_POINTER(machine));
}

/* perf gives "[name]", or the path of the module's file. */
static char *module_name(const char *path)
{
	char *name = *path == '[' ? g_strdup(path + 1) : g_path_get_basename(path);

	name[strcspn(name, "].")] = '\0';
	return g_strdelimit(name, "-", '_');
}

void perf_kernels_add_mapping(struct perf_kernels *kernels, uint32_t machine,
			      const struct perf_mapping *mapping)
{
	const char *path = mapping->path;
	g_autoptr(Symtab) none = symtab_create();
	g_autofree char *name = module_name(path);
	struct kernel *kernel;
	struct image *module;

	if (kernels->nr_pieces++ >= MAX_PIECES)
		return;
	kernel = kernel_of(kernels, machine);

	/* The kernel's path ends with a symbol, and the offset is that symbol's address. */
	if (g_str_has_suffix(path, "]_text") || g_str_has_suffix(path, "]_stext")) {
		kernel->anchor = mapping->offset;
		kernel->anchor_is_text = g_str_has_suffix(path, "]_text");
		kernel->build_id = kernel->build_id ?: g_strdup(mapping->build_id);
	} else if (*name && mapping->start && (*path == '/' || *path == '[') &&
		   !strstr(path, "kernel.kallsyms")) {
		module = image_create(IMAGE_MODULE, name, none, mapping->start);
		module->end = mapping->end;
		module->build_id =
			g_strdup(mapping->build_id ?: perf_build_id(kernels->file, machine, path));
		g_ptr_array_add(kernel->modules, module);
	}
}

void perf_kernels_add_symbol(struct perf_kernels *kernels, uint64_t start, uint32_t size,
			     const char *name)
{
	g_autoptr(Symtab) table = symtab_create();

	if (kernels->nr_pieces++ < MAX_PIECES && *name && start + size > start &&
	    symtab_append(table, 0, size, name))
		g_ptr_array_add(kernel_of(kernels, HOST_MACHINE)->modules,
				image_create(IMAGE_MODULE, "bpf", table, start));
}

void perf_kernels_hit(struct perf_kernels *kernels, uint64_t address)
{
	if (g_hash_table_size(kernels->blocks) < MAX_BLOCKS)
		g_hash_table_add(kernels->blocks, GSIZE_TO_POINTER(address >> BLOCK_BITS));
}

static int compare_numbers(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static bool was_hit(struct perf_kernels *kernels, const struct image *image)
{
	GHashTableIter iterator;
	void *block;

	if (!kernels->sorted_blocks) {
		kernels->sorted_blocks = g_array_new(false, false, sizeof(uint64_t));
		g_hash_table_iter_init(&iterator, kernels->blocks);
		while (g_hash_table_iter_next(&iterator, &block, NULL))
			g_array_append_vals(kernels->sorted_blocks,
					    &(uint64_t){ GPOINTER_TO_SIZE(block) }, 1);
		g_array_sort(kernels->sorted_blocks, compare_numbers);
	}
	return image->end > image->start &&
	       last_time_by(kernels->sorted_blocks, (image->end - 1) >> BLOCK_BITS) >=
		       image->start >> BLOCK_BITS;
}

static int compare_starts(const void *a, const void *b)
{
	return compare_numbers(&(*(struct image *const *)a)->start,
			       &(*(struct image *const *)b)->start);
}

static void add_modules(struct perf_kernels *kernels, GPtrArray *modules, struct domain *domain)
{
	g_ptr_array_sort(modules, compare_starts);
	for (size_t i = 0; i < modules->len && domain->images->len < MAX_MODULES; i++) {
		struct image *module = modules->pdata[i];

		/* A module's size includes its data, which from Linux 6.4 lie elsewhere. */
		if (!module->table->count && i + 1 < modules->len)
			module->end =
				MIN(module->end, ((struct image *)modules->pdata[i + 1])->start);
		if (was_hit(kernels, module))
			g_ptr_array_add(domain->images, image_ref(module));
	}
}

/* Without a build-id, the same host, release and address must show it. */
static struct symbol_file *open_running_kernel(const struct perf_file *file,
					       const struct kernel *kernel, const char *build_id)
{
	g_autoptr(GBytes) notes = read_file("/sys/kernel/notes", 1 << 16, NULL);
	g_autofree char *running_id = notes ? find_build_id(cursor_over_bytes(notes)) : NULL;
	g_autoptr(SymbolFile) symbols = NULL;
	struct utsname system;

	if (build_id ? g_strcmp0(build_id, running_id) :
		       uname(&system) || g_strcmp0(file->host, system.nodename) ||
			       g_strcmp0(file->release, system.release))
		return NULL;
	symbols = symbol_file_open("/proc/kallsyms", NULL);
	if (symbols && !build_id &&
	    symbol_list_address(symbols->list, kernel->anchor_is_text ? "_text" : "_stext") !=
		    kernel->anchor)
		return NULL;
	return g_steal_pointer(&symbols);
}

static void add_host_symbols(const struct perf_file *file, const struct kernel *kernel,
			     struct domain *host)
{
	struct kernel_facts *facts = &host->facts;
	g_autoptr(SymbolFile) symbols = open_running_kernel(file, kernel, facts->build_id);
	g_autofree char *cached = perf_cache_path(facts->build_id, "kallsyms");
	const struct placement how = { symbols ? FOUND_LIVE : FOUND_IN_PERF_CACHE,
				       .is_live = facts->build_id };
	struct image *image;

	if (!symbols && cached && g_file_test(cached, G_FILE_TEST_IS_REGULAR))
		symbols = symbol_file_open(cached, NULL);
	if (!symbols || !anchor_at_stext(facts, symbols, NULL) ||
	    !(image = place_file(symbols, facts, how, NULL)))
		return;
	name_bare_modules(host->images, symbols, facts, how);
	g_ptr_array_add(host->images, image);
}

void perf_kernels_describe(struct perf_kernels *kernels, uint32_t machine, struct domain *domain)
{
	const struct kernel *kernel = kernel_of(kernels, machine);
	struct kernel_facts *facts = &domain->facts;

	facts->build_id =
		g_strdup(kernel->build_id ?: perf_build_id(kernels->file, machine, KERNEL_PATH));
	facts->release = machine == HOST_MACHINE ? g_strdup(kernels->file->release) : NULL;
	add_modules(kernels, kernel->modules, domain);
	if (!kernel->anchor)
		return;
	facts->text_start = kernel->anchor;
	facts->found_by = g_strdup(kernel->anchor_is_text ? PERF_TEXT_ANCHOR : PERF_STEXT_ANCHOR);
	if (machine == HOST_MACHINE && g_hash_table_size(kernels->blocks))
		add_host_symbols(kernels->file, kernel, domain);
}
