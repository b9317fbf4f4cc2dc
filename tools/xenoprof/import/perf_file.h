/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A perf.data apart from its records: its byte order, its events, and what it says of the host. */
#ifndef XENOPROF_IMPORT_PERF_FILE_H
#define XENOPROF_IMPORT_PERF_FILE_H

#include <linux/perf_event.h>

#include "util/cursor.h"
#include "util/error.h"

#define PERF_MAGIC_SIZE 8

/* One of the events that were recorded. */
struct perf_attr {
	uint32_t type;
	uint64_t config;
	uint64_t period, frequency; /* One of them is 0. */
	uint64_t sample_type, read_format, branch_type;
	uint64_t user_registers, interrupt_registers;
	unsigned int max_stack;
	bool inherits, has_id_trailer, lacks_user_callers;
	char *name; /* Or NULL. */
	uint32_t event; /* Its index in the session, which the importer sets. */
};

struct perf_file {
	bool is_big_endian, is_pipe;
	bool is_cut; /* The header promises more than the file has, or was never completed. */
	GArray *streams; /* Cursors over the records.  "perf record --threads" writes several. */
	GPtrArray *attrs;
	GHashTable *attrs_by_id;

	/* The features.  Each is NULL or 0 if the file lacks it. */
	char *host, *release, *arch;
	GPtrArray *command_line;
	uint32_t cpus;
	uint64_t first_ns, last_ns; /* Of the samples, by perf's clock. */
	uint64_t wall_ns, clock_ns; /* One moment, by the wall clock and by perf's. */
	GHashTable *build_ids; /* See perf_build_id(). */
};

static inline uint64_t perf_uint(const struct perf_file *file, struct cursor *c, size_t size)
{
	uint64_t value = cursor_uint(c, size);

	return file->is_big_endian ? GUINT64_SWAP_LE_BE(value) >> (64 - 8 * size) : value;
}

bool is_perf_magic(const void *start, size_t size);

/* @parts has the file's bytes, and then those of any further streams.  It must outlive @file. */
bool perf_file_init(struct perf_file *file, const GPtrArray *parts, GError **error);
void perf_file_deinit(struct perf_file *file);
typedef struct perf_file PerfFile;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PerfFile, perf_file_deinit)

static inline struct perf_attr *perf_attr_at(const struct perf_file *file, size_t i)
{
	return file->attrs->pdata[i];
}

/* NULL if no event has that id. */
static inline struct perf_attr *perf_attr_by_id(const struct perf_file *file, uint64_t id)
{
	return g_hash_table_lookup(file->attrs_by_id, GSIZE_TO_POINTER(id));
}

#endif
