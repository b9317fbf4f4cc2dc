// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend/buffers.h"

#include <errno.h>

#include "backend/ring_reader.h"
#include "backend/rings.h"
#include "host/devices.h"
#include "host/guests.h"

/* An invited guest gets a copy of its last two seconds of samples, sized for at least 1 kHz. */
#define COPY_BYTES_FOR_A_HZ 128
#define MIN_COPY_RATE 1000

/* What Xen has for one domain. */
struct entry {
	uint32_t key, domid, vcpus;
	uint32_t pages; /* Requested for each ring. */
	bool is_attached, is_gone, has_final_delta;
	GArray *rings; /* A struct rings for each buffer.  All but the last are replaced. */

	struct mapped_buffer messages;
};

struct buffers {
	struct host *host;
	bool is_open;
	uint32_t pages; /* The ring size for new domains. */
	uint64_t next_id;
	GPtrArray *entries;
	GHashTable *by_key, *by_domid; /* by_domid has only the domains that are not gone. */
	GPtrArray *new_domains;
};

static struct rings *rings_at(const struct entry *entry, size_t i)
{
	return &g_array_index(entry->rings, struct rings, i);
}

static const struct mapped_buffer *present_buffer(const struct entry *entry)
{
	return entry && entry->rings->len ? &rings_at(entry, entry->rings->len - 1)->buffer : NULL;
}

static void release(struct buffers *buffers, struct mapped_buffer *buffer)
{
	if (!buffer->memory)
		return;
	profiler_unmap_buffer(buffers->host, buffer);
	profiler_release_buffer(buffers->host, buffer->layout.id);
}

static void remove_entry(struct buffers *buffers, size_t index)
{
	struct entry *entry = g_ptr_array_remove_index(buffers->entries, index);

	for (size_t i = 0; i < entry->rings->len; i++)
		profiler_unmap_buffer(buffers->host, &rings_at(entry, i)->buffer);
	profiler_unmap_buffer(buffers->host, &entry->messages);
	g_hash_table_remove(buffers->by_key, GUINT_TO_POINTER(entry->key));
	g_array_unref(entry->rings);
	g_free(entry);
}

/* Takes ownership of @domain. */
static struct entry *add_entry(struct buffers *buffers, struct domain *domain)
{
	struct entry *entry = g_new(struct entry, 1);

	*entry = (struct entry){ .key = domain->key = next_domain_key(),
				 .domid = domain->domid,
				 .vcpus = domain->vcpus,
				 .rings = g_array_new(false, true, sizeof(struct rings)) };
	g_ptr_array_add(buffers->entries, entry);
	g_hash_table_insert(buffers->by_key, GUINT_TO_POINTER(entry->key), entry);
	g_hash_table_insert(buffers->by_domid, GUINT_TO_POINTER(entry->domid), entry);
	g_ptr_array_add(buffers->new_domains, domain);
	return entry;
}

static void mark_gone(struct buffers *buffers, struct entry *entry)
{
	entry->is_gone = true;
	if (g_hash_table_lookup(buffers->by_domid, GUINT_TO_POINTER(entry->domid)) == entry)
		g_hash_table_remove(buffers->by_domid, GUINT_TO_POINTER(entry->domid));
}

static bool list_domains(struct buffers *buffers, GError **error)
{
	g_autoptr(GPtrArray) domains = host_list_domains(buffers->host, error);

	for (size_t i = 0; domains && i < domains->len; i++)
		if (!g_hash_table_contains(
			    buffers->by_domid,
			    GUINT_TO_POINTER(((struct domain *)domains->pdata[i])->domid)))
			add_entry(buffers, g_steal_pointer(&domains->pdata[i]));
	return domains;
}

struct buffers *buffers_create(struct host *host, GError **error)
{
	struct buffers *buffers = g_new(struct buffers, 1);

	*buffers = (struct buffers){ .host = host,
				     .entries = g_ptr_array_new(),
				     .by_key = g_hash_table_new(NULL, NULL),
				     .by_domid = g_hash_table_new(NULL, NULL),
				     .new_domains = domain_list_create() };
	add_entry(buffers, domain_create(0, IDLE_DOMID, NULL));
	if (!list_domains(buffers, error))
		g_clear_pointer(&buffers, buffers_destroy);
	return buffers;
}

void buffers_destroy(struct buffers *buffers)
{
	while (buffers->entries->len)
		remove_entry(buffers, buffers->entries->len - 1);
	profiler_close(buffers->host);
	g_ptr_array_unref(buffers->new_domains);
	g_hash_table_unref(buffers->by_domid);
	g_hash_table_unref(buffers->by_key);
	g_ptr_array_unref(buffers->entries);
	g_free(buffers);
}

static struct entry *entry_for(struct buffers *buffers, const struct xenoprof2_buffer *layout)
{
	struct entry *entry =
		g_hash_table_lookup(buffers->by_domid, GUINT_TO_POINTER(layout->domid));
	struct domain *domain;

	if (entry && (!entry->rings->len || layout->flags & XENOPROF2_BUFFER_RESIZED))
		return entry;

	domain = domain_create(0, layout->domid, NULL);
	if (layout->domain_type != XENOPROF2_DOMAIN_NONE) {
		host_describe_domain(buffers->host, domain, layout->handle,
				     layout->domain_type == XENOPROF2_DOMAIN_HVM);
		domain->vcpus = layout->nr_rings;
	}
	entry = add_entry(buffers, domain);
	entry->pages = layout->ring_bytes / XENOPROF2_PAGE_SIZE;
	entry->is_attached = true;
	return entry;
}

/* Maps the buffers that Xen has made since the last time. */
static bool discover(struct buffers *buffers, GError **error)
{
	struct rings rings = {};
	int result;

	while (!(result = profiler_map_buffer(buffers->host, buffers->next_id, &rings.buffer))) {
		buffers->next_id = rings.buffer.layout.id + 1;
		if (rings.buffer.layout.domain_type == XENOPROF2_DOMAIN_MESSAGES)
			profiler_unmap_buffer(buffers->host, &rings.buffer);
		else
			g_array_append_val(entry_for(buffers, &rings.buffer.layout)->rings, rings);
	}
	return result == -ENOENT ||
	       fail(error, "cannot map a buffer of Xen's: %s; see \"xl dmesg\"",
		    g_strerror(-result));
}

static bool fail_in_xen(GError **error, int result)
{
	if (result == -ENOMEM)
		return fail(
			error,
			"Xen has no memory for the buffers; free some, lower --buffer-size, or raise xenoprof-max-mem on its command line");
	if (result == -EOPNOTSUPP)
		return fail(
			error,
			"this Xen cannot enlarge its buffers while they are in use; boot the one that \"make xen\" builds");
	return fail(error, "Xen refuses to set up the buffers: %s; see \"xl dmesg\"",
		    g_strerror(-result));
}

static bool is_wanted(const struct room *room, const struct entry *entry)
{
	return !g_hash_table_contains(room->unwanted, GUINT_TO_POINTER(entry->key));
}

static uint32_t pages_for(const struct buffers *buffers, const struct room *room)
{
	struct xenoprof2_info info;
	uint64_t nr_rings;

	profiler_get_info(buffers->host, &info, NULL);
	nr_rings = info.max_cpus;
	for (size_t i = 0; i < buffers->entries->len; i++) {
		const struct entry *entry = buffers->entries->pdata[i];

		nr_rings += is_wanted(room, entry) ? entry->vcpus : 0;
	}
	return choose_ring_pages(room->bytes, room->is_exact, nr_rings, info.pages_max);
}

/* Returns 0 or -errno. */
static int give_rings(struct buffers *buffers, struct entry *entry, uint32_t pages)
{
	int result;

	if (entry->is_gone || entry->domid == UNATTACHED_DOMID ||
	    (entry->is_attached && entry->pages == pages))
		return 0;
	result = (entry->is_attached ? profiler_resize : profiler_attach)(buffers->host,
									  entry->domid, pages);
	if (result == -ESRCH && !entry->is_attached)
		mark_gone(buffers, entry);
	if (!result || result == -EEXIST) {
		entry->pages = result ? buffers->pages : pages;
		entry->is_attached = true;
		return 0;
	}

	/* Oversized rings do no harm, and a domain that XSM denies us needs no rings. */
	return result == -ESRCH || result == -EACCES ||
			       (entry->is_attached && pages < entry->pages) ?
		       0 :
		       result;
}

bool buffers_make_room(struct buffers *buffers, const struct room *room, GError **error)
{
	uint32_t pages = pages_for(buffers, room);
	int failure = 0;

	if (!buffers->is_open) {
		if ((failure = profiler_open(buffers->host, buffers->pages = pages)))
			return fail_in_xen(error, failure);
		buffers->is_open = true;

		/* From here on Xen gives new domains their buffers, so this list misses none. */
		if (!list_domains(buffers, error))
			return false;
	} else if (pages != buffers->pages &&
		   !profiler_resize(buffers->host, UNATTACHED_DOMID, pages)) {
		buffers->pages = pages;
	}

	for (size_t i = 0; i < buffers->entries->len; i++) {
		struct entry *entry = buffers->entries->pdata[i];

		failure = give_rings(buffers, entry, is_wanted(room, entry) ? pages : 0) ?: failure;
	}
	return discover(buffers, error) && (!failure || fail_in_xen(error, failure));
}

static bool drain_entry(struct buffers *buffers, struct entry *entry, struct batch *batch,
			uint32_t nr_metered, bool is_quiescent)
{
	struct domain_delta delta = { .key = entry->key, .begin = batch->records->len };

	for (size_t i = 0; i < entry->rings->len; i++) {
		struct rings *rings = rings_at(entry, i);

		/*
		 * Read before the drain: only a buffer that was already closed is certain to be
		 * empty after it.
		 */
		bool is_closed = buffer_is_closed(&rings->buffer);

		if (!rings_drain(rings, batch, &delta, nr_metered, is_quiescent || is_closed))
			return false;
		delta.is_denied = rings->buffer.layout.flags & XENOPROF2_BUFFER_DENIED;
		if (!is_closed)
			continue;
		release(buffers, &rings->buffer);
		g_array_remove_index(entry->rings, i--);
		if (!entry->rings->len)
			mark_gone(buffers, entry);
	}
	entry->has_final_delta = delta.is_last = entry->is_gone;
	batch_add_delta(batch, &delta);
	return true;
}

bool buffers_drain(struct buffers *buffers, struct batch *batch, uint32_t nr_metered,
		   bool is_quiescent, GError **error)
{
	if (buffers->is_open && !discover(buffers, error))
		return false;
	while (buffers->new_domains->len)
		g_ptr_array_add(batch->new_domains,
				g_ptr_array_steal_index(buffers->new_domains, 0));

	for (size_t i = 0; i < buffers->entries->len; i++) {
		struct entry *entry = buffers->entries->pdata[i];

		if (!entry->has_final_delta &&
		    !drain_entry(buffers, entry, batch, nr_metered, is_quiescent))
			return fail(error,
				    "a ring of domain %" PRIu32
				    " is corrupt; please report this bug",
				    entry->domid);

		/* An invited guest's last messages may not have been read yet. */
		if (entry->has_final_delta && !entry->messages.memory)
			remove_entry(buffers, i--);
	}
	return true;
}

void buffers_set_device_rings(struct buffers *buffers, uint32_t key, const GArray *rings)
{
	const struct entry *entry = g_hash_table_lookup(buffers->by_key, GUINT_TO_POINTER(key));
	struct xenoprof2_device_rings request = {};

	if (!present_buffer(entry) || present_buffer(entry)->layout.flags & XENOPROF2_BUFFER_DENIED)
		return;
	request.buffer = present_buffer(entry)->layout.id;
	for (size_t i = 0; i < MIN(rings->len, XENOPROF2_MAX_DEVICE_RINGS); i++) {
		const struct device_ring *ring = &g_array_index(rings, struct device_ring, i);

		if (host_find_grant(buffers->host, entry->domid, ring->grant,
				    &request.gfns[request.nr_rings]))
			request.disks |= (uint64_t)ring->is_disk << request.nr_rings++;
	}
	profiler_set_device_rings(buffers->host, &request);
}

bool buffers_set_task_loads(struct buffers *buffers, uint32_t key, const struct task_loads *loads)
{
	const struct entry *entry = g_hash_table_lookup(buffers->by_key, GUINT_TO_POINTER(key));
	struct xenoprof2_loads request = {};

	/* A domain that has gone needs none. */
	if (!present_buffer(entry))
		return true;
	request.buffer = present_buffer(entry)->layout.id;
	if (loads) {
		request.page_table = loads->page_table;
		request.paging_levels = loads->paging_levels;
		memcpy(request.loads, loads->loads, sizeof(request.loads));
	}
	for (; request.vcpu < present_buffer(entry)->layout.nr_rings; request.vcpu++) {
		int result;

		request.address = loads && request.vcpu < loads->nr_vcpus ?
					  loads->addresses[request.vcpu] :
					  0;
		if ((result = profiler_set_loads(buffers->host, &request)))
			return result == -ESRCH;
	}
	return true;
}

int buffers_invite(struct buffers *buffers, uint32_t key, const struct xenoprof2_terms *invitation,
		   enum guest_state *state_ret)
{
	G_STATIC_ASSERT(GUEST_LISTENS == XENOPROF2_GUEST_LISTENING &&
			GUEST_HAS_JOINED == XENOPROF2_GUEST_JOINED &&
			GUEST_COPIES_SAMPLES == XENOPROF2_GUEST_CLASSIC);
	struct entry *entry = g_hash_table_lookup(buffers->by_key, GUINT_TO_POINTER(key));
	uint64_t rate = MAX(invitation->rate ?: XENOPROF2_MAX_RATE / 4, MIN_COPY_RATE);
	struct xenoprof2_invite invite = { .terms = *invitation };
	int result;

	if (!present_buffer(entry))
		return -ESRCH;
	invite.buffer = present_buffer(entry)->layout.id;
	invite.ring_pages =
		MIN(1U << g_bit_storage(rate * COPY_BYTES_FOR_A_HZ / XENOPROF2_PAGE_SIZE),
		    XENOPROF2_MAX_RING_PAGES / 4);
	result = profiler_invite(buffers->host, &invite);
	if (!result && !entry->messages.memory)
		result = profiler_map_buffer(buffers->host, invite.messages, &entry->messages);
	*state_ret = invite.state;
	return result;
}

struct receiver {
	message_visitor *visit;
	void *context;
};

static void receive_record(void *context, const struct xenoprof2_record *record)
{
	const struct xenoprof2_message *message = (const void *)record;
	struct cursor rest = cursor_at(cursor_over(record, record->size), sizeof(*message));
	const struct receiver *receiver = context;

	if (record->type == XENOPROF2_RECORD_MESSAGE)
		receiver->visit(receiver->context, cursor_take(&rest, message->size),
				message->flags & XENOPROF2_MESSAGE_FIRST);
}

bool buffers_receive(struct buffers *buffers, uint32_t key, uint32_t limit, message_visitor *visit,
		     void *context)
{
	const struct entry *entry = g_hash_table_lookup(buffers->by_key, GUINT_TO_POINTER(key));
	struct xenoprof2_ring *ring;

	if (!entry || !entry->messages.memory)
		return false;
	ring = buffer_ring(&entry->messages, 0);
	return drain_records(ring, buffer_data(&entry->messages, 0),
			     entry->messages.layout.ring_bytes, limit, receive_record,
			     &(struct receiver){ visit, context }) &&
	       ring->tail != read_shared(ring->head);
}

void buffers_withdraw(struct buffers *buffers, uint32_t key)
{
	struct entry *entry = g_hash_table_lookup(buffers->by_key, GUINT_TO_POINTER(key));

	if (present_buffer(entry))
		profiler_withdraw(buffers->host, present_buffer(entry)->layout.id);
	if (entry)
		release(buffers, &entry->messages);
}
