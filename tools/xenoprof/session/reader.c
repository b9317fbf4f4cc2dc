// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/reader.h"

#include "session/sample_codec.h"

/* A small file must not unpack into more symbols than fit in memory. */
#define MAX_TABLE_BYTES (512 << 20)
#define MAX_IMAGES (1 << 20)
#define MAX_WARNINGS 1000

/* The state of a pass over the records. */
struct pass {
	struct session *session;
	GHashTable *tables, *images; /* By id. */
	size_t table_bytes;
	sample_visitor *visit;
	void *context;
};

static void read_string(struct cursor *c, char **to)
{
	const char *text = cursor_string(c);

	g_free(*to);
	*to = text && *text ? g_strndup(text, SYMBOL_NAME_MAX) : NULL;
}

static void *read_id(struct cursor *c)
{
	return GUINT_TO_POINTER(cursor_bounded(c, UINT32_MAX));
}

/* If the record that describes it is lost, a domain stays nameless. */
static struct domain *need_domain(struct session *session, uint32_t key)
{
	struct domain *domain = session_domain(session, key);

	if (domain)
		return domain;
	domain = domain_create(key, UNATTACHED_DOMID, "unknown");
	if (key >= session->by_key->len)
		g_ptr_array_set_size(session->by_key, key + 1);
	session->by_key->pdata[key] = domain;
	g_ptr_array_add(session->domains, domain);
	return domain;
}

static struct domain *read_key(struct session *session, struct cursor *c)
{
	return need_domain(session, cursor_bounded(c, MAX_DOMAIN_KEY));
}

static void read_info(struct session_info *info, struct cursor *c)
{
	read_string(c, &info->source);
	read_string(c, &info->device);
	read_string(c, &info->host);
	info->rate = cursor_bounded(c, UINT32_MAX);
	info->cpus = cursor_bounded(c, UINT32_MAX);
	info->started = cursor_bounded(c, INT64_MAX);
}

static void read_domain(struct domain *domain, struct cursor *c)
{
	domain->domid = cursor_bounded(c, UINT16_MAX);
	read_string(c, &domain->name);
	if (!domain->name)
		domain->name = g_strdup("");
	read_string(c, &domain->uuid);
	domain->type = cursor_bounded(c, NR_DOMAIN_TYPES - 1);
	domain->vcpus = cursor_bounded(c, UINT32_MAX);
}

static void read_counts(struct counts *counts, struct cursor *c)
{
	counts->lost = cursor_bounded(c, MAX_COUNT);
	counts->filtered = cursor_bounded(c, MAX_COUNT);
	counts->is_final = cursor_varint(c);
	counts->taken = cursor_bounded(c, 3 * MAX_COUNT);
	if (!cursor_left(c))
		return;
	counts->throttled = cursor_bounded(c, MAX_COUNT);
	counts->awake_ns = cursor_bounded(c, MAX_TIME_NS);
	counts->asleep_ns = cursor_bounded(c, MAX_TIME_NS);
}

static void read_event(struct event *event, struct cursor *c)
{
	read_string(c, &event->name);
	if (!cursor_left(c))
		return;
	read_string(c, &event->kind);
	event->period = cursor_bounded(c, MAX_COUNT);
}

static void read_facts(struct kernel_facts *facts, struct cursor *c)
{
	read_string(c, &facts->build_id);
	read_string(c, &facts->release);
	read_string(c, &facts->found_by);
	facts->text_start = cursor_varint(c);
	facts->text_end = cursor_varint(c);
	facts->syscall_entry = cursor_varint(c);
	facts->is_pv = cursor_varint(c);
}

static void read_table(struct pass *pass, struct cursor *c)
{
	g_autoptr(Symtab) table = symtab_create();
	void *id = read_id(c);

	if (pass->table_bytes > MAX_TABLE_BYTES)
		return;
	for (uint64_t left = cursor_varint(c); left && !c->failed; left--) {
		uint64_t offset = symtab_span(table) + cursor_varint(c);
		uint64_t size = cursor_varint(c);
		const char *name = cursor_string(c);

		if (!name || !symtab_append(table, offset, size, name))
			cursor_fail(c);
	}
	pass->table_bytes += symtab_bytes(table);
	if (!c->failed && g_hash_table_size(pass->tables) < MAX_IMAGES)
		g_hash_table_insert(pass->tables, id, g_steal_pointer(&table));
}

static void read_image(struct pass *pass, struct cursor *c)
{
	void *id = read_id(c);
	struct domain *domain = read_key(pass->session, c);
	struct symtab *table = g_hash_table_lookup(pass->tables, read_id(c));
	uint64_t kind = cursor_varint(c);
	const char *name = cursor_string(c);
	g_autoptr(Image) image = NULL;

	/* A table that is missing went with a damaged chunk, which has been counted. */
	if (!table || !name || kind > IMAGE_MODULE)
		return;

	image = image_create(kind, name, table, cursor_varint(c));
	image->start = cursor_varint(c);
	image->end = cursor_varint(c);
	image->from_ns = cursor_varint(c);
	image->until_ns = cursor_varint(c);
	read_string(c, &image->file);
	read_string(c, &image->found_by);
	read_string(c, &image->build_id);
	image->verified = cursor_varint(c);
	image->slide = cursor_varint(c);
	read_string(c, &image->slide_found_by);

	if (g_hash_table_size(pass->images) >= MAX_IMAGES ||
	    g_hash_table_contains(pass->images, id))
		cursor_fail(c);
	if (c->failed)
		return;
	g_hash_table_insert(pass->images, id, image);
	g_ptr_array_add(domain->images, g_steal_pointer(&image));
}

static void read_image_gone(struct pass *pass, struct cursor *c)
{
	struct image *image = g_hash_table_lookup(pass->images, read_id(c));
	uint64_t time_ns = cursor_varint(c);

	if (image)
		image->until_ns = time_ns;
}

static void read_warning(struct session *session, struct cursor *c)
{
	char *text = NULL;

	if (session->warnings->len < MAX_WARNINGS)
		read_string(c, &text);
	if (text)
		g_ptr_array_add(session->warnings, text);
}

static void clear_binary(void *data)
{
	struct binary *binary = data;

	g_free(binary->path);
	g_free(binary->build_id);
}

static void read_binary(struct session *session, struct cursor *c)
{
	struct binary binary = { .id = cursor_varint(c) };

	binary.size = cursor_bounded(c, MAX_BINARY_SIZE);
	read_string(c, &binary.path);
	read_string(c, &binary.build_id);
	binary.has_code = cursor_varint(c);
	binary.has_dwarf = cursor_varint(c);
	if (!c->failed && session->binaries->len < MAX_IMAGES)
		g_array_append_val(session->binaries, binary);
	else
		clear_binary(&binary);
}

static void read_metadata_record(struct pass *pass, uint64_t type, struct cursor *c)
{
	struct session *session = pass->session;

	switch (type) {
	case RECORD_INFO:
		read_info(&session->info, c);
		break;
	case RECORD_DOMAIN:
		read_domain(read_key(session, c), c);
		break;
	case RECORD_END:
		session->is_complete = true;
		break;
	case RECORD_EVENT:
		read_event(&session->events[cursor_bounded(c, MAX_EVENTS - 1)], c);
		break;
	case RECORD_WARNING:
		read_warning(session, c);
		break;
	case RECORD_FACTS:
		read_facts(&read_key(session, c)->facts, c);
		break;
	case RECORD_TABLE:
		read_table(pass, c);
		break;
	case RECORD_IMAGE:
		read_image(pass, c);
		break;
	case RECORD_IMAGE_GONE:
		read_image_gone(pass, c);
		break;
	case RECORD_BINARY:
		read_binary(session, c);
		break;
	case RECORD_NO_SYMBOLS:
		read_string(c, &read_key(session, c)->no_symbols_reason);
		break;
	}
}

static void read_samples(struct pass *pass, struct cursor *c)
{
	struct frame frames[MAX_STACK_DEPTH];
	struct sample_codec codec = {};

	while (cursor_left(c)) {
		if (decode_sample(&codec, c, frames))
			pass->visit(pass->context, need_domain(pass->session, codec.last.domain),
				    &codec.last);
		else
			cursor_fail(c);
	}
}

static void read_sample_record(struct pass *pass, uint64_t type, struct cursor *c)
{
	struct session *session = pass->session;
	struct domain *domain;

	switch (type) {
	case RECORD_DOMAIN:
		/* Only a stand-in: the metadata has the domain's last name. */
		domain = read_key(session, c);
		if (domain->domid == UNATTACHED_DOMID)
			read_domain(domain, c);
		break;
	case RECORD_SAMPLES:
		read_samples(pass, c);
		break;
	case RECORD_COUNTS:
		read_counts(&read_key(session, c)->counts, c);
		break;
	case RECORD_CLOCK:
		session->elapsed_ns = cursor_bounded(c, INT64_MAX);
		session->ticks = cursor_bounded(c, INT64_MAX);
		break;
	}
}

/* Returns whether all records were well formed. */
static bool read_records(struct pass *pass, struct cursor chunk,
			 void (*read_record)(struct pass *, uint64_t, struct cursor *))
{
	bool good = true;

	while (cursor_left(&chunk)) {
		uint64_t type = cursor_varint(&chunk);
		struct cursor body = cursor_take(&chunk, cursor_varint(&chunk));

		if (!body.failed)
			read_record(pass, type, &body);
		good &= !body.failed;
	}
	return good;
}

static void unref_table(void *table)
{
	symtab_unref(table);
}

static void read_metadata(struct session *session)
{
	g_autoptr(GHashTable) tables = g_hash_table_new_full(NULL, NULL, NULL, unref_table);
	g_autoptr(GHashTable) images = g_hash_table_new(NULL, NULL);
	struct pass pass = { .session = session, .tables = tables, .images = images };
	struct cursor chunk;

	while (chunk_reader_next(&session->chunks, CHUNK_METADATA, &chunk))
		session->damaged_metadata += !read_records(&pass, chunk, read_metadata_record);
	session->damaged_metadata += session->chunks.damaged_chunks;
	if (pass.table_bytes > MAX_TABLE_BYTES)
		g_ptr_array_add(
			session->warnings,
			g_strdup_printf(
				"only the first %d MiB of the session's symbols were read; give --vmlinux for the domains that lack them",
				MAX_TABLE_BYTES >> 20));
}

struct session *session_open(struct session_name name, GError **error)
{
	char *path = store_find(name, error);
	g_autoptr(Session) session = NULL;

	if (!path)
		return NULL;

	session = g_new0(struct session, 1);
	session->path = path;
	session->xen = domain_create(XEN_KEY, UNKNOWN_ID, "Xen");
	session->domains = domain_list_create();
	session->warnings = g_ptr_array_new_with_free_func(g_free);
	session->binaries = g_array_new(false, false, sizeof(struct binary));
	g_array_set_clear_func(session->binaries, clear_binary);
	session->by_key = g_ptr_array_new();
	g_ptr_array_add(session->by_key, session->xen);

	if (!chunk_reader_init(&session->chunks, path, error))
		return NULL;
	read_metadata(session);
	return g_steal_pointer(&session);
}

void session_destroy(struct session *session)
{
	if (!session)
		return;
	chunk_reader_deinit(&session->chunks);
	g_ptr_array_unref(session->by_key);
	g_ptr_array_unref(session->warnings);
	g_array_unref(session->binaries);
	g_ptr_array_unref(session->domains);
	domain_destroy(session->xen);
	for (size_t i = 0; i < MAX_EVENTS; i++)
		event_clear(&session->events[i]);
	session_info_clear(&session->info);
	g_free(session->path);
	g_free(session);
}

void session_read_samples(struct session *session, sample_visitor *visit, void *context)
{
	struct pass pass = { .session = session, .visit = visit, .context = context };
	struct cursor chunk;

	session->damaged_chunks = session->damaged_metadata;
	chunk_reader_rewind(&session->chunks);
	while (chunk_reader_next(&session->chunks, CHUNK_SAMPLES, &chunk))
		session->damaged_chunks += !read_records(&pass, chunk, read_sample_record);
	session->damaged_chunks += session->chunks.damaged_chunks;
}

struct location session_locate(const struct session *session, const struct domain *domain,
			       enum mode mode, uint64_t ip, uint64_t time_ns)
{
	if (mode == MODE_XEN)
		return locate(session->xen->images, ip, time_ns);
	if (mode == MODE_KERNEL)
		return locate(domain->images, ip, time_ns);
	return (struct location){};
}
