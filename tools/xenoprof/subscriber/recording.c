// SPDX-License-Identifier: GPL-2.0-or-later
#include "subscriber/recording.h"

#include <sys/stat.h>

#include "subscriber/marker.h"
#include "util/process.h"
#include "util/text.h"

/* The sink is a writer's first member. */
static struct writer *writer_of(struct sink *sink)
{
	return (struct writer *)sink;
}

static struct sink *begin(void *context, struct session_info *info, GError **error)
{
	struct recording *recording = context;
	const struct recording_options *options = recording->options;
	struct session_name name;
	struct writer *writer;

	if (!options->name(options->context, info, &name, error) ||
	    !(writer = writer_create(name, error)))
		return NULL;
	g_hash_table_insert(recording->names, writer_sink(writer), g_strdup(name.name));
	recording->present = writer;
	recording->nr_sessions++;
	return writer_sink(writer);
}

/* Another command may have recorded under the same name meanwhile. */
static bool sync_file(void *context, struct sink *sink, json_t *file, GError **error)
{
	struct recording *recording = context;
	const struct request *request = &recording->options->request;
	struct writer *writer = writer_of(sink);
	const struct draft *draft = writer_draft(writer);

	if (draft->temporary_path ? !writer_publish(writer, error) : !writer_sync(writer, error))
		return false;
	if (writer != recording->present)
		return true;
	if (!writer_reclaim_name(writer, error))
		return false;

	if (request->flags & REQUEST_IS_FILE) {
		recording->marker = recording->marker ?: marker_create(request->command);
		marker_set_file(recording->marker, draft->path);
		json_set(file, "session", json_text(g_hash_table_lookup(recording->names, sink)));
		json_set(file, "file", json_text(draft->path));
		json_set(file, "earlier_session", json_text(draft->earlier_name));
	}
	return true;
}

static bool check(G_GNUC_UNUSED void *context, struct sink *sink, GError **error)
{
	return writer_check(writer_of(sink), error);
}

static void announce(void *context, const json_t *status)
{
	const struct recording_options *options = ((struct recording *)context)->options;

	if (options->announce)
		options->announce(options->context, status);
}

static void release(void *context, struct sink *sink)
{
	struct recording *recording = context;

	if (recording->present == writer_of(sink))
		recording->present = NULL;
	g_hash_table_remove(recording->names, sink);
	writer_destroy(writer_of(sink));
}

struct recording *recording_start(const struct recording_options *options, int stop_fd,
				  GError **error)
{
	static const struct subscriber_ops ops = { begin, sync_file, sync_file,
						   check, announce,  release };
	struct recording *recording = g_new(struct recording, 1);

	keep_freed_memory();
	*recording = (struct recording){ options,
					 .names = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	recording->subscriber = subscribe(NULL, &options->request, &ops, recording, stop_fd, error);
	if (recording->subscriber)
		return recording;
	recording_close(recording, NULL);
	return NULL;
}

void recording_close(struct recording *recording, const GError *failure)
{
	bool is_background = recording->options->request.flags & REQUEST_IS_BACKGROUND;

	/* Remove the marker first, so that "status" agrees with a "stop" that has returned. */
	if (recording->marker)
		marker_destroy(recording->marker, is_background ? failure : NULL);
	if (recording->subscriber)
		subscriber_leave(recording->subscriber, failure);
	g_hash_table_unref(recording->names);
	g_free(recording);
}

uint64_t recording_bytes(const struct recording *recording)
{
	struct stat status;

	return recording->present && !fstat(writer_draft(recording->present)->fd, &status) ?
		       status.st_size :
		       0;
}
