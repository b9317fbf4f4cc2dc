// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/archive.h"

#include "session/binaries.h"
#include "session/copy.h"
#include "symbols/lines.h"
#include "util/progress.h"

struct archive {
	const struct session *session;
	struct builder *builder;
	struct finder *finder;
	struct archive_result *result;
	GHashTable *hit; /* The images that have samples. */
	GHashTable *ids; /* Of the images that came from the session's file. */
	uint32_t last_id;
};

static void note_hit(struct archive *archive, const struct domain *domain,
		     const struct sample *sample, struct frame frame)
{
	struct location location = session_locate(
		archive->session, domain, sample_process(domain, sample), frame, sample->time_ns);

	if (location.image)
		g_hash_table_add(archive->hit, (void *)location.image);
}

static void note_hits(void *archive, const struct domain *domain, const struct sample *sample)
{
	note_hit(archive, domain, sample, (struct frame){ sample->ip, sample->mode });
	for (unsigned int i = 0; i < sample->depth; i++)
		note_hit(archive, domain, sample, sample->stack[i]);
}

typedef void image_visitor(struct archive *archive, const struct domain *domain,
			   struct image *image);

static void visit_images(struct archive *archive, image_visitor *visit)
{
	for (uint32_t key = 0; key < archive->session->by_key->len; key++) {
		const struct domain *domain = session_domain(archive->session, key);

		for (size_t i = 0; domain && i < domain->images->len; i++)
			visit(archive, domain, domain->images->pdata[i]);
		for (size_t i = 0; domain && i < domain->programs->len; i++)
			visit(archive, domain, domain->programs->pdata[i]);
	}
}

static void note_id(struct archive *archive, G_GNUC_UNUSED const struct domain *domain,
		    struct image *image)
{
	g_hash_table_add(archive->ids, GUINT_TO_POINTER(image->id));
	archive->last_id = MAX(archive->last_id, image->id);
}

/* The copied records name images by id.  An image that was found at report time has none yet. */
static void store_image(struct archive *archive, const struct domain *domain, struct image *image)
{
	while (!image->id)
		if (!g_hash_table_contains(archive->ids, GUINT_TO_POINTER(++archive->last_id)))
			image->id = archive->last_id;
	put_image_with_id(archive->builder->stream, domain->key, image);
}

static bool include(struct archive *archive, struct wanted_file wanted)
{
	const struct symbol_file *file = finder_find(archive->finder, &wanted, NULL);

	if (file && g_bytes_get_size(file->elf) > MAX_BINARY_SIZE)
		return false;
	if (file && !g_ptr_array_find(archive->result->included, file, NULL)) {
		g_ptr_array_add(archive->result->included, (void *)file);
		add_linked_files(archive->result->included, MAX_BINARY_SIZE, archive->finder, file);
	}
	return file;
}

static void find_binaries(struct archive *archive, const struct domain *domain, struct image *image)
{
	GPtrArray *without_code = archive->result->without_code;

	if (!(image->file || image->build_id) || !g_hash_table_contains(archive->hit, image))
		return;

	/* DWARF first, since that file often has the code too. */
	include(archive, image_file(image, &domain->facts, NEED_DWARF));
	if (!include(archive, image_file(image, &domain->facts, NEED_CODE)) &&
	    !g_ptr_array_find_with_equal_func(without_code, image->name, g_str_equal, NULL))
		g_ptr_array_add(without_code, image->name);
}

static bool is_replaced(struct builder *builder, uint64_t type, struct cursor body)
{
	switch (type) {
	case RECORD_INFO:
		put_info_without_series(builder->stream, body);
		return true;
	case RECORD_TABLE:
	case RECORD_SPARSE_TABLE:
	case RECORD_SYMBOL:
	case RECORD_IMAGE:
	case RECORD_IMAGE_GONE:
	case RECORD_PROGRAM_SYMBOLS:
	case RECORD_NO_SYMBOLS:
	case RECORD_SYSROOT:
	case RECORD_BINARY:
	case RECORD_BINARY_PART:
	case RECORD_END: /* The end record must come after the binaries. */
		return true;
	default:
		return false;
	}
}

void write_archive(struct builder *builder, struct session *session, struct finder *finder,
		   struct archive_result *result)
{
	STEP("writing the archive", 0);
	g_autoptr(GHashTable) hit = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
	struct archive archive = { session, builder, finder, result, hit, ids, 0 };

	/* A program gets its best symbols when it is first hit. */
	session_read_samples(session, note_hits, &archive);

	/* A reader lists domains in the order of their first records. */
	put_symbol_notes(builder->stream, session->xen);
	for (size_t i = 0; i < session->domains->len; i++) {
		put_domain(builder->stream, session->domains->pdata[i]);
		put_symbol_notes(builder->stream, session->domains->pdata[i]);
	}

	/* Images go before the records of the processes that map them. */
	visit_images(&archive, note_id);
	visit_images(&archive, store_image);

	if (!copy_records(builder, &session_part(session, 0)->chunks, is_replaced) ||
	    session->damaged_chunks)
		put_warning(builder->stream, "the session was damaged before it was archived");

	/* Placing a kernel that perf recorded adds to its facts. */
	for (size_t i = 0; is_from_perf(&session->info) && i < session->domains->len; i++) {
		const struct domain *domain = session->domains->pdata[i];

		put_facts(builder->stream, domain->key, &domain->facts);
	}

	visit_images(&archive, find_binaries);
	for (size_t i = 0; i < result->included->len; i++)
		put_binary(builder, i + 1, result->included->pdata[i]);
}
