// SPDX-License-Identifier: GPL-2.0-or-later
/* What an agent sends, and then a sample whose stack is unwound by those rules. */
#include "record/side_band.h"

#include "../fuzz.h"
#include "record/stacks.h"
#include "session/reader.h"

#define KEY 7

struct capture {
	struct sink sink;
	GByteArray *file;
	uint32_t sequence;
};

static void keep(struct sink *sink, enum chunk_kind kind, GByteArray *records)
{
	struct capture *capture = (struct capture *)sink;
	g_autoptr(GByteArray) chunk = encode_chunk(kind, capture->sequence++, records);

	g_byte_array_append(capture->file, chunk->data, chunk->len);
	g_byte_array_unref(records);
}

static void unwind_sample(const struct side_band_options *options, struct side_band *band,
			  struct cursor bytes)
{
	size_t size = MIN(MAX(cursor_left(&bytes), sizeof(struct xenoprof2_sample)), 32768) & -8;
	g_autofree struct xenoprof2_sample *record = g_malloc0(size);
	size_t waiting_bytes = 0;
	struct stack_queue *queue = stack_queue_create(
		&(struct stack_options){ options->stream, options->domain, options->kernel,
					 side_band_state(band), 127, &waiting_bytes });
	struct sample sample;

	memcpy(record, bytes.next, MIN(size, cursor_left(&bytes)));
	record->record.size = size;
	sample = convert_sample(record, KEY, 0);
	stack_queue_add(queue, &sample, record);
	stack_queue_work(queue, TIME_FOREVER);
	stack_queue_destroy(queue);
	g_assert(!waiting_bytes);
}

void fuzz(struct cursor input)
{
	g_autoptr(GByteArray) file = encode_file_header();
	struct capture capture = { .sink.submit = keep, .file = file };
	g_autoptr(Stream) stream = stream_create(&capture.sink);
	g_autoptr(Domain) domain = domain_create(KEY, 3, "web");
	const struct side_band_options options = { stream, domain, kernel_code_create(), false };
	struct side_band *band = side_band_create(&options);
	struct cursor sample = cursor_take(&input, cursor_uint(&input, 2));
	g_autoptr(Session) session = NULL;

	side_band_state(band)->wants_kernel = true;
	put_domain(stream, domain);
	side_band_receive(band, cursor_take(&input, cursor_left(&input) / 2), true, 1000);
	side_band_receive(band, input, false, 2000);
	unwind_sample(&options, band, sample);
	side_band_end(band);
	side_band_destroy(band);
	kernel_code_unref(options.kernel);
	put_end(stream);

	/* It can neither damage the session nor speak for another domain. */
	session = session_open((struct session_name){ "/dev/null", as_file(file->data, file->len) },
			       NULL);
	g_assert(!session_part(session, 0)->damaged_metadata);
	g_assert(session->domains->len == 1 && !session->xen->images->len);
}
