// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/samples.h"

#include <math.h>

#include "session/late_stacks.h"
#include "session/metadata.h"
#include "session/sample_tags.h"
#include "util/progress.h"
#include "util/relay.h"

/*
 * Chunks are small at a low rate, and passing each between threads would cost more than unpacking
 * it.
 */
#define BLOCK_BYTES (256 << 10)
#define BLOCK_CHUNKS 1024

/*
 * Placeholder domains appear too late to count in the limit of intervals times domains.  Past this
 * number, the last one is reused.
 */
#define MAX_PLACEHOLDERS 16

/* Consecutive chunks that a second thread has unpacked. */
struct block {
	GByteArray *records;
	size_t count, sizes[BLOCK_CHUNKS];
	uint64_t offset; /* How far the file has been read. */
	bool is_last;
};

static void fill_block(void *chunks, void *data)
{
	struct block *block = data;
	struct cursor chunk;

	block->records = g_byte_array_new();
	for (block->count = 0; block->count < BLOCK_CHUNKS && block->records->len < BLOCK_BYTES;) {
		if ((block->is_last = !chunk_reader_next(chunks, CHUNK_SAMPLES, &chunk)))
			break;
		g_byte_array_append(block->records, chunk.next, cursor_left(&chunk));
		block->sizes[block->count++] = cursor_left(&chunk);
	}
	block->offset = ((struct chunk_reader *)chunks)->offset;
	if (!block->count)
		g_clear_pointer(&block->records, g_byte_array_unref);
}

/* For a domain key that no record describes. */
static struct domain *add_placeholder(struct session *session, struct part *part, uint32_t key)
{
	if (session->nr_placeholders == MAX_PLACEHOLDERS)
		return session->last_placeholder;
	session->nr_placeholders++;
	session->last_placeholder =
		part->domains ? add_domain(session) : ensure_domain(session, key);
	if (part->domains)
		g_hash_table_insert(part->domains, GUINT_TO_POINTER(key),
				    session->last_placeholder);
	return session->last_placeholder;
}

/* The session's key for the file's @key, or 0 if no record describes that domain. */
static uint32_t session_key(const struct sample_pass *pass, uint32_t key)
{
	const struct domain *domain = part_domain(pass->session, pass->part, key);

	return domain ? domain->key : 0;
}

static struct sample_tags session_tags(const struct sample_pass *pass, struct sample_tags tags)
{
	tags.serves = session_key(pass, tags.serves);
	tags.waiter = session_key(pass, tags.waiter);
	if (!tags.serves)
		tags.service = SERVICE_NONE;
	return tags;
}

static void read_samples(const struct sample_pass *pass, struct cursor *c, struct cursor tag_bytes)
{
	const struct session_visitor *visitor = pass->visitor;
	struct session *session = pass->session;
	struct part *part = pass->part;
	struct tag_reader tags = start_reading_tags(tag_bytes);

	/* What comes after a part's last clock must not reach into the next part. */
	uint64_t last_ns = session->parts->len > 1 ? part->last_ns - part->offset_ns : TIME_FOREVER;
	struct frame frames[MAX_STACK_DEPTH];
	struct sample_codec codec = {};
	struct sample *sample = &codec.last;
	const struct domain *domain = session->xen;
	uint32_t last_key = XEN_KEY;

	while (cursor_left(c) && decode_sample(&codec, c, frames)) {
		const uint32_t key = sample->domain, event = sample->event;
		const uint64_t time_ns = sample->time_ns;
		sample_visitor *visit = visitor->sample;

		if (part->late_stacks && sample->flags & SAMPLE_CUT_SHORT)
			late_stacks_apply(part->late_stacks, sample, frames);
		if (tags_change(&tags))
			sample->tags = session_tags(pass, read_tags(&tags));
		if (key != last_key)
			domain = part_domain(session, part, last_key = key) ?:
					 add_placeholder(session, part, key);

		/*
		 * Changed in place, and undone afterwards: a copy would stall on each field just
		 * stored.
		 */
		sample->domain = domain->key;
		sample->event = part->events[event];
		sample->time_ns = part->offset_ns + MIN(time_ns, last_ns);
		if (sample->time_ns < part->since_ns ||
		    (sample->time_ns >= part->until_ns && part->until_ns != TIME_FOREVER))
			visit = visitor->sample_outside;
		if (visit)
			visit(pass->context, domain, sample);
		sample->domain = key;
		sample->event = event;
		sample->time_ns = time_ns;
	}
}

static void keep_share(const struct sample_pass *pass, GArray *counts, double share)
{
	size_t kept = 0;

	for (size_t i = 0; i < counts->len; i++) {
		struct vcpu_count count = *vcpu_count_at(counts, i);

		count.domain = session_key(pass, count.domain);
		if (count.kind == WAITED_BEHIND)
			count.index = session_key(pass, count.index);
		if (share < 1)
			count.amount = llround(count.amount * share);
		if (count.domain && count.amount)
			*vcpu_count_at(counts, kept++) = count;
	}
	g_array_set_size(counts, kept);
}

static void read_vcpu_times(struct sample_pass *pass, struct cursor *c)
{
	const struct part *part = pass->part;
	g_autoptr(GArray) counts = vcpu_counts_create();
	struct vcpu_times times = { .counts = counts };
	double length_ns;

	if (!decode_vcpu_times(c, &times))
		return;
	length_ns = times.until_ns - times.from_ns;
	times.from_ns = MAX(MAX(times.from_ns + part->offset_ns, pass->vcpus_until_ns),
			    MAX(part->since_ns, part->first_ns));
	times.until_ns = MIN(times.until_ns + part->offset_ns, MIN(part->until_ns, part->last_ns));
	if (times.from_ns >= times.until_ns)
		return;
	pass->vcpus_until_ns = times.until_ns;
	keep_share(pass, counts, (times.until_ns - times.from_ns) / length_ns);
	pass->visitor->vcpu_times(pass->context, part, &times);
}

bool read_sample_chunk(struct sample_pass *pass, struct cursor chunk)
{
	struct cursor body, tags = {};
	bool is_good = true;
	uint64_t type;

	for (; next_record(&chunk, &type, &body); is_good &= !body.failed) {
		if (type == RECORD_SAMPLES)
			read_samples(pass, &body, tags);
		else if (type == RECORD_VCPU_TIMES && pass->visitor->vcpu_times)
			read_vcpu_times(pass, &body);
		tags = type == RECORD_SAMPLE_TAGS ? body : (struct cursor){};
	}
	return is_good && !chunk.failed;
}

static void read_block(struct sample_pass *pass, struct block *block)
{
	g_autoptr(GByteArray) records = g_steal_pointer(&block->records);
	struct cursor all = cursor_over(records->data, records->len);

	for (size_t i = 0; i < block->count; i++)
		pass->session->damaged_chunks +=
			!read_sample_chunk(pass, cursor_take(&all, block->sizes[i]));
}

void read_samples_of_part(struct session *session, struct part *part, uint64_t bytes_before,
			  const struct session_visitor *visitor, void *context)
{
	struct sample_pass pass = { session, part, visitor, context, 0 };
	struct relay *relay;

	chunk_reader_rewind(&part->chunks);
	relay = relay_create(sizeof(struct block), fill_block, &part->chunks);
	for (;;) {
		struct block *block = relay_take(relay);

		if (block->count)
			read_block(&pass, block);
		step_advance(bytes_before + block->offset);
		if (block->is_last)
			break;
		relay_give(relay, block);
	}
	relay_finish(relay);
	session->damaged_chunks += part->chunks.damaged_chunks + part->damaged_metadata;
}
