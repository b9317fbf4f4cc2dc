// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_records.h"

#include <zstd.h>

#include "util/progress.h"

#define HEADER_SIZE sizeof(struct perf_event_header)
#define BUFFER_SIZE (1 << 18) /* More than the largest record. */
#define RECORDS_A_STEP 4096

/* With room for the types that later releases will add. */
#define MAX_KERNEL_TYPE 40
#define MAX_PERF_TYPE 110

/* After damage, this many sound headers in a row mark where records begin again. */
#define SOUND_RUN 4

struct walk {
	const struct perf_file *file;
	perf_visitor *visit;
	void *context;
	struct perf_damage damage;
	uint64_t done;

	/* All compressed records of a stream form one zstd stream, which cuts records anywhere. */
	bool unpacks, is_lost;
	ZSTD_DStream *zstd;
	ZSTD_outBuffer unpacked;
	uint64_t allowance;
};

enum framing { FRAME_WHOLE, FRAME_CUT, FRAME_DAMAGED };

/* Advances @c only past a whole record. */
static enum framing take_record(const struct perf_file *file, struct cursor *c,
				struct perf_record *record)
{
	struct cursor rest = *c, body;
	size_t size;

	record->type = perf_uint(file, &rest, 4);
	record->misc = perf_uint(file, &rest, 2);
	size = perf_uint(file, &rest, 2);
	if (rest.failed)
		return FRAME_CUT;
	if (size < HEADER_SIZE || !record->type || record->type > MAX_PERF_TYPE ||
	    (record->type < RECORD_HEADER_ATTR && (record->type > MAX_KERNEL_TYPE || size % 4)))
		return FRAME_DAMAGED;
	body = record->body = cursor_take(&rest, size - HEADER_SIZE);

	/* These two are followed by data that their size does not count. */
	if (record->type == RECORD_HEADER_TRACING_DATA)
		cursor_bytes(&rest, perf_uint(file, &body, 4));
	else if (record->type == RECORD_AUXTRACE)
		cursor_bytes(&rest, perf_uint(file, &body, 8));
	if (rest.failed)
		return FRAME_CUT;
	*c = rest;
	return FRAME_WHOLE;
}

static bool begins_sound_run(const struct perf_file *file, struct cursor c)
{
	struct perf_record record;

	for (int i = 0; i < SOUND_RUN && (i < 2 || cursor_left(&c)); i++)
		if (take_record(file, &c, &record) != FRAME_WHOLE)
			return false;
	return true;
}

static void skip_damage(const struct perf_file *file, struct cursor *c)
{
	do
		cursor_bytes(c, 1);
	while (cursor_left(c) && !begins_sound_run(file, *c));
}

/* Keeps the start of a record whose end is still packed. */
static void visit_unpacked(struct walk *walk)
{
	struct cursor c = cursor_over(walk->unpacked.dst, walk->unpacked.pos);
	struct perf_record record;
	enum framing framing;

	while ((framing = take_record(walk->file, &c, &record)) == FRAME_WHOLE)
		walk->damage.places += !walk->visit(walk->context, &record);
	walk->unpacked.pos = cursor_left(&c);
	memmove(walk->unpacked.dst, c.next, walk->unpacked.pos);
	walk->is_lost = framing == FRAME_DAMAGED || walk->unpacked.pos == BUFFER_SIZE;
}

static void unpack(struct walk *walk, const struct perf_record *record)
{
	struct cursor c = record->body;
	ZSTD_inBuffer in;
	bool is_full = false;

	if (walk->is_lost)
		return;
	if (record->type == RECORD_COMPRESSED2)
		c = cursor_take(&c, perf_uint(walk->file, &c, 8));
	in = (ZSTD_inBuffer){ c.next, cursor_left(&c), 0 };
	walk->zstd = walk->zstd ?: ZSTD_createDStream();

	while (!walk->is_lost && (in.pos < in.size || is_full)) {
		size_t before = walk->unpacked.pos;

		if (ZSTD_isError(ZSTD_decompressStream(walk->zstd, &walk->unpacked, &in))) {
			walk->is_lost = true;
		} else if (walk->unpacked.pos - before > walk->allowance) {
			walk->is_lost = walk->damage.is_too_large = true;
		} else {
			walk->allowance -= walk->unpacked.pos - before;
			is_full = walk->unpacked.pos == BUFFER_SIZE;
			visit_unpacked(walk);
		}
	}
	walk->damage.places += walk->is_lost;
}

static void walk_stream(struct walk *walk, struct cursor c)
{
	walk->done += cursor_left(&c);
	for (uint64_t count = 0; cursor_left(&c); count++) {
		struct perf_record record;
		enum framing framing = take_record(walk->file, &c, &record);

		if (framing != FRAME_WHOLE) {
			/* A size that is too large looks like a cut, until records follow. */
			skip_damage(walk->file, &c);
			if (framing == FRAME_CUT && !cursor_left(&c))
				walk->damage.is_cut = true;
			else
				walk->damage.places++;
			/* The rest of a zstd stream depends on what was skipped. */
			walk->is_lost |= walk->zstd != NULL;
		} else if (record.type != RECORD_COMPRESSED && record.type != RECORD_COMPRESSED2) {
			walk->damage.places += !walk->visit(walk->context, &record);
		} else if (walk->unpacks) {
			unpack(walk, &record);
		}
		if (count % RECORDS_A_STEP == 0)
			step_advance(walk->done - cursor_left(&c));
	}
	walk->damage.is_cut |= walk->unpacked.pos && !walk->is_lost;
	ZSTD_freeDStream(g_steal_pointer(&walk->zstd));
	walk->unpacked.pos = 0;
	walk->is_lost = false;
}

static uint64_t total_size(const struct perf_file *file)
{
	uint64_t size = 0;

	for (size_t i = 0; i < file->streams->len; i++)
		size += cursor_left(&g_array_index(file->streams, struct cursor, i));
	return size;
}

static struct perf_damage walk_file(struct walk walk)
{
	STEP("importing", total_size(walk.file));
	g_autofree void *buffer = g_malloc(BUFFER_SIZE);

	walk.unpacked = (ZSTD_outBuffer){ buffer, BUFFER_SIZE, 0 };
	walk.allowance = MAX_PERF_EXPANSION * total_size(walk.file);
	for (size_t i = 0; i < walk.file->streams->len; i++)
		walk_stream(&walk, g_array_index(walk.file->streams, struct cursor, i));
	return walk.damage;
}

struct perf_damage perf_visit_records(const struct perf_file *file, perf_visitor *visit,
				      void *context)
{
	return walk_file(
		(struct walk){ .file = file, .visit = visit, .context = context, .unpacks = true });
}

void perf_visit_plain_records(const struct perf_file *file, perf_visitor *visit, void *context)
{
	walk_file((struct walk){ .file = file, .visit = visit, .context = context });
}
