// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_file.h"

#include "import/perf_features.h"
#include "import/perf_records.h"

#define MAGIC_LITTLE "PERFILE2"
#define MAGIC_BIG "2ELIFREP"
#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define NR_FEATURES 256

#define MAX_ATTRS 4096
#define MAX_IDS (1 << 22)

/* The bit fields of struct perf_event_attr, in the order of their declaration. */
enum { BIT_INHERIT = 1, BIT_FREQ = 10, BIT_SAMPLE_ID_ALL = 18, BIT_EXCLUDE_CALLCHAIN_USER = 22 };

#define EVENT_UPDATE_NAME 2

bool is_perf_magic(const void *start, size_t size)
{
	return cursor_starts_with(cursor_over(start, size), MAGIC_LITTLE, PERF_MAGIC_SIZE) ||
	       cursor_starts_with(cursor_over(start, size), MAGIC_BIG, PERF_MAGIC_SIZE);
}

/* An older perf's attr is shorter, and the fields that it lacks read as 0. */
static uint64_t attr_field(const struct perf_file *file, struct cursor c, size_t at, size_t size)
{
	c = cursor_at(c, at);
	return perf_uint(file, &c, size);
}

#define FIELD(name)                                                 \
	attr_field(file, c, offsetof(struct perf_event_attr, name), \
		   sizeof(((struct perf_event_attr *)0)->name))

/* A big-endian compiler fills each byte of a bit field from its top. */
static bool attr_bit(const struct perf_file *file, struct cursor c, unsigned int bit)
{
	size_t flags_at = offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t);

	return cursor_uint_at(c, flags_at + bit / 8, 1) >>
		       (file->is_big_endian ? 7 - bit % 8 : bit % 8) &
	       1;
}

static void add_attr(struct perf_file *file, struct cursor c, struct cursor ids, size_t *nr_ids)
{
	struct perf_attr *attr;

	if (cursor_left(&c) < PERF_ATTR_SIZE_VER0 || file->attrs->len == MAX_ATTRS)
		return;
	attr = g_new(struct perf_attr, 1);
	*attr = (struct perf_attr){
		.type = FIELD(type),
		.config = FIELD(config),
		.sample_type = FIELD(sample_type),
		.read_format = FIELD(read_format),
		.branch_type = FIELD(branch_sample_type),
		.user_registers = FIELD(sample_regs_user),
		.interrupt_registers = FIELD(sample_regs_intr),
		.max_stack = FIELD(sample_max_stack) ?: PERF_MAX_STACK_DEPTH,
		.inherits = attr_bit(file, c, BIT_INHERIT),
		.has_id_trailer = attr_bit(file, c, BIT_SAMPLE_ID_ALL),
		.lacks_user_callers = attr_bit(file, c, BIT_EXCLUDE_CALLCHAIN_USER),
	};
	*(attr_bit(file, c, BIT_FREQ) ? &attr->frequency : &attr->period) = FIELD(sample_period);
	g_ptr_array_add(file->attrs, attr);
	for (; cursor_left(&ids) >= 8 && *nr_ids < MAX_IDS; ++*nr_ids)
		g_hash_table_insert(file->attrs_by_id, GSIZE_TO_POINTER(perf_uint(file, &ids, 8)),
				    attr);
}

/* Reads an offset and a size at @c.  The result has failed if the file does not hold it all. */
static struct cursor read_section(const struct perf_file *file, struct cursor *c,
				  struct cursor whole)
{
	struct cursor start = cursor_at(whole, perf_uint(file, c, 8));
	struct cursor section = cursor_take(&start, perf_uint(file, c, 8));

	if (c->failed)
		cursor_fail(&section);
	return section;
}

/*
 * The bitmap is an array of the writer's longs.  A 32-bit big-endian writer shows in that the host
 * name, which perf always stores, is in the other half of the first word.
 */
static void read_features(struct perf_file *file, struct cursor bitmap, struct cursor table,
			  struct cursor whole)
{
	struct cursor first = bitmap;
	uint64_t word = perf_uint(file, &first, 8);
	size_t bits =
		!(word >> FEATURE_HOSTNAME & 1) && word >> (32 + FEATURE_HOSTNAME) & 1 ? 32 : 64;

	for (unsigned int feature = 0; feature < NR_FEATURES; feature++) {
		struct cursor section;

		if (feature % bits == 0)
			word = perf_uint(file, &bitmap, bits / 8);
		if (!(word >> feature % bits & 1))
			continue;
		section = read_section(file, &table, whole);
		if (section.failed)
			file->is_cut = true;
		else
			perf_read_feature(file, feature, section);
	}
}

static void read_file_header(struct perf_file *file, struct cursor c, struct cursor whole)
{
	uint64_t attr_size = perf_uint(file, &c, 8);
	struct cursor attrs = read_section(file, &c, whole);
	struct cursor rest = cursor_at(whole, perf_uint(file, &c, 8)), data;
	uint64_t data_size = perf_uint(file, &c, 8);
	size_t nr_ids = 0;

	while (attr_size > SECTION_SIZE && cursor_left(&attrs) >= attr_size) {
		struct cursor attr = cursor_take(&attrs, attr_size - SECTION_SIZE);

		add_attr(file, attr, read_section(file, &attrs, whole), &nr_ids);
	}

	/* perf writes the size and the features last, so a perf that was killed leaves neither. */
	file->is_cut = !data_size || data_size > cursor_left(&rest);
	data = cursor_take(&rest, file->is_cut ? cursor_left(&rest) : data_size);
	g_array_append_val(file->streams, data);
	if (!file->is_cut)
		read_features(file, cursor_at(c, SECTION_SIZE), rest, whole);
}

struct pipe_reader {
	struct perf_file *file;
	size_t nr_ids;
};

/* In a pipe, records take the place of the header's sections. */
static bool read_header_record(void *context, const struct perf_record *record)
{
	struct pipe_reader *reader = context;
	struct perf_file *file = reader->file;
	struct cursor c = record->body;

	if (record->type == RECORD_HEADER_ATTR) {
		struct cursor attr = cursor_take(&c, FIELD(size));

		add_attr(file, attr, c, &reader->nr_ids);
	} else if (record->type == RECORD_HEADER_FEATURE) {
		uint64_t feature = perf_uint(file, &c, 8);

		perf_read_feature(file, feature, c);
	} else if (record->type == RECORD_HEADER_BUILD_ID) {
		perf_read_build_id(file, record->misc, c);
	} else if (record->type == RECORD_EVENT_UPDATE &&
		   perf_uint(file, &c, 8) == EVENT_UPDATE_NAME) {
		struct perf_attr *attr = perf_attr_by_id(file, perf_uint(file, &c, 8));

		if (attr && !attr->name)
			attr->name = g_strdup(cursor_string(&c));
	}
	return true;
}

static void destroy_attr(void *attr)
{
	g_free(((struct perf_attr *)attr)->name);
	g_free(attr);
}

bool perf_file_init(struct perf_file *file, const GPtrArray *parts, GError **error)
{
	const struct cursor whole = cursor_over_bytes(parts->pdata[0]);
	struct cursor c = cursor_at(whole, PERF_MAGIC_SIZE);

	*file = (struct perf_file){
		.is_big_endian = cursor_starts_with(whole, MAGIC_BIG, PERF_MAGIC_SIZE),
		.streams = g_array_new(false, false, sizeof(struct cursor)),
		.attrs = g_ptr_array_new_with_free_func(destroy_attr),
		.attrs_by_id = g_hash_table_new(NULL, NULL),
		.command_line = g_ptr_array_new_with_free_func(g_free),
		.build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	if (!is_perf_magic(whole.next, cursor_left(&whole)))
		return fail(error, "it is not a perf.data; give a file that \"perf record\" wrote");

	file->is_pipe = perf_uint(file, &c, 8) == PIPE_HEADER_SIZE;
	if (file->is_pipe) {
		g_array_append_val(file->streams, c);
		perf_visit_plain_records(file, read_header_record,
					 &(struct pipe_reader){ .file = file });
	} else {
		read_file_header(file, c, whole);
	}
	for (size_t i = 1; i < parts->len; i++) {
		c = cursor_over_bytes(parts->pdata[i]);
		g_array_append_val(file->streams, c);
	}
	return file->attrs->len ||
	       fail(error,
		    "the perf.data is cut or damaged before it describes an event; copy or record it again");
}

void perf_file_deinit(struct perf_file *file)
{
	if (!file->attrs)
		return;
	g_hash_table_unref(file->build_ids);
	g_ptr_array_unref(file->command_line);
	g_hash_table_unref(file->attrs_by_id);
	g_ptr_array_unref(file->attrs);
	g_array_unref(file->streams);
	g_free(file->host);
	g_free(file->release);
	g_free(file->arch);
}
