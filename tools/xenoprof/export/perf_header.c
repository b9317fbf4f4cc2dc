// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/perf_header.h"

#include <linux/perf_event.h>

#include "util/encode.h"
#include "util/text.h"

#define MAGIC "PERFILE2"
#define HEADER_SIZE 104
#define SECTION_SIZE 16 /* An offset and a size. */
#define ID_SIZE 8

/* The oldest layout that has all we need, since perf refuses one that is newer than itself. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER5

/* The bits of the header.  Their sections follow the data, in this order. */
enum feature {
	FEATURE_HOSTNAME = 3,
	FEATURE_ARCH = 6,
	FEATURE_NR_CPUS = 7,
	FEATURE_EVENT_NAMES = 12
};

static uint64_t feature_bits(struct perf_cpus cpus)
{
	return 1 << FEATURE_HOSTNAME | 1 << FEATURE_ARCH | !!cpus.count << FEATURE_NR_CPUS |
	       1 << FEATURE_EVENT_NAMES;
}

static size_t padded_size(const char *text)
{
	return (strlen(text) + 8) & ~7;
}

void put_padded_string(GByteArray *to, const char *text)
{
	g_byte_array_append(to, (const uint8_t *)text, strlen(text));
	put_uint(to, 0, padded_size(text) - strlen(text));
}

static void put_sized_string(GByteArray *to, const char *text)
{
	g_autofree char *safe = escape_for_terminal(text);

	put_uint(to, padded_size(safe), 4);
	put_padded_string(to, safe);
}

static void put_section(GByteArray *to, uint64_t offset, uint64_t size)
{
	put_uint(to, offset, 8);
	put_uint(to, size, 8);
}

static void put_attr(GByteArray *to, const struct account *account, struct perf_cpus cpus,
		     size_t column)
{
	const struct event *event = &account->session->events[account->columns.events[column]];
	uint64_t rate = account->session->info.rate;
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = ATTR_SIZE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = event->period ?:
					 rate  ?:
						 1,
		.freq = !event->period && rate,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
			       (cpus.in_samples ? PERF_SAMPLE_CPU : 0) |
			       (account->has_stacks ? PERF_SAMPLE_CALLCHAIN : 0),
		.sample_id_all = true,
		/*
		 * All code is shown to perf as user code, so that it does not look at the local
		 * kernel.
		 */
		.exclude_kernel = true,
	};

	g_byte_array_append(to, (const uint8_t *)&attr, ATTR_SIZE);
}

static void put_event_names(GByteArray *to, const struct account *account, struct perf_cpus cpus)
{
	put_uint(to, account->columns.count, 4);
	put_uint(to, ATTR_SIZE, 4);
	for (size_t i = 0; i < account->columns.count; i++) {
		put_attr(to, account, cpus, i);
		put_uint(to, 1, 4);
		put_sized_string(to, account->session->events[account->columns.events[i]].name ?:
					     "cpu-clock");
		put_uint(to, perf_event_id(i), ID_SIZE);
	}
}

static void put_cpu_counts(GByteArray *to, const struct account *account, struct perf_cpus cpus)
{
	put_uint(to, cpus.count, 4); /* Available. */
	put_uint(to, MIN(account->session->info.cpus ?: cpus.count, cpus.count), 4); /* Online. */
}

static void put_feature(GByteArray *to, const struct account *account, struct perf_cpus cpus,
			enum feature feature)
{
	if (feature == FEATURE_EVENT_NAMES)
		put_event_names(to, account, cpus);
	else if (feature == FEATURE_NR_CPUS)
		put_cpu_counts(to, account, cpus);
	else if (feature == FEATURE_ARCH)
		put_sized_string(to, account->session->info.arch ?: "unknown");
	else
		put_sized_string(to, account->session->info.host ?: "unknown");
}

static uint64_t data_offset(const struct account *account)
{
	return HEADER_SIZE + account->columns.count * (ATTR_SIZE + SECTION_SIZE + ID_SIZE);
}

bool begin_perf_file(FILE *out, const struct account *account)
{
	return !fseeko(out, data_offset(account), SEEK_SET);
}

static void write_features(FILE *out, const struct account *account, struct perf_cpus cpus,
			   uint64_t offset)
{
	g_autoptr(GByteArray) table = g_byte_array_new(), bodies = g_byte_array_new();

	offset += __builtin_popcountll(feature_bits(cpus)) * SECTION_SIZE;
	for (uint64_t bits = feature_bits(cpus); bits; bits &= bits - 1) {
		size_t start = bodies->len;

		put_feature(bodies, account, cpus, __builtin_ctzll(bits));
		put_section(table, offset + start, bodies->len - start);
	}
	fwrite(table->data, 1, table->len, out);
	fwrite(bodies->data, 1, bodies->len, out);
}

static void write_header(FILE *out, const struct account *account, struct perf_cpus cpus,
			 uint64_t data_end)
{
	size_t events = account->columns.count, attrs_size = events * (ATTR_SIZE + SECTION_SIZE);
	g_autoptr(GByteArray) header = g_byte_array_new();

	g_byte_array_append(header, (const uint8_t *)MAGIC, strlen(MAGIC));
	put_uint(header, HEADER_SIZE, 8);
	put_uint(header, ATTR_SIZE + SECTION_SIZE, 8);
	put_section(header, HEADER_SIZE, attrs_size);
	put_section(header, data_offset(account), data_end - data_offset(account));
	put_section(header, 0, 0); /* Event types, which are obsolete. */
	put_uint(header, feature_bits(cpus), 8);
	while (header->len < HEADER_SIZE)
		put_uint(header, 0, 8);

	for (size_t i = 0; i < events; i++) {
		put_attr(header, account, cpus, i);
		put_section(header, HEADER_SIZE + attrs_size + i * ID_SIZE, ID_SIZE);
	}
	for (size_t i = 0; i < events; i++)
		put_uint(header, perf_event_id(i), ID_SIZE);
	fwrite(header->data, 1, header->len, out);
}

bool end_perf_file(FILE *out, const struct account *account, struct perf_cpus cpus)
{
	off_t data_end = ftello(out);

	write_features(out, account, cpus, data_end);
	if (data_end < 0 || fseeko(out, 0, SEEK_SET))
		return false;
	write_header(out, account, cpus, data_end);
	return true;
}
