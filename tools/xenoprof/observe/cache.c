// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each kernel is a file NAME.flat or NAME.rules.  Large tables and rules are separate files,
 * shared.BLOB, and each kernel that uses such a blob holds a hard link to it, NAME.BLOB.
 */
#include "observe/cache.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <zlib.h>

#include "session/decode.h"
#include "session/records.h"
#include "session/tables.h"
#include "unwind/rules.h"
#include "util/encode.h"
#include "util/file.h"

/* Entries hold structures as they lie in memory.  Raise the number when one of them changes. */
#define FORMAT VERSION " 2"

#define SHARED "shared"
#define MAX_INLINE_BYTES 4096
#define MAX_RESERVE (256 << 20)
#define MAX_FILE_BYTES (64 << 20)

struct kernel_cache {
	char *dir;
	GHashTable *rules; /* By the blob's name. */
};

struct kernel_cache *kernel_cache_create(const char *dir)
{
	struct kernel_cache *cache = g_new(struct kernel_cache, 1);

	cache->dir = g_strdup(dir);
	cache->rules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					     (GDestroyNotify)g_array_unref);
	g_mkdir_with_parents(dir, 0700);
	return cache;
}

void kernel_cache_destroy(struct kernel_cache *cache)
{
	g_hash_table_unref(cache->rules);
	g_free(cache->dir);
	g_free(cache);
}

void cached_kernel_clear(struct cached_kernel *kernel)
{
	kernel_facts_clear(&kernel->facts);
	g_clear_pointer(&kernel->main, image_unref);
	g_clear_pointer(&kernel->modules, g_hash_table_unref);
}

char *kernel_cache_name(const struct domain *domain)
{
	return g_strdup_printf("%s-%" PRIu32 "-%s", read_clocks().boot_id ?: "", domain->domid,
			       domain->uuid ?: "");
}

static char *path_of(const struct kernel_cache *cache, const char *name, const char *suffix)
{
	return g_strconcat(cache->dir, "/", name, ".", suffix, NULL);
}

static char *blob_name(const void *data, size_t size)
{
	return g_strdup_printf("%08lx-%zu", crc32(0, data, size), size);
}

/* /run is small, so leave half of it free for the host, or MAX_RESERVE if that is less. */
static bool write_file(const struct kernel_cache *cache, const char *path, const void *data,
		       size_t size)
{
	struct statvfs disk;

	return !statvfs(cache->dir, &disk) &&
	       (!disk.f_blocks ||
		disk.f_bavail * disk.f_frsize >=
			MIN(disk.f_blocks * disk.f_frsize / 2, MAX_RESERVE) + size) &&
	       g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
					NULL);
}

/* A guest can choose a checksum, so a blob is shared only if its bytes are the same. */
static bool put_blob(const struct kernel_cache *cache, const char *name, GByteArray *out,
		     const void *data, size_t size)
{
	g_autofree char *blob = NULL, *shared = NULL, *own = NULL;
	g_autoptr(GBytes) old = NULL;

	put_varint(out, size);
	if (size <= MAX_INLINE_BYTES) {
		g_byte_array_append(out, data, size);
		return true;
	}
	put_string(out, blob = blob_name(data, size));
	shared = path_of(cache, SHARED, blob);
	old = read_file(shared, MAX_FILE_BYTES, NULL);
	if (old ? g_bytes_get_size(old) != size || memcmp(g_bytes_get_data(old, NULL), data, size) :
		  !write_file(cache, shared, data, size))
		return false;
	return !link(shared, own = path_of(cache, name, blob)) || errno == EEXIST;
}

static bool put_cached_image(const struct kernel_cache *cache, const char *name, GByteArray *out,
			     const struct image *image, bool with_rules)
{
	const struct symtab *table = image->table;
	const GArray *rules = with_rules ? image->rules : NULL;
	struct image copy = *image;
	size_t size = 0;
	const void *packed = table->packed ? g_bytes_get_data(table->packed, &size) : NULL;

	put_string(out, table->digest);
	put_varint(out, table->unpacked_size);
	if (!put_blob(cache, name, out, packed, size))
		return false;
	copy.id = 1;
	encode_image(out, 0, &copy, 1);
	g_byte_array_append(out, (const uint8_t *)&image->orc, sizeof(image->orc));
	put_varint(out, image->rules_base);
	return put_blob(cache, name, out, rules ? rules->data : NULL,
			rules ? rules->len * sizeof(struct unwind_rule) : 0);
}

void kernel_cache_store(struct kernel_cache *cache, const char *name, bool with_rules,
			const struct cached_kernel *kernel)
{
	g_autofree char *path = path_of(cache, name, with_rules ? "rules" : "flat");
	g_autoptr(GByteArray) out = g_byte_array_new();
	GHashTableIter iterator;
	void *identity, *value;
	bool is_whole;

	put_string(out, FORMAT);
	encode_facts(out, &kernel->facts);
	g_byte_array_append(out, (const uint8_t *)&kernel->landmarks, sizeof(kernel->landmarks));
	g_byte_array_append(out, (const uint8_t *)&kernel->layout, sizeof(kernel->layout));
	is_whole = put_cached_image(cache, name, out, kernel->main, with_rules);

	g_hash_table_iter_init(&iterator, kernel->modules);
	while (is_whole && g_hash_table_iter_next(&iterator, &identity, &value)) {
		const GPtrArray *images = value;

		put_string(out, identity);
		put_varint(out, images->len);
		for (size_t i = 0; i < images->len; i++)
			is_whole &=
				put_cached_image(cache, name, out, images->pdata[i], with_rules);
	}
	if (is_whole)
		write_file(cache, path, out->data, out->len);
}

struct blob {
	size_t size;
	const char *name; /* NULL if the bytes are in the entry. */
	const void *bytes;
};

static struct blob take_blob(struct cursor *c)
{
	struct blob blob = { .size = cursor_bounded(c, MAX_FILE_BYTES) };

	if (blob.size <= MAX_INLINE_BYTES)
		blob.bytes = cursor_bytes(c, blob.size);
	else
		blob.name = cursor_string(c);
	return c->failed ? (struct blob){} : blob;
}

/* Marks the cursor @c as failed if the blob has gone. */
static GBytes *read_blob(const struct kernel_cache *cache, struct blob blob, struct cursor *c)
{
	g_autofree char *path = blob.name ? path_of(cache, SHARED, blob.name) : NULL;
	g_autoptr(GBytes) bytes =
		path ? read_file(path, MAX_FILE_BYTES, NULL) : g_bytes_new(blob.bytes, blob.size);

	if (bytes && g_bytes_get_size(bytes) == blob.size)
		return g_steal_pointer(&bytes);
	cursor_fail(c);
	return g_bytes_new(NULL, 0);
}

static GArray *read_rules(struct kernel_cache *cache, struct blob blob, struct cursor *c)
{
	GArray *rules = blob.name ? g_hash_table_lookup(cache->rules, blob.name) : NULL;
	g_autoptr(GBytes) bytes = read_blob(cache, blob, c);
	size_t size;
	const void *data = g_bytes_get_data(bytes, &size);

	if (rules && size && !memcmp(rules->data, data, size))
		return g_array_ref(rules);
	rules = g_array_append_vals(rules_create(), data, size / sizeof(struct unwind_rule));
	if (blob.name && !c->failed)
		g_hash_table_insert(cache->rules, g_strdup(blob.name), g_array_ref(rules));
	return rules;
}

static void take_struct(struct cursor *c, void *to, size_t size)
{
	const void *bytes = cursor_bytes(c, size);

	if (bytes)
		memcpy(to, bytes, size);
}

/* Returns an image, or marks the cursor @c as failed. */
static struct image *take_image(struct kernel_cache *cache, struct cursor *c, bool with_rules)
{
	const char *digest = cursor_string(c);
	size_t unpacked_size = cursor_bounded(c, CHUNK_MAX_SIZE);
	struct blob blob = take_blob(c);
	g_autoptr(Symtab) table =
		blob.size ? table_from_packed(read_blob(cache, blob, c), unpacked_size, digest) :
			    symtab_create();
	struct definitions known;
	struct image *image;
	uint32_t key;

	definitions_init(&known);
	define_table(&known, 1, table);
	image = decode_image(c, &known, &key);
	definitions_deinit(&known);
	if (!image)
		return cursor_fail(c), NULL;

	take_struct(c, &image->orc, sizeof(image->orc));
	image->rules_base = cursor_varint(c);
	blob = take_blob(c);
	if (with_rules && blob.size)
		image->rules = read_rules(cache, blob, c);
	return image;
}

static bool load(struct kernel_cache *cache, const char *path, bool with_rules,
		 struct cached_kernel *kernel)
{
	g_autoptr(GBytes) bytes = read_file(path, MAX_FILE_BYTES, NULL);
	struct cursor c = bytes ? cursor_over_bytes(bytes) : (struct cursor){};

	if (!bytes || g_strcmp0(cursor_string(&c), FORMAT))
		return false;
	decode_facts(&c, &kernel->facts);
	take_struct(&c, &kernel->landmarks, sizeof(kernel->landmarks));
	take_struct(&c, &kernel->layout, sizeof(kernel->layout));
	kernel->main = take_image(cache, &c, with_rules);
	kernel->modules = module_set_create();
	while (cursor_left(&c)) {
		GPtrArray *images = image_list_create();

		g_hash_table_insert(kernel->modules, g_strdup(cursor_string(&c) ?: ""), images);
		for (uint64_t left = cursor_varint(&c); left && !c.failed; left--)
			g_ptr_array_add(images, take_image(cache, &c, with_rules));
	}
	if (c.failed)
		cached_kernel_clear(kernel);
	return !c.failed;
}

bool kernel_cache_load(struct kernel_cache *cache, const char *name, bool with_rules,
		       struct cached_kernel *kernel)
{
	g_autofree char *flat = path_of(cache, name, "flat"),
			*rules = path_of(cache, name, "rules");

	*kernel = (struct cached_kernel){};
	return load(cache, with_rules ? rules : flat, with_rules, kernel) ||
	       load(cache, with_rules ? flat : rules, with_rules, kernel);
}

static void sweep(const struct kernel_cache *cache, GHashTable *names, bool of_shared)
{
	g_autoptr(GDir) dir = g_dir_open(cache->dir, 0, NULL);

	for (const char *file; dir && (file = g_dir_read_name(dir));) {
		g_autofree char *name = g_strndup(file, strcspn(file, "."));
		g_autofree char *path = g_build_filename(cache->dir, file, NULL);
		struct stat status;

		if (strcmp(name, SHARED) ?
			    !g_hash_table_contains(names, name) :
			    of_shared && !lstat(path, &status) && status.st_nlink == 1)
			unlink(path);
	}
}

void kernel_cache_sweep(struct kernel_cache *cache, GHashTable *names)
{
	sweep(cache, names, false);
	sweep(cache, names, true);
}

void kernel_cache_share_rules(struct kernel_cache *cache, struct image *image)
{
	size_t size = image->rules ? image->rules->len * sizeof(struct unwind_rule) : 0;
	g_autofree char *name = NULL;
	GArray *known;

	if (image->kind != IMAGE_MAIN || !size)
		return;
	known = g_hash_table_lookup(cache->rules, name = blob_name(image->rules->data, size));
	if (!known) {
		g_hash_table_insert(cache->rules, g_steal_pointer(&name),
				    g_array_ref(image->rules));
	} else if (!memcmp(known->data, image->rules->data, size)) {
		g_array_unref(image->rules);
		image->rules = g_array_ref(known);
	}
}

void kernel_cache_forget_rules(struct kernel_cache *cache)
{
	g_hash_table_remove_all(cache->rules);
}
