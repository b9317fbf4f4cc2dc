/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields of the kernel's records.  Which ones a record has depends on its event. */
#ifndef XENOPROF_IMPORT_PERF_FIELDS_H
#define XENOPROF_IMPORT_PERF_FIELDS_H

#include "import/perf_records.h"
#include "session/model.h"

struct perf_sample {
	const struct perf_attr *attr;
	unsigned int cpumode;
	uint64_t ip, time_ns, period, cgroup;
	uint32_t pid, tid, cpu; /* Each may be UNKNOWN_ID. */
	struct cursor counts; /* For perf_next_count(); empty unless the sample reads counters. */
	struct cursor chain;
};

static inline bool is_in_guest(unsigned int cpumode)
{
	return cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER;
}

/* Returns false if the record is malformed. */
bool perf_read_sample(const struct perf_file *file, const struct perf_record *record,
		      struct perf_sample *ret);

/* Takes the next counter of a group off the sample.  Returns false after the last. */
bool perf_next_count(const struct perf_file *file, struct perf_sample *sample, uint64_t *id_ret,
		     uint64_t *value_ret);

/* The time of a record that is no sample.  It is 0 for what perf found when it started. */
uint64_t perf_record_time(const struct perf_file *file, const struct perf_record *record);

struct perf_mapping {
	uint32_t pid;
	uint64_t start, end, offset;
	uint64_t device, inode; /* 0 if unknown. */
	char *build_id; /* If the record has one.  The caller frees it. */
	const char *path;
};

/* For both versions of the record.  Returns false if it is malformed. */
bool perf_read_mapping(const struct perf_file *file, const struct perf_record *record,
		       struct perf_mapping *ret);

#endif
