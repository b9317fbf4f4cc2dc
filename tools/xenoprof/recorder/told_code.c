// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/told_code.h"

#include "util/compare.h"

#define PAGE_BYTES 4096

/*
 * A guest chooses its addresses.  Past this many, a new one is named only by what is known at the
 * hit.
 */
#define MAX_ADDRESSES (1 << 20)

struct told_image {
	struct image *image;
	struct image stored; /* A shallow copy of image, with the session's id and times. */
	struct symtab *table; /* The table that was sent. */
	GHashTable *addresses; /* Only for a program in a sparse session. */
};

struct told_code {
	struct outlet outlet;
	GHashTable *images; /* Of struct sent_image, by image. */
	/* Those that were hit; only their pages, unless the session is sparse. */
	GHashTable *addresses;
	size_t nr_addresses;
	uint64_t versions[2], symbols_version;
	GByteArray *facts;
	char *note;
};

static void destroy_image(void *data)
{
	struct told_image *told = data;

	g_clear_pointer(&told->addresses, g_hash_table_unref);
	symtab_unref(told->table);
	image_unref(told->image);
	g_free(told);
}

struct told_code *told_code_create(struct outlet outlet)
{
	struct told_code *told = g_new0(struct told_code, 1);

	told->outlet = outlet;
	told->images = g_hash_table_new_full(NULL, NULL, NULL, destroy_image);
	told->addresses = g_hash_table_new(NULL, NULL);
	told->facts = g_byte_array_new();
	return told;
}

void told_code_destroy(struct told_code *told)
{
	g_free(told->note);
	g_byte_array_unref(told->facts);
	g_hash_table_unref(told->addresses);
	g_hash_table_unref(told->images);
	g_free(told);
}

static struct told_image *tell_image(struct told_code *told, struct image *image)
{
	struct told_image *known = g_hash_table_lookup(told->images, image);

	if (known)
		return known;
	known = g_new(struct told_image, 1);
	*known = (struct told_image){ image_ref(image), *image, symtab_ref(image->table), NULL };
	known->stored.from_ns = session_time(&told->outlet, image->from_ns);
	known->stored.until_ns = session_time(&told->outlet, image->until_ns);
	put_image(told->outlet.stream, told->outlet.key, &known->stored);
	g_hash_table_insert(told->images, image, known);
	return known;
}

static void tell_symbol(struct told_code *told, const struct image *image, uint64_t address)
{
	if (told->outlet.is_sparse)
		put_symbol_at(told->outlet.stream, image->table, address - image->base);
}

/*
 * Sends an image even if it has gone: where two may have been at one address, a reader needs both.
 */
static void tell_if_hit(struct told_code *told, struct image *image, uint64_t address)
{
	uint64_t last = address + (told->outlet.is_sparse ? 0 : PAGE_BYTES - 1);

	if (last < image->start || address >= image->end ||
	    image->until_ns <= told->outlet.epoch_ns)
		return;
	tell_image(told, image);
	tell_symbol(told, image, address);
}

static bool has_room(struct told_code *told)
{
	return told->nr_addresses < MAX_ADDRESSES && ++told->nr_addresses;
}

void told_code_hit(struct told_code *told, const struct knowledge *known, uint64_t address)
{
	const struct kernel *kernels[] = { known->kernel, known->agents_kernel };

	if (!told->outlet.is_sparse) {
		if (is_kernel_text(known->kernel, address))
			return;
		address -= address % PAGE_BYTES;
	}
	if (g_hash_table_contains(told->addresses, GSIZE_TO_POINTER(address)))
		return;
	if (has_room(told))
		g_hash_table_add(told->addresses, GSIZE_TO_POINTER(address));
	for (size_t k = 0; k < G_N_ELEMENTS(kernels); k++)
		for (size_t i = 0; kernels[k] && i < kernels[k]->images->len; i++)
			tell_if_hit(told, kernels[k]->images->pdata[i], address);
}

static int compare_addresses(const void *left, const void *right)
{
	return compare_numbers(*(const uint64_t *)left, *(const uint64_t *)right);
}

static GArray *sorted_addresses(const struct told_code *told)
{
	GArray *sorted = g_array_new(false, false, sizeof(uint64_t));
	GHashTableIter iterator;

	g_hash_table_iter_init(&iterator, told->addresses);
	for (void *address; g_hash_table_iter_next(&iterator, &address, NULL);)
		g_array_append_vals(sorted, &(uint64_t){ GPOINTER_TO_SIZE(address) }, 1);
	g_array_sort(sorted, compare_addresses);
	return sorted;
}

static void tell_earlier_hits(struct told_code *told, struct image *image, const GArray *sorted)
{
	uint64_t start = image->start - image->start % PAGE_BYTES;
	size_t low = 0, high = sorted->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (g_array_index(sorted, uint64_t, middle) < start)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < sorted->len && g_array_index(sorted, uint64_t, low) < image->end; low++)
		tell_if_hit(told, image, g_array_index(sorted, uint64_t, low));
}

static void follow_images(struct told_code *told, const struct kernel *kernel)
{
	g_autoptr(GArray) sorted = sorted_addresses(told);

	for (size_t i = 0; i < kernel->images->len; i++) {
		struct image *image = kernel->images->pdata[i];
		struct told_image *known = g_hash_table_lookup(told->images, image);
		uint64_t until_ns = session_time(&told->outlet, image->until_ns);

		if (known && known->stored.until_ns != until_ns)
			put_image_gone(told->outlet.stream, known->stored.id,
				       known->stored.until_ns = until_ns);
		if (known)
			continue;
		if (image->kind == IMAGE_MAIN && until_ns)
			tell_image(told, image);
		tell_earlier_hits(told, image, sorted);
	}
}

static void follow_facts(struct told_code *told, const struct knowledge *known)
{
	const struct kernel *agents = known->agents_kernel;
	const struct kernel *kernel = agents && agents->has_facts ? agents : known->kernel;
	const char *note = agents && agents->main ? NULL : known->kernel->note;
	g_autoptr(GByteArray) facts = g_byte_array_new();

	encode_facts(facts, &kernel->facts);
	if (kernel->has_facts && (facts->len != told->facts->len ||
				  memcmp(facts->data, told->facts->data, facts->len))) {
		put_facts(told->outlet.stream, told->outlet.key, &kernel->facts);
		g_byte_array_append(g_byte_array_set_size(told->facts, 0), facts->data, facts->len);
	}
	if (g_strcmp0(note, told->note)) {
		put_no_symbols(told->outlet.stream, told->outlet.key, note);
		g_free(told->note);
		told->note = g_strdup(note);
	}
}

static void follow_program(G_GNUC_UNUSED void *key, void *value, void *context)
{
	struct told_image *known = value;
	const struct image *program = known->image;
	struct told_code *told = context;
	GHashTableIter iterator;

	if (known->table == program->table)
		return;
	symtab_unref(known->table);
	known->stored.table = known->table = symtab_ref(program->table);
	known->stored.base = program->base;
	known->stored.has_all_symbols = program->has_all_symbols;
	put_program_symbols(told->outlet.stream, &known->stored);
	if (!known->addresses)
		return;
	g_hash_table_iter_init(&iterator, known->addresses);
	for (void *address; g_hash_table_iter_next(&iterator, &address, NULL);)
		tell_symbol(told, program, GPOINTER_TO_SIZE(address));
}

void told_code_follow(struct told_code *told, const struct knowledge *known)
{
	const struct kernel *kernels[] = { known->kernel, known->agents_kernel };

	for (size_t k = 0; k < G_N_ELEMENTS(kernels); k++) {
		if (!kernels[k] || kernels[k]->version == told->versions[k])
			continue;
		told->versions[k] = kernels[k]->version;

		/* The facts from an agent stay in force after the agent has gone. */
		if (k || !told->versions[1] || known->agents_kernel)
			follow_facts(told, known);
		follow_images(told, kernels[k]);
	}
	if (known->symbols_version != told->symbols_version) {
		told->symbols_version = known->symbols_version;
		g_hash_table_foreach(told->images, follow_program, told);
	}
}

struct image *told_code_hit_program(struct told_code *told, struct image *program, uint64_t address)
{
	struct told_image *known = tell_image(told, program);

	if (!told->outlet.is_sparse)
		return &known->stored;
	known->addresses = known->addresses ?: g_hash_table_new(NULL, NULL);
	if (!g_hash_table_contains(known->addresses, GSIZE_TO_POINTER(address))) {
		if (has_room(told))
			g_hash_table_add(known->addresses, GSIZE_TO_POINTER(address));
		tell_symbol(told, program, address);
	}
	return &known->stored;
}
