// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/builder.h"

struct builder *builder_create(struct session_name session, GError **error)
{
	struct writer *writer = writer_create(session, error);
	struct builder *builder;

	if (!writer)
		return NULL;
	builder = g_new0(struct builder, 1);
	builder->writer = writer;
	builder->stream = stream_create(writer_sink(writer));
	builder->xen = domain_create(XEN_KEY, UNKNOWN_ID, "Xen");
	builder->domains = domain_list_create();
	builder->counted = g_ptr_array_new();
	builder->is_counted = g_byte_array_append(g_byte_array_new(), &(uint8_t){ false }, 1);
	return builder;
}

void builder_destroy(struct builder *builder)
{
	if (!builder)
		return;
	g_byte_array_unref(builder->is_counted);
	g_ptr_array_unref(builder->counted);
	g_ptr_array_unref(builder->domains);
	domain_destroy(builder->xen);
	for (size_t i = 0; i < MAX_EVENTS; i++)
		event_clear(&builder->events[i]);
	session_info_clear(&builder->info);
	stream_destroy(builder->stream);
	writer_destroy(builder->writer);
	g_free(builder);
}

void builder_put_settings(struct builder *builder)
{
	put_info(builder->stream, &builder->info);
	for (uint32_t i = 0; i < MAX_EVENTS; i++)
		if (builder->events[i].name)
			put_event(builder->stream, i, &builder->events[i]);
}

struct domain *builder_add_domain(struct builder *builder, uint32_t domid, const char *name)
{
	struct domain *domain;

	if (builder->domains->len == MAX_DOMAIN_KEY)
		return NULL;
	domain = domain_create(builder->domains->len + 1, domid, name);
	g_ptr_array_add(builder->domains, domain);
	g_byte_array_append(builder->is_counted, &(uint8_t){ false }, 1);
	return domain;
}

void builder_put_domains(struct builder *builder)
{
	while (builder->nr_put_domains <= builder->domains->len) {
		uint32_t key = builder->nr_put_domains++;
		const struct domain *domain = key ? builder->domains->pdata[key - 1] : builder->xen;

		if (key != XEN_KEY)
			put_domain(builder->stream, domain);
		put_facts(builder->stream, key, &domain->facts);
		put_symbol_notes(builder->stream, domain);
	}
}

static void note_counted(struct builder *builder, struct domain *domain)
{
	if (!builder->is_counted->data[domain->key])
		g_ptr_array_add(builder->counted, domain);
	builder->is_counted->data[domain->key] = true;
}

void builder_count(struct builder *builder, struct domain *domain, enum count count,
		   uint64_t amount)
{
	if (!amount)
		return;
	domain->counts.of[count] += MIN(amount, max_count(count) - domain->counts.of[count]);
	note_counted(builder, domain);
}

void builder_set_taken(struct builder *builder, struct domain *domain, uint64_t taken)
{
	domain->counts.taken = taken;
	domain->counts.is_final = true;
	note_counted(builder, domain);
}

void builder_end_span(struct builder *builder, struct span span)
{
	for (size_t i = 0; i < builder->counted->len; i++) {
		const struct domain *domain = builder->counted->pdata[i];

		put_counts(builder->stream, domain);
		builder->is_counted->data[domain->key] = false;
	}
	g_ptr_array_set_size(builder->counted, 0);

	builder->clock.sampled_ns += span.until_ns - span.from_ns;
	builder->clock.ticks += span.ticks;
	builder->clock.time_ns = span.until_ns;
	builder->clock.cpus = span.cpus;
	put_clock(builder->stream, builder->clock);
}

bool builder_flush(struct builder *builder, GError **error)
{
	stream_flush(builder->stream);
	return writer_check(builder->writer, error);
}

bool builder_publish(struct builder *builder, GError **error)
{
	stream_flush(builder->stream);
	return builder_draft(builder)->temporary_path ? writer_publish(builder->writer, error) :
							writer_sync(builder->writer, error);
}

bool builder_finish(struct builder *builder, bool is_complete, GError **error)
{
	if (is_complete)
		put_end(builder->stream);
	return builder_publish(builder, error);
}

struct span implied_span(struct sample_times times, uint64_t length_ns)
{
	uint64_t from_ns;

	if (!length_ns && times.last_ns)
		length_ns = times.last_ns - times.first_ns;
	from_ns = MIN(times.first_ns, times.last_ns - MIN(times.last_ns, length_ns));
	return (struct span){ .from_ns = from_ns, .until_ns = from_ns + length_ns };
}
