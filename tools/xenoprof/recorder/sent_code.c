// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/sent_code.h"

#include "util/compare.h"

#define PAGE_BYTES 4096

/*
 * A guest chooses its addresses.  Past this many, a new one is named only by what is known at the
 * hit.
 */
#define MAX_ADDRESSES (1 << 20)

struct sent_image {
	struct image *image;
	struct image stored; /* A shallow copy of image, with the session's id and times. */
	struct symtab *table; /* The table that was sent. */
	GHashTable *addresses; /* Only for a program in a sparse session. */
};

struct sent_code {
	struct session_output output;
	GHashTable *images; /* Of struct sent_image, by image. */
	struct sent_image *recent; /* The last one that was hit, as the next mostly is. */
	/* Those that were hit; only their pages, unless the session is sparse. */
	GHashTable *addresses;
	size_t nr_addresses;
	uint64_t versions[2], symbols_version;
	GByteArray *facts;
	char *note;
};

static void destroy_image(void *data)
{
	struct sent_image *sent = data;

	g_clear_pointer(&sent->addresses, g_hash_table_unref);
	symtab_unref(sent->table);
	image_unref(sent->image);
	g_free(sent);
}

struct sent_code *sent_code_create(struct session_output output)
{
	struct sent_code *sent = g_new0(struct sent_code, 1);

	sent->output = output;
	sent->images = g_hash_table_new_full(NULL, NULL, NULL, destroy_image);
	sent->addresses = g_hash_table_new(NULL, NULL);
	sent->facts = g_byte_array_new();
	return sent;
}

void sent_code_destroy(struct sent_code *sent)
{
	g_free(sent->note);
	g_byte_array_unref(sent->facts);
	g_hash_table_unref(sent->addresses);
	g_hash_table_unref(sent->images);
	g_free(sent);
}

static struct sent_image *send_image(struct sent_code *sent, struct image *image)
{
	struct sent_image *known = g_hash_table_lookup(sent->images, image);

	if (known)
		return known;
	known = g_new(struct sent_image, 1);
	*known = (struct sent_image){ image_ref(image), *image, symtab_ref(image->table), NULL };
	known->stored.from_ns = session_time(&sent->output, image->from_ns);
	known->stored.until_ns = session_time(&sent->output, image->until_ns);
	put_image(sent->output.stream, sent->output.key, &known->stored);
	g_hash_table_insert(sent->images, image, known);
	return known;
}

static void send_symbol(struct sent_code *sent, const struct image *image, uint64_t address)
{
	if (sent->output.is_sparse)
		put_symbol_at(sent->output.stream, image->table, address - image->base);
}

/*
 * Sends an image even if it has gone: where two may have been at one address, a reader needs both.
 */
static void send_if_hit(struct sent_code *sent, struct image *image, uint64_t address)
{
	uint64_t last = address + (sent->output.is_sparse ? 0 : PAGE_BYTES - 1);

	if (last < image->start || address >= image->end ||
	    image->until_ns <= sent->output.epoch_ns)
		return;
	send_image(sent, image);
	send_symbol(sent, image, address);
}

static bool has_room(struct sent_code *sent)
{
	return sent->nr_addresses < MAX_ADDRESSES && ++sent->nr_addresses;
}

void sent_code_hit(struct sent_code *sent, const struct code_info *known, uint64_t address)
{
	const struct kernel *kernels[] = { known->kernel, known->agents_kernel };

	if (!sent->output.is_sparse) {
		if (is_kernel_text(known->kernel, address))
			return;
		address -= address % PAGE_BYTES;
	}
	if (g_hash_table_contains(sent->addresses, GSIZE_TO_POINTER(address)))
		return;
	if (has_room(sent))
		g_hash_table_add(sent->addresses, GSIZE_TO_POINTER(address));
	for (size_t k = 0; k < G_N_ELEMENTS(kernels); k++)
		for (size_t i = 0; kernels[k] && i < kernels[k]->images->len; i++)
			send_if_hit(sent, kernels[k]->images->pdata[i], address);
}

static int compare_addresses(const void *left, const void *right)
{
	return compare_numbers(*(const uint64_t *)left, *(const uint64_t *)right);
}

static GArray *sorted_addresses(const struct sent_code *sent)
{
	GArray *sorted = g_array_new(false, false, sizeof(uint64_t));
	GHashTableIter iterator;

	g_hash_table_iter_init(&iterator, sent->addresses);
	for (void *address; g_hash_table_iter_next(&iterator, &address, NULL);)
		g_array_append_vals(sorted, &(uint64_t){ GPOINTER_TO_SIZE(address) }, 1);
	g_array_sort(sorted, compare_addresses);
	return sorted;
}

static void send_earlier_hits(struct sent_code *sent, struct image *image, const GArray *sorted)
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
		send_if_hit(sent, image, g_array_index(sorted, uint64_t, low));
}

static void follow_images(struct sent_code *sent, const struct kernel *kernel)
{
	g_autoptr(GArray) sorted = sorted_addresses(sent);

	for (size_t i = 0; i < kernel->images->len; i++) {
		struct image *image = kernel->images->pdata[i];
		struct sent_image *known = g_hash_table_lookup(sent->images, image);
		uint64_t until_ns = session_time(&sent->output, image->until_ns);

		if (known && known->stored.until_ns != until_ns)
			put_image_gone(sent->output.stream, known->stored.id,
				       known->stored.until_ns = until_ns);
		if (known)
			continue;
		if (image->kind == IMAGE_MAIN && until_ns)
			send_image(sent, image);
		send_earlier_hits(sent, image, sorted);
	}
}

static void follow_facts(struct sent_code *sent, const struct code_info *known)
{
	const struct kernel *agents = known->agents_kernel;
	const struct kernel *kernel = agents && agents->has_facts ? agents : known->kernel;
	const char *note = agents && agents->main ? NULL : known->kernel->note;
	g_autoptr(GByteArray) facts = g_byte_array_new();

	encode_facts(facts, &kernel->facts);
	if (kernel->has_facts && (facts->len != sent->facts->len ||
				  memcmp(facts->data, sent->facts->data, facts->len))) {
		put_facts(sent->output.stream, sent->output.key, &kernel->facts);
		g_byte_array_append(g_byte_array_set_size(sent->facts, 0), facts->data, facts->len);
	}
	if (g_strcmp0(note, sent->note)) {
		put_no_symbols(sent->output.stream, sent->output.key, note);
		g_free(sent->note);
		sent->note = g_strdup(note);
	}
}

static void follow_program(G_GNUC_UNUSED void *key, void *value, void *context)
{
	struct sent_image *known = value;
	const struct image *program = known->image;
	struct sent_code *sent = context;
	GHashTableIter iterator;

	if (known->table == program->table)
		return;
	symtab_unref(known->table);
	known->stored.table = known->table = symtab_ref(program->table);
	known->stored.base = program->base;
	known->stored.has_all_symbols = program->has_all_symbols;
	put_program_symbols(sent->output.stream, &known->stored);
	if (!known->addresses)
		return;
	g_hash_table_iter_init(&iterator, known->addresses);
	for (void *address; g_hash_table_iter_next(&iterator, &address, NULL);)
		send_symbol(sent, program, GPOINTER_TO_SIZE(address));
}

void sent_code_follow(struct sent_code *sent, const struct code_info *known)
{
	const struct kernel *kernels[] = { known->kernel, known->agents_kernel };

	for (size_t k = 0; k < G_N_ELEMENTS(kernels); k++) {
		if (!kernels[k] || kernels[k]->version == sent->versions[k])
			continue;
		sent->versions[k] = kernels[k]->version;

		/* The facts from an agent stay in force after the agent has gone. */
		if (k || !sent->versions[1] || known->agents_kernel)
			follow_facts(sent, known);
		follow_images(sent, kernels[k]);
	}
	if (known->symbols_version != sent->symbols_version) {
		sent->symbols_version = known->symbols_version;
		g_hash_table_foreach(sent->images, follow_program, sent);
	}
}

struct image *sent_code_hit_program(struct sent_code *sent, struct image *program, uint64_t address)
{
	struct sent_image *known = sent->recent && sent->recent->image == program ?
					   sent->recent :
					   send_image(sent, program);

	sent->recent = known;
	if (!sent->output.is_sparse)
		return &known->stored;
	known->addresses = known->addresses ?: g_hash_table_new(NULL, NULL);
	if (!g_hash_table_contains(known->addresses, GSIZE_TO_POINTER(address))) {
		if (has_room(sent))
			g_hash_table_add(known->addresses, GSIZE_TO_POINTER(address));
		send_symbol(sent, program, address);
	}
	return &known->stored;
}
