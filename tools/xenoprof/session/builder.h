/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Making a session.  The builder owns the file, gives the domains their keys, and turns
 * spans and their counts into the running totals that are stored.  It belongs to one thread.
 * Another thread can add symbols through a stream of its own on the writer's sink.
 */
#ifndef XENOPROF_SESSION_BUILDER_H
#define XENOPROF_SESSION_BUILDER_H

#include "session/records.h"
#include "session/spans.h"

struct builder {
	struct writer *writer;
	struct stream *stream; /* For symbols, processes and warnings. */

	/* The caller fills these in, and the builder frees them. */
	struct session_info info;
	struct event events[MAX_EVENTS];

	struct domain *xen;
	GPtrArray *domains; /* In the order of their keys, which count from 1. */
	size_t nr_put_domains; /* How many domains have been stored, including Xen. */
	GPtrArray *counted; /* The domains whose counts have changed in this span. */
	GByteArray *is_counted; /* By domain key. */
	struct flush_clock clock; /* At the end of the last span. */
	uint64_t samples;
};

struct builder *builder_create(struct session_name session, GError **error);

/* Deletes the session, unless it was published. */
void builder_destroy(struct builder *builder);
typedef struct builder Builder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, builder_destroy)

/* Stores the info and the events. */
void builder_put_settings(struct builder *builder);

/* NULL once there are MAX_DOMAIN_KEY domains.  @name may be NULL. */
struct domain *builder_add_domain(struct builder *builder, uint32_t domid, const char *name);

/* Stores Xen and the domains that have not been stored yet, with all but their images. */
void builder_put_domains(struct builder *builder);

static inline void builder_add_sample(struct builder *builder, const struct domain *domain,
				      const struct sample *sample)
{
	put_sample(builder->stream, domain, sample);
	builder->samples++;
}

/* Adds to a count in the current span.  A total saturates at max_count(). */
void builder_count(struct builder *builder, struct domain *domain, enum count count,
		   uint64_t amount);

/* Sets Xen's final count of the samples that it took of the domain. */
void builder_set_taken(struct builder *builder, struct domain *domain, uint64_t taken);

/*
 * Stores the counts, and a clock record with the times, ticks and CPUs of @span.  @span must not
 * begin before the previous span ended, and any time between them is a pause.
 */
void builder_end_span(struct builder *builder, struct span span);

/* Hands all records so far to the writer, and reports any earlier failure without waiting. */
bool builder_flush(struct builder *builder, GError **error);

/* Gives the session its name, so that it can be read while it grows. */
bool builder_publish(struct builder *builder, GError **error);

/* Waits until everything is on the disk, and publishes the session if it is not yet published. */
bool builder_finish(struct builder *builder, bool is_complete, GError **error);

static inline const struct draft *builder_draft(const struct builder *builder)
{
	return writer_draft(builder->writer);
}

/* The times of the first and the last sample that has a timestamp. */
struct sample_times {
	uint64_t first_ns, last_ns;
};

#define NO_SAMPLE_TIMES ((struct sample_times){ UINT64_MAX, 0 })

static inline void note_time_range(struct sample_times *times, uint64_t from_ns, uint64_t until_ns)
{
	times->first_ns = MIN(times->first_ns, from_ns);
	times->last_ns = MAX(times->last_ns, until_ns);
}

static inline void note_sample_time(struct sample_times *times, const struct sample *sample)
{
	if (!(sample->flags & SAMPLE_UNTIMED))
		note_time_range(times, sample->time_ns, sample->time_ns);
}

/*
 * The single span of a session of which only the samples and the length are known.  It begins as
 * early as the samples allow.  A length of 0 means the time from the first sample to the last.
 */
struct span implied_span(struct sample_times times, uint64_t length_ns);

#endif
