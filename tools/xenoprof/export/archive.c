// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/archive.h"

#include "session/binaries.h"
#include "symbols/lines.h"
#include "util/progress.h"

struct copy {
	const struct session *session;
	struct stream *stream;
	GHashTable *hit; /* Images. */
};

static void note_hit(struct copy *copy, const struct domain *domain, const struct sample *sample,
		     struct frame frame)
{
	struct location location = session_locate(
		copy->session, domain, sample_process(domain, sample), frame, sample->time_ns);

	if (location.image)
		g_hash_table_add(copy->hit, (void *)location.image);
}

static void copy_sample(void *context, const struct domain *domain, const struct sample *sample)
{
	struct copy *copy = context;

	put_sample(copy->stream, domain, sample);
	note_hit(copy, domain, sample, (struct frame){ sample->ip, sample->mode });
	for (unsigned int i = 0; i < sample->depth; i++)
		note_hit(copy, domain, sample, sample->stack[i]);
}

static bool include(struct archive_result *result, struct finder *finder, struct wanted_file wanted)
{
	const struct symbol_file *file = finder_find(finder, &wanted, NULL);

	if (file && g_bytes_get_size(file->elf) > MAX_BINARY_SIZE)
		return false;
	if (file && !g_ptr_array_find(result->included, file, NULL)) {
		g_ptr_array_add(result->included, (void *)file);
		add_linked_files(result->included, MAX_BINARY_SIZE, finder, file);
	}
	return file;
}

static void copy_images(struct copy *copy, const struct domain *domain, const GPtrArray *images,
			struct finder *finder, struct archive_result *result)
{
	for (size_t i = 0; i < images->len; i++) {
		struct image *image = images->pdata[i];

		put_image(copy->stream, domain->key, image);
		if (!(image->file || image->build_id) || !g_hash_table_contains(copy->hit, image))
			continue;

		/* DWARF first, since that file often has the code too. */
		include(result, finder, image_file(image, &domain->facts, NEED_DWARF));
		if (!include(result, finder, image_file(image, &domain->facts, NEED_CODE)) &&
		    !g_ptr_array_find_with_equal_func(result->without_code, image->name,
						      g_str_equal, NULL))
			g_ptr_array_add(result->without_code, image->name);
	}
}

static void copy_domain(struct copy *copy, const struct domain *domain, struct finder *finder,
			struct archive_result *result)
{
	((struct domain *)domain)->counts =
		span_list_totals(session_part(copy->session, 0)->spans, domain->key);
	put_whole_domain(copy->stream, domain);
	copy_images(copy, domain, domain->images, finder, result);
	copy_images(copy, domain, domain->programs, finder, result);
	for (size_t i = 0; domain->process_events && i < domain->process_events->len; i++)
		put_process_event(copy->stream, domain->key,
				  &g_array_index(domain->process_events, struct process_event, i));
}

void write_archive(struct writer *writer, struct session *session, struct finder *finder,
		   struct archive_result *result)
{
	STEP("writing the archive", 0);
	g_autoptr(Stream) stream = stream_create(writer_sink(writer));
	g_autoptr(GHashTable) hit = g_hash_table_new(NULL, NULL);
	struct copy copy = { session, stream, hit };

	g_clear_pointer(&session->info.series_name, g_free);
	put_info(stream, &session->info);
	for (uint32_t i = 0; i < MAX_EVENTS; i++)
		if (session->events[i].name)
			put_event(stream, i, &session->events[i]);
	for (size_t i = 0; i < session->warnings->len; i++)
		put_warning(stream, session->warnings->pdata[i]);

	session_read_samples(session, copy_sample, &copy);
	put_clock(stream, session_part(session, 0)->spans->clock);
	if (session->damaged_chunks)
		put_warning(stream, "the session was damaged before it was archived");

	copy_domain(&copy, session->xen, finder, result);
	for (size_t i = 0; i < session->domains->len; i++)
		copy_domain(&copy, session->domains->pdata[i], finder, result);
	for (size_t i = 0; i < result->included->len; i++)
		put_binary(stream, writer, i + 1, result->included->pdata[i]);

	if (session->is_complete)
		put_end(stream);
	stream_flush(stream);
}
