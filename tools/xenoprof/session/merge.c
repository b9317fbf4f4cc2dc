// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/merge.h"

#include "session/part.h"
#include "session/window.h"

struct merger {
	struct session *session;
	GHashTable *domains, *images; /* Borrowed, by domain_identity() and image_identity(). */
};

/* A domain with a UUID keeps its identity when it is renamed. */
static char *domain_identity(const struct domain *domain)
{
	return g_strdup_printf("%u %s %s", domain->domid, domain->uuid ?: "",
			       has_uuid(domain) ? "" : domain->name);
}

/* The table cache gives equal tables one address, but each file has its own empty table. */
static char *image_identity(const struct domain *domain, const struct image *image)
{
	return g_strdup_printf(
		"%u %d %p %" PRIx64 " %" PRIx64 " %" PRIx64 " %d %s %zu %s%s", domain->key,
		image->kind, image->table->count ? (void *)image->table : NULL, image->base,
		image->start, image->end, image->has_all_symbols, image->build_id ?: "",
		strlen(image->name), image->name, image->path ?: "");
}

static void remember_images(struct merger *merger, const struct domain *domain,
			    const GPtrArray *images)
{
	for (size_t i = 0; i < images->len; i++)
		g_hash_table_insert(merger->images, image_identity(domain, images->pdata[i]),
				    images->pdata[i]);
}

struct merger *merger_create(struct session *session)
{
	struct merger *merger = g_new(struct merger, 1);
	struct part *first = session_part(session, 0);
	char *directory = g_path_get_dirname(session->path);

	merger->session = session;
	first->domains = g_hash_table_new(NULL, NULL);
	merger->domains = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	merger->images = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (size_t key = 0; key < session->by_key->len; key++) {
		struct domain *domain = session_domain(session, key);

		if (!domain)
			continue;
		g_hash_table_insert(merger->domains, domain_identity(domain), domain);
		g_hash_table_insert(first->domains, GUINT_TO_POINTER(key), domain);
		remember_images(merger, domain, domain->images);
		remember_images(merger, domain, domain->programs);
	}

	first->has_event = 1;
	for (uint32_t i = 0; i < MAX_EVENTS; i++)
		first->has_event |= (uint64_t) !!session->events[i].name << i;
	part_unload(session, first);
	g_free(session->path);
	session->path = directory;
	return merger;
}

void merger_destroy(struct merger *merger)
{
	g_hash_table_unref(merger->images);
	g_hash_table_unref(merger->domains);
	g_free(merger);
}

static void take_text(char **to, char **from)
{
	g_free(*to);
	*to = g_steal_pointer(from);
}

static struct domain *find_domain(struct merger *merger, struct domain *from)
{
	struct session *session = merger->session;
	g_autofree char *identity = domain_identity(from);
	struct domain *domain = g_hash_table_lookup(merger->domains, identity);

	if (from->key == XEN_KEY)
		return session->xen;

	/* dom0 keeps its identity when the host reboots, but need not keep its kernel or slide. */
	if (domain && !(domain->facts.text_start && from->facts.text_start &&
			(domain->facts.text_start != from->facts.text_start ||
			 (domain->facts.build_id && from->facts.build_id &&
			  strcmp(domain->facts.build_id, from->facts.build_id)))))
		return domain;
	domain = add_domain(session);
	domain->domid = from->domid;
	take_text(&domain->name, &from->name);
	take_text(&domain->uuid, &from->uuid);
	g_hash_table_insert(merger->domains, g_steal_pointer(&identity), domain);
	return domain;
}

/*
 * An image that was there at the end of the last part, and at the start of this part, is extended.
 */
static void merge_images(struct merger *merger, struct domain *domain, struct domain *from,
			 uint64_t offset_ns)
{
	size_t count;
	g_autofree void **images = g_ptr_array_steal(from->images, &count);

	for (size_t i = 0; i < count; i++) {
		g_autoptr(Image) image = images[i];
		g_autofree char *identity = image_identity(domain, image);
		struct image *known = g_hash_table_lookup(merger->images, identity);

		image->from_ns = offset_ns + MIN(image->from_ns, MAX_TIME_NS);
		if (image->until_ns != TIME_FOREVER)
			image->until_ns = offset_ns + MIN(image->until_ns, MAX_TIME_NS);
		if (known && known->until_ns == image->from_ns) {
			known->until_ns = image->until_ns;
			continue;
		}
		g_hash_table_insert(merger->images, g_steal_pointer(&identity), image);
		g_ptr_array_add(domain->images, g_steal_pointer(&image));
	}
}

static void merge_programs(struct merger *merger, struct domain *domain, struct domain *from,
			   struct part *part)
{
	size_t count;
	g_autofree void **programs = g_ptr_array_steal(from->programs, &count);

	for (size_t i = 0; i < count; i++) {
		g_autoptr(Image) program = programs[i];
		g_autofree char *identity = image_identity(domain, program);
		struct image *known = g_hash_table_lookup(merger->images, identity);

		g_hash_table_insert(part->programs, GUINT_TO_POINTER(program->id),
				    known ?: program);
		if (known)
			continue;
		g_hash_table_insert(merger->images, g_steal_pointer(&identity), program);
		g_ptr_array_add(domain->programs, g_steal_pointer(&program));
	}
}

static struct domain *merge_domain(struct merger *merger, struct domain *from, struct part *part)
{
	struct domain *domain = find_domain(merger, from);

	if (from->name)
		take_text(&domain->name, &from->name);
	domain->type = from->type ?: domain->type;
	domain->pvh = from->pvh ?: domain->pvh;
	domain->vcpus = MAX(domain->vcpus, from->vcpus);
	if (from->facts.text_start || !domain->facts.text_start) {
		kernel_facts_clear(&domain->facts);
		domain->facts = from->facts;
		from->facts = (struct kernel_facts){};
	}
	take_text(&domain->no_symbols_reason, &from->no_symbols_reason);
	if (from->sysroot)
		take_text(&domain->sysroot, &from->sysroot);
	if (from->processes && !domain->processes)
		domain->processes = process_table_create();
	for (size_t i = 0; from->schedulings && i < from->schedulings->len; i++) {
		struct scheduling *scheduling =
			&g_array_index(from->schedulings, struct scheduling, i);

		scheduling->time_ns += part->offset_ns;
		domain_add_scheduling(domain, scheduling);
	}
	merge_images(merger, domain, from, part->offset_ns);
	merge_programs(merger, domain, from, part);
	return domain;
}

/* Ends the images of the @last part, since an image is valid only during the parts that have it. */
static void end_images(const struct part *last, uint64_t time_ns)
{
	g_autoptr(GList) domains = g_hash_table_get_values(last->domains);

	for (const GList *link = domains; link; link = link->next) {
		const struct domain *domain = link->data;

		for (size_t i = 0; i < domain->images->len; i++) {
			struct image *image = domain->images->pdata[i];

			image->until_ns = MIN(image->until_ns, time_ns);
		}
	}
}

static bool is_in_use(const struct session *session, uint32_t event)
{
	return !event || session->events[event].name;
}

static void merge_events(struct session *session, struct session *file, struct part *part)
{
	part->has_event = 0;
	for (uint32_t i = 0, j = 0; i < MAX_EVENTS; i++, j = 0) {
		if (!is_in_use(file, i))
			continue;
		while (j + 1 < MAX_EVENTS && is_in_use(session, j) &&
		       g_strcmp0(session->events[j].name, file->events[i].name))
			j++;
		if (!is_in_use(session, j)) {
			session->events[j] = file->events[i];
			file->events[i] = (struct event){};
		} else if (session->events[j].period != file->events[i].period) {
			session->events[j].period = 0;
		}
		part->events[i] = j;
		part->has_event |= 1ULL << j;
	}
}

static void merge_info(struct session *session, const struct session *file)
{
	if (g_strcmp0(session->info.source, file->info.source))
		session_warn(session, "these sessions have different sources; narrow the window");
	if (session->info.rate != file->info.rate)
		session->info.rate = 0;
	session->info.capabilities &= file->info.capabilities;
	session->info.stack_depth = MAX(session->info.stack_depth, file->info.stack_depth);
	session->info.cpus = MAX(session->info.cpus, file->info.cpus);
	session->is_complete &= file->is_complete;
	session->bytes += file->bytes;
	for (size_t i = 0; i < file->warnings->len; i++)
		session_warn(session, "%s", (const char *)file->warnings->pdata[i]);
}

struct session *merge_file(struct merger *merger, struct session *file)
{
	struct session *session = merger->session;
	struct part *last = session_part(session, session->parts->len - 1);
	struct part *part = g_ptr_array_steal_index(file->parts, 0);

	part_unload(session, last);
	window_move_behind(part, last);
	end_images(last, part->offset_ns);
	merge_info(session, file);
	merge_events(session, file, part);

	part->domains = g_hash_table_new(NULL, NULL);
	for (size_t key = 0; key < file->by_key->len; key++) {
		struct domain *from = session_domain(file, key);

		if (from)
			g_hash_table_insert(part->domains, GUINT_TO_POINTER(key),
					    merge_domain(merger, from, part));
	}
	g_ptr_array_add(session->parts, part);
	return session;
}
