// SPDX-License-Identifier: GPL-2.0-or-later
/* Arbitrary messages from an agent, and then a sample that is unwound by the rules in them. */
#include "recorder/side_band.h"

#include "../fuzz.h"
#include "recorder/sent_processes.h"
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

/* Follows the recorder's path, from the backend's record to what the session is sent. */
static void store_sample(struct session_output output, const struct domain *domain,
			 const struct agent_state *agent, struct cursor bytes)
{
	size_t size = MIN(MAX(cursor_left(&bytes), sizeof(struct xenoprof2_sample)), 32768) & -8;
	g_autofree struct xenoprof2_sample *record = g_malloc0(size);
	struct sent_code *code = sent_code_create(output);
	struct sent_processes *processes = sent_processes_create(output, code);
	struct frame frames[MAX_STACK_DEPTH + 1];
	struct kernel unread;
	const struct code_info known = { &unread,	   1,
					 &agent->kernel,   agent,
					 &agent->provider, agent->provider.symbols_version };
	struct sample sample;

	memcpy(record, bytes.next, MIN(size, cursor_left(&bytes)));
	record->record.size = size;
	kernel_init(&unread);
	sample = convert_sample(record, KEY);
	unwind_sample(&known, (struct unwind_limits){ .depth = 127 }, parts_of(record), &sample,
		      frames);

	sent_code_follow(code, &known);
	sent_code_hit(code, &known, sample.ip);
	for (unsigned int i = 0; i < sample.depth; i++)
		sent_code_hit(code, &known, sample.stack[i].ip);
	if (sample.pid != UNKNOWN_ID)
		sent_processes_note(processes, &sample);
	put_sample(output.stream, domain, &sample);
	sent_processes_work(processes, &agent->provider, TIME_FOREVER, TIME_FOREVER);

	sent_processes_destroy(processes);
	sent_code_destroy(code);
	kernel_deinit(&unread);
}

void fuzz(struct cursor input)
{
	g_autoptr(GByteArray) file = encode_file_header();
	struct capture capture = { .sink.submit = keep, .file = file };
	g_autoptr(Stream) stream = stream_create(&capture.sink);
	g_autoptr(Domain) domain = domain_create(KEY, 3, "web");
	const struct session_output output = { stream, KEY, .is_sparse = cursor_left(&input) % 2 };
	struct side_band *band = side_band_create(domain, false, 0);
	struct cursor sample = cursor_take(&input, cursor_uint(&input, 2));
	g_autoptr(Session) session = NULL;

	if (output.is_sparse)
		stream_make_sparse(stream);
	put_domain(stream, domain);
	side_band_receive(band, cursor_take(&input, cursor_left(&input) / 2), true, 1000);
	side_band_receive(band, input, false, 2000);
	store_sample(output, domain, side_band_state(band), sample);
	side_band_end(band);
	side_band_destroy(band);
	put_end(stream);

	/* The agent can neither damage the session nor speak for another domain. */
	session = session_open((struct session_name){ "/dev/null", as_file(file->data, file->len) },
			       NULL);
	g_assert(!session_part(session, 0)->damaged_metadata);
	g_assert(session->domains->len == 1 && !session->xen->images->len);
}
