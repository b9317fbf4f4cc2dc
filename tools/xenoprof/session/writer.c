// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/writer.h"

#include <errno.h>

#include "util/file.h"

#define MAX_QUEUED_BYTES (64 << 20)

struct job {
	enum chunk_kind kind;
	GByteArray *records;
	GBytes *packed; /* Or NULL. */
	size_t unpacked_size;
};

struct writer {
	struct sink sink;
	struct draft draft;
	GThread *thread;
	uint32_t sequence; /* Only the writer's thread uses it. */

	GMutex lock; /* Protects all below. */
	GCond changed;
	GQueue jobs;
	size_t queued_bytes;
	uint64_t submitted, synced;
	int failure; /* An errno. */
	bool closing;
};

/* Returns an errno. */
static int write_job(struct writer *writer, const struct job *job, bool sync)
{
	g_autoptr(GByteArray) chunk = encode_chunk_with_packed(
		job->kind, writer->sequence++, job->records, job->packed, job->unpacked_size);

	if (!write_all(writer->draft.fd, chunk->data, chunk->len) ||
	    (sync && fdatasync(writer->draft.fd) && errno != EINVAL))
		return errno;
	return 0;
}

static void *write_jobs(void *data)
{
	struct writer *writer = data;
	uint64_t done = 0;

	g_mutex_lock(&writer->lock);
	while (writer->jobs.length || !writer->closing) {
		g_autofree struct job *job = g_queue_pop_head(&writer->jobs);
		bool sync = !writer->jobs.length;
		int failure = writer->failure;

		if (!job) {
			g_cond_wait(&writer->changed, &writer->lock);
			continue;
		}

		g_mutex_unlock(&writer->lock);
		failure = failure ?: write_job(writer, job, sync);
		g_mutex_lock(&writer->lock);

		done++;
		writer->failure = failure;
		writer->queued_bytes -= job->records->len + job->unpacked_size;
		if (sync)
			writer->synced = done;
		g_byte_array_unref(job->records);
		g_bytes_unref(job->packed);
		g_cond_broadcast(&writer->changed);
	}
	g_mutex_unlock(&writer->lock);
	return NULL;
}

static void queue_job(struct writer *writer, struct job job)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);

	while (writer->queued_bytes > MAX_QUEUED_BYTES)
		g_cond_wait(&writer->changed, &writer->lock);

	g_queue_push_tail(&writer->jobs, g_memdup2(&job, sizeof(job)));
	writer->queued_bytes += job.records->len + job.unpacked_size;
	writer->submitted++;
	g_cond_broadcast(&writer->changed);
}

static void submit_packed(struct sink *sink, GByteArray *records, GBytes *packed, size_t size)
{
	queue_job((struct writer *)sink,
		  (struct job){ CHUNK_METADATA, records, g_bytes_ref(packed), size });
}

void sink_submit_packed(struct sink *sink, GByteArray *records, GBytes *packed, size_t size)
{
	if (sink->submit_packed) {
		sink->submit_packed(sink, records, packed, size);
		return;
	}
	unpack_records(records, packed, size);
	sink->submit(sink, CHUNK_METADATA, records);
}

static void submit_to_writer(struct sink *sink, enum chunk_kind kind, GByteArray *records)
{
	writer_submit((struct writer *)sink, kind, records);
}

struct sink *writer_sink(struct writer *writer)
{
	return &writer->sink;
}

struct writer *writer_create(struct session_name session, GError **error)
{
	g_autoptr(Writer) writer = g_new0(struct writer, 1);
	g_autoptr(GByteArray) header = encode_file_header();

	writer->sink.submit = submit_to_writer;
	writer->sink.submit_packed = submit_packed;
	g_mutex_init(&writer->lock);
	g_cond_init(&writer->changed);
	if (!draft_init(&writer->draft, session, error))
		return NULL;
	if (!write_all(writer->draft.fd, header->data, header->len)) {
		set_file_error(error, "write", writer->draft.path);
		return NULL;
	}
	writer->thread = g_thread_new("writer", write_jobs, writer);
	return g_steal_pointer(&writer);
}

void writer_destroy(struct writer *writer)
{
	if (!writer)
		return;
	if (writer->thread) {
		g_mutex_lock(&writer->lock);
		writer->closing = true;
		g_cond_broadcast(&writer->changed);
		g_mutex_unlock(&writer->lock);
		g_thread_join(writer->thread);
	}
	draft_deinit(&writer->draft);
	g_cond_clear(&writer->changed);
	g_mutex_clear(&writer->lock);
	g_free(writer);
}

void writer_submit(struct writer *writer, enum chunk_kind kind, GByteArray *records)
{
	queue_job(writer, (struct job){ .kind = kind, .records = records });
}

bool writer_check(struct writer *writer, GError **error)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writer->lock);

	errno = writer->failure;
	return !errno || fail_file(error, "write", writer->draft.path);
}

bool writer_sync(struct writer *writer, GError **error)
{
	g_mutex_lock(&writer->lock);
	for (uint64_t goal = writer->submitted; writer->synced < goal;)
		g_cond_wait(&writer->changed, &writer->lock);
	g_mutex_unlock(&writer->lock);
	return writer_check(writer, error);
}

bool writer_publish(struct writer *writer, GError **error)
{
	return writer_sync(writer, error) && draft_publish(&writer->draft, error);
}

bool writer_reclaim_name(struct writer *writer, GError **error)
{
	return draft_reclaim_name(&writer->draft, error);
}

const struct draft *writer_draft(const struct writer *writer)
{
	return &writer->draft;
}
