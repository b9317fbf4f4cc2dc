/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Walking over the records of a perf.data, through compression and past damage. */
#ifndef XENOPROF_IMPORT_PERF_RECORDS_H
#define XENOPROF_IMPORT_PERF_RECORDS_H

#include "import/perf_file.h"

/* The types that perf adds to the kernel's. */
enum {
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_TRACING_DATA = 66,
	RECORD_HEADER_BUILD_ID = 67,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_HEADER_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

/* How many times its size a file may unpack to. */
#define MAX_PERF_EXPANSION 1000

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct cursor body; /* Valid only during the visit. */
};

static inline unsigned int record_cpumode(const struct perf_record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* Returns false if the record is malformed. */
typedef bool perf_visitor(void *context, const struct perf_record *record);

struct perf_damage {
	uint64_t places; /* Malformed records, and runs of bytes that are no records. */
	bool is_cut; /* A stream ends inside a record. */
	bool is_too_large; /* It exceeds MAX_PERF_EXPANSION. */
};

/* In the order of the file, which is not the order of time. */
struct perf_damage perf_visit_records(const struct perf_file *file, perf_visitor *visit,
				      void *context);

/* Leaves out what is compressed, which is only ever the kernel's records. */
void perf_visit_plain_records(const struct perf_file *file, perf_visitor *visit, void *context);

#endif
