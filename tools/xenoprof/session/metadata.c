// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/metadata.h"

#include "session/sparse.h"

/* A small file must not unpack into more symbols than fit in memory. */
#define MAX_TABLE_BYTES (512 << 20)

void table_cache_clear(struct table_cache *cache)
{
	g_clear_pointer(&cache->tables, g_hash_table_unref);
	g_clear_pointer(&cache->sparse, sparse_tables_destroy);
}

void metadata_init(struct metadata *metadata, struct session *session, struct table_cache *tables)
{
	*metadata = (struct metadata){ .session = session, .tables = tables };
	definitions_init(&metadata->known);
}

void metadata_deinit(struct metadata *metadata)
{
	if (metadata->tables->sparse)
		sparse_tables_merge(metadata->tables->sparse);
	definitions_deinit(&metadata->known);
}

struct domain *ensure_domain(struct session *session, uint32_t key)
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
	return ensure_domain(session, cursor_bounded(c, MAX_DOMAIN_KEY));
}

static void read_domain(struct domain *domain, struct cursor *c)
{
	domain->domid = cursor_bounded(c, UINT16_MAX);
	decode_string(c, &domain->name);
	if (!domain->name)
		domain->name = g_strdup("");
	decode_string(c, &domain->uuid);
	domain->type = cursor_bounded(c, NR_DOMAIN_TYPES - 1);
	domain->vcpus = cursor_bounded(c, UINT32_MAX);
	if (cursor_left(c)) {
		uint64_t pvh = cursor_varint(c);

		domain->pvh = pvh <= PVH_YES ? pvh : PVH_UNKNOWN;
	}
}

void read_fallback_domain(struct session *session, uint64_t type, struct cursor c)
{
	struct domain *domain = read_key(session, &c);

	if (type == RECORD_DOMAIN && domain->domid == UNATTACHED_DOMID)
		read_domain(domain, &c);
}

/* A kernel's table takes megabytes, and hashing all of it would cost as much as reading it. */
static unsigned int hash_table_start(const void *bytes)
{
	struct cursor c = cursor_over_bytes((GBytes *)bytes);
	g_autoptr(GBytes) start = g_bytes_new_static(c.next, MIN(cursor_left(&c), 4096));

	return g_bytes_hash(start) + cursor_left(&c);
}

static bool has_room_for_symbols(struct metadata *metadata)
{
	if (metadata->tables->bytes <= MAX_TABLE_BYTES)
		return true;
	session_warn(
		metadata->session,
		"only the first %d MiB of the session's symbols were read; give --vmlinux for the domains that lack them",
		MAX_TABLE_BYTES >> 20);
	return false;
}

static void read_sparse(struct metadata *metadata, uint64_t type, struct cursor *c)
{
	struct table_cache *cache = metadata->tables;

	if (!has_room_for_symbols(metadata))
		return;
	cache->sparse = cache->sparse ?: sparse_tables_create();
	cache->bytes += type == RECORD_SYMBOL ?
				read_symbol(cache->sparse, c, &metadata->known) :
				read_sparse_table(cache->sparse, c, &metadata->known);
}

static void read_table(struct metadata *metadata, struct cursor *c)
{
	uint32_t id = cursor_bounded(c, UINT32_MAX);
	g_autoptr(GBytes) stored = g_bytes_new_static(c->next, cursor_left(c));
	struct table_cache *cache = metadata->tables;
	struct symtab *known = cache->tables ? g_hash_table_lookup(cache->tables, stored) : NULL;
	g_autoptr(Symtab) table = NULL;

	if (known) {
		define_table(&metadata->known, id, known);
		return;
	}
	if (!has_room_for_symbols(metadata))
		return;

	table = decode_symbols(c);
	cache->bytes += symtab_bytes(table);
	if (c->failed)
		return;
	define_table(&metadata->known, id, table);
	if (!cache->is_shared)
		return;
	cache->tables = cache->tables ?:
					g_hash_table_new_full(hash_table_start, g_bytes_equal,
							      (GDestroyNotify)g_bytes_unref,
							      (GDestroyNotify)symtab_unref);
	g_hash_table_insert(cache->tables,
			    g_bytes_new(g_bytes_get_data(stored, NULL), g_bytes_get_size(stored)),
			    g_steal_pointer(&table));
}

static void read_event(struct event *event, struct cursor *c)
{
	decode_string(c, &event->name);
	if (!cursor_left(c))
		return;
	decode_string(c, &event->kind);
	event->period = cursor_bounded(c, MAX_COUNT);
}

static void read_image(struct metadata *metadata, struct cursor *c)
{
	uint32_t key;
	struct image *image = decode_image(c, &metadata->known, &key);
	struct domain *domain = image ? ensure_domain(metadata->session, key) : NULL;

	if (image)
		g_ptr_array_add(image->kind == IMAGE_PROGRAM ? domain->programs : domain->images,
				image);
}

static void note_process(struct metadata *metadata, struct cursor *c)
{
	struct domain *domain = read_key(metadata->session, c);
	struct process_event event;

	if (decode_process_event(c, &metadata->known, &event) && !domain->processes)
		domain->processes = process_table_create();
}

static void read_image_gone(struct metadata *metadata, struct cursor *c)
{
	struct image *image = decode_image_id(c, &metadata->known);
	uint64_t time_ns = cursor_varint(c);

	if (image)
		image->until_ns = time_ns;
}

static void read_scheduling(struct session *session, struct cursor *c)
{
	struct domain *domain = read_key(session, c);
	struct scheduling scheduling = {};

	decode_scheduling(c, &scheduling);
	if (!c->failed)
		domain_add_scheduling(domain, &scheduling);
	scheduling_clear(&scheduling);
}

static void read_warning(struct session *session, struct cursor *c)
{
	g_autofree char *text = NULL;

	decode_string(c, &text);
	if (text)
		session_warn(session, "%s", text);
}

static void read_binary(struct session *session, struct cursor *c)
{
	struct binary binary = { .id = cursor_varint(c) };

	binary.size = cursor_bounded(c, MAX_BINARY_SIZE);
	decode_string(c, &binary.path);
	decode_string(c, &binary.build_id);
	binary.has_code = cursor_varint(c);
	binary.has_dwarf = cursor_varint(c);
	if (!c->failed && session->binaries->len < MAX_IMAGES)
		g_array_append_val(session->binaries, binary);
	else
		binary_clear(&binary);
}

void read_metadata_record(struct metadata *metadata, uint64_t type, struct cursor *c)
{
	struct session *session = metadata->session;

	switch (type) {
	case RECORD_INFO:
		decode_info(c, &session->info);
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
		decode_facts(c, &read_key(session, c)->facts);
		break;
	case RECORD_TABLE:
		read_table(metadata, c);
		break;
	case RECORD_SPARSE_TABLE:
	case RECORD_SYMBOL:
		read_sparse(metadata, type, c);
		break;
	case RECORD_IMAGE:
		read_image(metadata, c);
		break;
	case RECORD_IMAGE_GONE:
		read_image_gone(metadata, c);
		break;
	case RECORD_PROGRAM_SYMBOLS:
		decode_program_symbols(c, &metadata->known);
		break;
	case RECORD_PROCESS:
		note_process(metadata, c);
		break;
	case RECORD_SYSROOT:
		decode_string(c, &read_key(session, c)->sysroot);
		break;
	case RECORD_SCHEDULING:
		read_scheduling(session, c);
		break;
	case RECORD_BINARY:
		read_binary(session, c);
		break;
	case RECORD_NO_SYMBOLS:
		decode_string(c, &read_key(session, c)->no_symbols_reason);
		break;
	}
}
