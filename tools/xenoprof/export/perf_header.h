/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What surrounds the records of a perf.data: its header, its events and its features. */
#ifndef XENOPROF_EXPORT_PERF_HEADER_H
#define XENOPROF_EXPORT_PERF_HEADER_H

#include "account/account.h"

/* What the samples tell of CPUs. */
struct perf_cpus {
	bool in_samples; /* perf has no way to say that only some samples have a CPU. */
	uint32_t count; /* Greater than any sample's CPU; 0 if unknown. */
};

/* The id by which records name the event in @column. */
static inline uint64_t perf_event_id(size_t column)
{
	return column + 1;
}

/* Appends @text and at least one NUL, up to a multiple of 8 bytes. */
void put_padded_string(GByteArray *to, const char *text);

/* Write the records between these two calls.  Both set errno on failure. */
bool begin_perf_file(FILE *out, const struct account *account);
bool end_perf_file(FILE *out, const struct account *account, struct perf_cpus cpus);

#endif
