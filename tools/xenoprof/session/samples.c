// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/samples.h"

#include "session/metadata.h"
#include "session/sample_codec.h"
#include "util/progress.h"
#include "util/relay.h"

/* Enough that to hand a block over costs little, and few enough to stay in a core's cache. */
#define BLOCK_SAMPLES 4096
#define BLOCK_FRAMES (32 * MAX_STACK_DEPTH)

struct block {
	size_t count;
	uint64_t offset; /* How far the file has been read. */
	bool is_last;
	struct sample samples[BLOCK_SAMPLES];
	struct frame frames[BLOCK_FRAMES];
};

/* It runs on a second core, ahead of the visitor. */
struct decoder {
	struct part *part;
	uint64_t last_ns;
	struct cursor chunk, record;
	struct sample_codec codec;
	bool has_bad_record;
	uint64_t damaged_chunks;
};

static bool next_record_of_samples(struct decoder *decoder)
{
	uint64_t type;

	decoder->codec = (struct sample_codec){};
	do {
		decoder->has_bad_record |= decoder->record.failed;
		while (!next_record(&decoder->chunk, &type, &decoder->record)) {
			decoder->damaged_chunks += decoder->has_bad_record || decoder->chunk.failed;
			decoder->has_bad_record = false;
			decoder->chunk = decoder->record = cursor_over(NULL, 0);
			if (!chunk_reader_next(&decoder->part->chunks, CHUNK_SAMPLES,
					       &decoder->chunk))
				return false;
		}
	} while (type != RECORD_SAMPLES);
	return true;
}

static void fill_block(void *context, void *data)
{
	struct decoder *decoder = context;
	const struct part *part = decoder->part;
	struct block *block = data;
	size_t count = 0, frames = 0;
	bool has_more = true;

	while (has_more && count < BLOCK_SAMPLES && frames + MAX_STACK_DEPTH <= BLOCK_FRAMES) {
		if (!cursor_left(&decoder->record)) {
			has_more = next_record_of_samples(decoder);
		} else if (decode_sample(&decoder->codec, &decoder->record,
					 block->frames + frames)) {
			struct sample *sample = &block->samples[count++];

			*sample = decoder->codec.last;
			sample->event = part->events[sample->event];
			sample->time_ns = part->offset_ns + MIN(sample->time_ns, decoder->last_ns);
			frames += sample->depth;
		}
	}
	block->count = count;
	block->offset = part->chunks.offset;
	block->is_last = !has_more;
}

/* No record tells of it, so it stays nameless. */
static struct domain *add_stand_in(struct session *session, struct part *part, uint32_t key)
{
	if (!part->domains)
		return need_domain(session, key);
	if (key >= part->domains->len)
		g_ptr_array_set_size(part->domains, key + 1);
	return part->domains->pdata[key] =
		       need_domain(session, MIN(session->by_key->len, MAX_DOMAIN_KEY));
}

static void visit_samples(struct session *session, struct part *part, struct sample *samples,
			  size_t count, const struct session_visitor *visitor, void *context)
{
	for (struct sample *sample = samples; sample < samples + count; sample++) {
		const struct domain *domain = part_domain(session, part, sample->domain) ?:
						      add_stand_in(session, part, sample->domain);
		sample_visitor *visit = visitor->sample;

		/* To write would take the line from the other core's cache. */
		if (sample->domain != domain->key)
			sample->domain = domain->key;
		if (sample->time_ns < part->since_ns ||
		    (sample->time_ns >= part->until_ns && part->until_ns != TIME_FOREVER))
			visit = visitor->sample_outside;
		if (visit)
			visit(context, domain, sample);
	}
}

void read_samples_of_part(struct session *session, struct part *part, uint64_t bytes_before,
			  const struct session_visitor *visitor, void *context)
{
	struct decoder decoder = { .part = part, .last_ns = TIME_FOREVER };
	struct relay *relay;

	/* What comes after a part's last clock must not reach into the next part. */
	if (session->parts->len > 1)
		decoder.last_ns = part->last_ns - part->offset_ns;
	chunk_reader_rewind(&part->chunks);
	relay = relay_create(sizeof(struct block), fill_block, &decoder);
	for (;;) {
		struct block *block = relay_take(relay);

		visit_samples(session, part, block->samples, block->count, visitor, context);
		step_advance(bytes_before + block->offset);
		if (block->is_last)
			break;
		relay_give(relay, block);
	}
	relay_finish(relay);
	session->damaged_chunks +=
		decoder.damaged_chunks + part->chunks.damaged_chunks + part->damaged_metadata;
}

void read_samples_of_record(struct session *session, struct part *part, struct cursor *c,
			    const struct session_visitor *visitor, void *context)
{
	struct frame frames[MAX_STACK_DEPTH];
	struct sample_codec codec = {};

	while (cursor_left(c) && decode_sample(&codec, c, frames))
		visit_samples(session, part, &codec.last, 1, visitor, context);
}
