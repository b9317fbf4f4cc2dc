// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_fields.h"

#include <sys/sysmacros.h>

#include "import/perf_features.h"

/* From Linux 6.8. */
#define BRANCH_COUNTERS (1 << 19)

#define BRANCH_WORDS 3

/* A sample this far outside the times that the header gives is damaged. */
#define TIME_SLACK_NS (60ULL * NS_PER_SECOND)

/* How many bytes the fields among @fields take, each being a word. */
static size_t size_of(uint64_t type, uint64_t fields)
{
	return 8 * __builtin_popcountll(type & fields);
}

static uint64_t word_at(const struct perf_file *file, struct cursor c, size_t offset)
{
	c = cursor_at(c, offset);
	return perf_uint(file, &c, 8);
}

/* perf makes sure that all events have their id in the same place. */
static const struct perf_attr *attr_of_sample(const struct perf_file *file, struct cursor c)
{
	const struct perf_attr *first = perf_attr_at(file, 0);
	uint64_t type = first->sample_type, id;
	size_t offset = type & PERF_SAMPLE_IDENTIFIER ?
				0 :
				size_of(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
						      PERF_SAMPLE_ADDR);

	if (file->attrs->len == 1 || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return first;
	id = word_at(file, c, offset);
	return id ? perf_attr_by_id(file, id) : first;
}

static struct cursor take_words(struct cursor *c, uint64_t count, size_t size)
{
	return cursor_take(c, count <= UINT16_MAX ? count * size : UINT64_MAX);
}

/* A count is of no use without its id, and a counter outside a group is laid out differently. */
static struct cursor take_counts(const struct perf_file *file, uint64_t format, struct cursor *c)
{
	size_t times =
		size_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
	size_t each = 8 + size_of(format, PERF_FORMAT_ID | PERF_FORMAT_LOST);
	uint64_t count = format & PERF_FORMAT_GROUP ? perf_uint(file, c, 8) : 1;
	struct cursor counts;

	cursor_bytes(c, times);
	counts = take_words(c, count, each);
	return format & PERF_FORMAT_GROUP && format & PERF_FORMAT_ID ? counts :
								       cursor_over(NULL, 0);
}

bool perf_next_count(const struct perf_file *file, struct perf_sample *sample, uint64_t *id_ret,
		     uint64_t *value_ret)
{
	*value_ret = perf_uint(file, &sample->counts, 8);
	*id_ret = perf_uint(file, &sample->counts, 8);
	cursor_bytes(&sample->counts, size_of(sample->attr->read_format, PERF_FORMAT_LOST));
	return !sample->counts.failed;
}

static void skip_registers(const struct perf_file *file, struct cursor *c, uint64_t mask)
{
	if (perf_uint(file, c, 8) != PERF_SAMPLE_REGS_ABI_NONE)
		cursor_bytes(c, size_of(mask, UINT64_MAX));
}

/* Skips from the end of the call chain to the cgroup. */
static void skip_details(const struct perf_file *file, const struct perf_attr *attr,
			 struct cursor *c)
{
	uint64_t type = attr->sample_type, size;

	if (type & PERF_SAMPLE_RAW)
		cursor_bytes(c, perf_uint(file, c, 4));
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		size = perf_uint(file, c, 8);
		cursor_bytes(c, size_of(attr->branch_type, PERF_SAMPLE_BRANCH_HW_INDEX));
		take_words(c, size, 8 * BRANCH_WORDS + size_of(attr->branch_type, BRANCH_COUNTERS));
	}
	if (type & PERF_SAMPLE_REGS_USER)
		skip_registers(file, c, attr->user_registers);
	if (type & PERF_SAMPLE_STACK_USER && (size = perf_uint(file, c, 8))) {
		cursor_bytes(c, size);
		cursor_bytes(c, 8);
	}
	cursor_bytes(c, size_of(type, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT |
					      PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION));
	if (type & PERF_SAMPLE_REGS_INTR)
		skip_registers(file, c, attr->interrupt_registers);
	cursor_bytes(c, size_of(type, PERF_SAMPLE_PHYS_ADDR));
}

static bool is_possible_time(const struct perf_file *file, uint64_t time_ns)
{
	if (time_ns > MAX_TIME_NS)
		return false;
	if (!time_ns || !file->first_ns || file->last_ns < file->first_ns)
		return true;
	return time_ns + TIME_SLACK_NS >= file->first_ns &&
	       time_ns - MIN(time_ns, TIME_SLACK_NS) <= file->last_ns;
}

bool perf_read_sample(const struct perf_file *file, const struct perf_record *record,
		      struct perf_sample *ret)
{
	struct cursor c = record->body;
	const struct perf_attr *attr = attr_of_sample(file, c);
	uint64_t type;

	if (!attr)
		return false;
	type = attr->sample_type;
	*ret = (struct perf_sample){ .attr = attr,
				     .cpumode = record_cpumode(record),
				     .period = attr->period,
				     .pid = UNKNOWN_ID,
				     .tid = UNKNOWN_ID,
				     .cpu = UNKNOWN_ID };
	ret->counts = ret->chain = cursor_over(NULL, 0);

	cursor_bytes(&c, size_of(type, PERF_SAMPLE_IDENTIFIER));
	if (type & PERF_SAMPLE_IP)
		ret->ip = perf_uint(file, &c, 8);
	if (type & PERF_SAMPLE_TID) {
		ret->pid = perf_uint(file, &c, 4);
		ret->tid = perf_uint(file, &c, 4);
	}
	if (type & PERF_SAMPLE_TIME)
		ret->time_ns = perf_uint(file, &c, 8);
	cursor_bytes(&c, size_of(type, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	if (type & PERF_SAMPLE_CPU) {
		ret->cpu = perf_uint(file, &c, 4);
		cursor_bytes(&c, 4);
	}
	if (type & PERF_SAMPLE_PERIOD)
		ret->period = perf_uint(file, &c, 8);
	if (type & PERF_SAMPLE_READ)
		ret->counts = take_counts(file, attr->read_format, &c);
	if (type & PERF_SAMPLE_CALLCHAIN)
		ret->chain = take_words(&c, perf_uint(file, &c, 8), 8);
	if (type & PERF_SAMPLE_CGROUP) {
		skip_details(file, attr, &c);
		ret->cgroup = perf_uint(file, &c, 8);
	}
	return !c.failed && ret->period <= MAX_COUNT && is_possible_time(file, ret->time_ns);
}

uint64_t perf_record_time(const struct perf_file *file, const struct perf_record *record)
{
	const struct perf_attr *attr = perf_attr_at(file, 0);
	size_t size = cursor_left(&record->body), from_end;

	if (attr->has_id_trailer && attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		attr = perf_attr_by_id(file, word_at(file, record->body, size - 8)) ?: attr;
	if (!attr->has_id_trailer || !(attr->sample_type & PERF_SAMPLE_TIME))
		return 0;
	from_end = size_of(attr->sample_type, PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
						      PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
						      PERF_SAMPLE_IDENTIFIER);
	return MIN(word_at(file, record->body, size - from_end), MAX_TIME_NS);
}

bool perf_read_mapping(const struct perf_file *file, const struct perf_record *record,
		       struct perf_mapping *ret)
{
	struct cursor c = record->body, identity = cursor_over(NULL, 0);

	*ret = (struct perf_mapping){ .pid = perf_uint(file, &c, 4) };
	cursor_bytes(&c, 4);
	ret->start = perf_uint(file, &c, 8);
	if (__builtin_add_overflow(ret->start, perf_uint(file, &c, 8), &ret->end))
		ret->end = UINT64_MAX;
	ret->offset = perf_uint(file, &c, 8);
	if (record->type == PERF_RECORD_MMAP2) {
		identity = cursor_take(&c, 24);
		cursor_bytes(&c, 8); /* Its protection and flags. */
	}
	if (!(ret->path = cursor_string(&c)))
		return false;

	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		ret->build_id =
			format_build_id(cursor_at(identity, 4), cursor_uint_at(identity, 0, 1));
	} else {
		uint32_t major = perf_uint(file, &identity, 4);

		ret->device = makedev(major, perf_uint(file, &identity, 4));
		ret->inode = perf_uint(file, &identity, 8);
	}
	return true;
}
