/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Few samples have tags, so tags have their own record, just before the record of samples.  It is
 * run-length encoded: the number of samples with the current tags, and then the new tags.
 */
#ifndef XENOPROF_SESSION_SAMPLE_TAGS_H
#define XENOPROF_SESSION_SAMPLE_TAGS_H

#include "session/model.h"
#include "util/encode.h"

struct tag_writer {
	GByteArray *bytes;
	struct sample_tags last;
	uint64_t run; /* The samples since the last change. */
};

/* Call once for each sample. */
static inline void write_tags(struct tag_writer *writer, const struct sample_tags *tags)
{
	if (memcmp(tags, &writer->last, sizeof(*tags))) {
		put_varint(writer->bytes, writer->run);
		put_varint(writer->bytes, tags->serves);
		put_varint(writer->bytes, tags->service);
		put_varint(writer->bytes, tags->waiter);
		writer->last = *tags;
		writer->run = 0;
	}
	writer->run++;
}

struct tag_reader {
	struct cursor bytes;
	uint64_t run; /* The samples before the next change. */
};

static inline uint64_t read_tag_run(struct cursor *bytes)
{
	return cursor_left(bytes) ? cursor_varint(bytes) : UINT64_MAX;
}

static inline struct tag_reader start_reading_tags(struct cursor bytes)
{
	uint64_t run = read_tag_run(&bytes);

	return (struct tag_reader){ bytes, run };
}

/* Call once for each sample.  If it returns true, call read_tags(). */
static inline bool tags_change(struct tag_reader *reader)
{
	return !reader->run--;
}

static inline struct sample_tags read_tags(struct tag_reader *reader)
{
	struct sample_tags tags = { .serves = cursor_bounded(&reader->bytes, MAX_DOMAIN_KEY) };
	uint64_t service = cursor_varint(&reader->bytes);

	tags.service = service < NR_SERVICES ? service : SERVICE_NONE;
	tags.waiter = cursor_bounded(&reader->bytes, MAX_DOMAIN_KEY);
	reader->run = read_tag_run(&reader->bytes) - 1;
	return reader->bytes.failed ? (struct sample_tags){} : tags;
}

#endif
