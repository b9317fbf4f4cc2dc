// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/pass.h"

#include "session/sample_codec.h"

#define MAX_WARNINGS 1000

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

void read_info(struct session_info *info, struct cursor *c)
{
	decode_string(c, &info->source);
	decode_string(c, &info->device);
	decode_string(c, &info->host);
	info->rate = cursor_bounded(c, UINT32_MAX);
	info->cpus = cursor_bounded(c, UINT32_MAX);
	info->started = cursor_bounded(c, INT64_MAX);
	if (cursor_left(c))
		info->stack_depth = cursor_bounded(c, MAX_STACK_DEPTH + 1);
	if (cursor_left(c))
		decode_string(c, &info->series_name);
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
	decode_string(c, &event->name);
	if (!cursor_left(c))
		return;
	decode_string(c, &event->kind);
	event->period = cursor_bounded(c, MAX_COUNT);
}

static void read_image(struct pass *pass, struct cursor *c)
{
	uint32_t key;
	struct image *image = decode_image(c, &pass->known, &key);
	struct domain *domain = image ? need_domain(pass->session, key) : NULL;

	if (image)
		g_ptr_array_add(image->kind == IMAGE_PROGRAM ? domain->programs : domain->images,
				image);
}

static void read_process_event(struct pass *pass, struct cursor *c)
{
	struct domain *domain = read_key(pass->session, c);
	struct process_event event;

	if (!decode_process_event(c, &pass->known, &event))
		return;

	/* Better no names from here on than stale ones. */
	if (pass->max_process_events && pass->process_events >= pass->max_process_events) {
		pass->lacks_processes = true;
		if (domain->has_unread_processes)
			return;
		domain->has_unread_processes = true;
		event.change = PROCESSES_UNKNOWN;
	}
	pass->process_events++;
	pass->lacks_processes |= !domain_add_process_event(domain, &event);
}

static void read_image_gone(struct pass *pass, struct cursor *c)
{
	struct image *image = decode_image_id(c, &pass->known);
	uint64_t time_ns = cursor_varint(c);

	if (image)
		image->until_ns = time_ns;
}

static void read_warning(struct session *session, struct cursor *c)
{
	char *text = NULL;

	if (session->warnings->len < MAX_WARNINGS)
		decode_string(c, &text);
	if (text)
		g_ptr_array_add(session->warnings, text);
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

void read_metadata_record(struct pass *pass, uint64_t type, struct cursor *c)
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
		decode_facts(c, &read_key(session, c)->facts);
		break;
	case RECORD_TABLE:
		if (pass->known.table_bytes <= MAX_TABLE_BYTES)
			decode_table(c, &pass->known);
		break;
	case RECORD_IMAGE:
		read_image(pass, c);
		break;
	case RECORD_IMAGE_GONE:
		read_image_gone(pass, c);
		break;
	case RECORD_PROGRAM_SYMBOLS:
		decode_program_symbols(c, &pass->known);
		break;
	case RECORD_PROCESS:
		read_process_event(pass, c);
		break;
	case RECORD_SYSROOT:
		decode_string(c, &read_key(session, c)->sysroot);
		break;
	case RECORD_BINARY:
		read_binary(session, c);
		break;
	case RECORD_NO_SYMBOLS:
		decode_string(c, &read_key(session, c)->no_symbols_reason);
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

void read_sample_record(struct pass *pass, uint64_t type, struct cursor *c)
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

void session_take_metadata(struct session *session, struct definitions *known, uint64_t type,
			   struct cursor *body)
{
	struct pass pass = { .session = session, .known = *known };

	read_metadata_record(&pass, type, body);
	*known = pass.known;
}

void session_take_sample_record(struct session *session, uint64_t type, struct cursor *body,
				sample_visitor *visit, void *context)
{
	read_sample_record(&(struct pass){ .session = session, .visit = visit, .context = context },
			   type, body);
}
