/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading a session: one file, or a window of time over several.  Opening it reads the
 * domains and their symbols.  The samples are streamed, and never held.  Damage is
 * skipped and counted.
 */
#ifndef XENOPROF_SESSION_READER_H
#define XENOPROF_SESSION_READER_H

#include "session/chunk.h"
#include "session/spans.h"
#include "session/store.h"

struct session_visitor;
typedef void sample_visitor(void *context, const struct domain *domain,
			    const struct sample *sample);

/*
 * One file of a session.  The parts follow each other on the session's own time, which
 * counts from the start of the first and never runs back, even where the wall clock did.
 */
struct part {
	char *path;
	struct session_info info;
	/* The part's start.  This and all times below are in the session's time. */
	uint64_t offset_ns;
	uint64_t first_ns, last_ns; /* Of its spans. */
	/* The window; 0 and TIME_FOREVER if it does not cut the part. */
	uint64_t since_ns, until_ns;

	/* What the file's keys and numbers stand for in the session. */
	GHashTable *domains; /* NULL if each key stands for itself. */
	uint32_t events[MAX_EVENTS];
	uint64_t has_event; /* A bit for each of the session's events that the part has. */
	GHashTable *programs; /* Borrowed images. */

	/* With several parts, only the part being visited has its spans and processes loaded. */
	struct span_list *spans;
	bool has_read_processes;
	GArray *process_chunks; /* The offsets of the chunks that have processes or late stacks. */
	struct late_stacks *late_stacks; /* Loaded with the processes; or NULL. */

	struct chunk_reader chunks;
	uint64_t damaged_metadata;
};

/* Time within the window at which nothing was recorded, by the wall clock. */
struct gap {
	int64_t since_ns, until_ns;
};

struct session {
	char *path; /* For several files, their directory. */
	struct session_info info; /* The first part's, with the capabilities that all parts have. */
	struct event events[MAX_EVENTS];
	struct domain *xen;
	GPtrArray *domains;
	GPtrArray *warnings;
	GArray *binaries;
	bool is_complete;

	GPtrArray *parts;
	uint64_t bytes; /* The size of all the parts' files. */
	struct window window;
	int64_t since_ns, until_ns; /* The first and last recorded times, by the wall clock. */
	uint64_t elapsed_ns; /* Without the gaps. */
	GArray *gaps;

	/* These are final once the samples have been read. */
	uint64_t damaged_chunks;
	/* More than max_addresses(), so some samples were not counted. */
	bool has_too_many_addresses;

	/*
	 * A hook that may find better symbols for a program.  Most mapped programs are never hit.
	 */
	void (*on_first_hit)(const struct session *session, struct image *program);
	struct finder *finder;

	GPtrArray *by_key;

	/* Domains that have samples, but no record that describes them. */
	size_t nr_placeholders;
	struct domain *last_placeholder;

	/* Set for a live session, which has no file. */
	struct live *live;
	void (*read_live)(struct session *session, const struct session_visitor *visitor,
			  void *context);
};

/*
 * Without a name, opens "current", or else a rotation's latest session.  Without a name but with a
 * window, opens all of a rotation, unless the window counts from a session's start.
 */
struct session *session_open_window(struct session_name name, struct window window, GError **error);

/* Whether session_open_window() failed only because nothing was recorded in the window. */
bool is_empty_window(const GError *error);

static inline struct session *session_open(struct session_name name, GError **error)
{
	return session_open_window(name, (struct window){}, error);
}

void session_destroy(struct session *session);
typedef struct session Session;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_destroy)

/* Any member may be NULL.  A struct process is valid only until its part ends. */
struct session_visitor {
	void (*begin_part)(void *context, const struct part *part);
	sample_visitor *sample;
	sample_visitor *sample_outside; /* For samples outside the window. */
	void (*end_part)(void *context, const struct part *part);

	/*
	 * Called in order of time.  Counts that the window cuts are scaled by the length inside it.
	 */
	void (*vcpu_times)(void *context, const struct part *part, const struct vcpu_times *times);
};

void session_visit(struct session *session, const struct session_visitor *visitor, void *context);

static inline void session_read_samples(struct session *session, sample_visitor *visit,
					void *context)
{
	session_visit(session, &(struct session_visitor){ .sample = visit }, context);
}

/* With no part yet. */
struct session *session_create(void);

/* Duplicate warnings are dropped. */
void session_warn(struct session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline struct part *session_part(const struct session *session, size_t i)
{
	return session->parts->pdata[i];
}

/* The domain with @key, or NULL. */
static inline struct domain *session_domain(const struct session *session, uint32_t key)
{
	return key < session->by_key->len ? session->by_key->pdata[key] : NULL;
}

/* The domain that has @key in the part's file and spans, or NULL. */
static inline struct domain *part_domain(const struct session *session, const struct part *part,
					 uint32_t key)
{
	if (!part->domains)
		return session_domain(session, key);
	return g_hash_table_lookup(part->domains, GUINT_TO_POINTER(key));
}

/* What the wall clock read at the session's @time_ns, which lies in @part. */
static inline int64_t part_clock(const struct part *part, uint64_t time_ns)
{
	time_ns = CLAMP(time_ns, part->first_ns, part->last_ns) - part->offset_ns;
	return MIN(part->info.started_ns + (int64_t)time_ns, MAX_MOMENT_NS);
}

/* The domain that has the hypervisor's main image and facts: Xen, or a Linux host. */
struct domain *session_hypervisor(const struct session *session);

/* Where a frame lies.  Xen's code is the same for all domains.  @process may be NULL. */
struct location session_locate(const struct session *session, const struct domain *domain,
			       const struct process *process, struct frame frame, uint64_t time_ns);

/* @address is as the program's file has it. */
struct location locate_in_program(const struct session *session, struct image *program,
				  uint64_t address);

/* The length of all of its gaps. */
double session_missing_ns(const struct session *session);

bool session_has_processes(const struct session *session);

#endif
