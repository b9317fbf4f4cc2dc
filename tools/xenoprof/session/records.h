/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing the records of a session.  Each thread that does so has a stream of its own. */
#ifndef XENOPROF_SESSION_RECORDS_H
#define XENOPROF_SESSION_RECORDS_H

#include "session/sample_codec.h"
#include "session/writer.h"

struct stream *stream_create(struct sink *sink);
void stream_destroy(struct stream *stream);
typedef struct stream Stream;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_destroy)

/* From now on a table gets only the symbols that put_symbol_at() asks for. */
void stream_make_sparse(struct stream *stream);

/* Submit all that has been put so far. */
void stream_flush(struct stream *stream);

void put_info(struct stream *stream, const struct session_info *info);
void put_info_without_series(struct stream *stream, struct cursor stored);
void put_event(struct stream *stream, uint32_t index, const struct event *event);
void put_domain(struct stream *stream, const struct domain *domain);
void put_warning(struct stream *stream, const char *text);
void put_end(struct stream *stream);

void put_scheduling(struct stream *stream, uint32_t domain, const struct scheduling *scheduling);

/* These four go into chunks of samples, so that a truncated file stays consistent. */
void put_sample(struct stream *stream, const struct domain *domain, const struct sample *sample);
void put_counts(struct stream *stream, const struct domain *domain);
void put_vcpu_times(struct stream *stream, const struct vcpu_times *times);
void put_clock(struct stream *stream, struct flush_clock clock);

/* Stores the whole stack of a sample that was stored with an incomplete one. */
void put_late_stack(struct stream *stream, const struct sample *sample);

void put_facts(struct stream *stream, uint32_t domain, const struct kernel_facts *facts);
void put_no_symbols(struct stream *stream, uint32_t domain, const char *reason);
void put_binary_entry(struct stream *stream, const struct binary *binary);

/* Stores the domain's no_symbols_reason and its sysroot, if it has them. */
void put_symbol_notes(struct stream *stream, const struct domain *domain);

/* Returns the table's id.  A stream stores equal tables once. */
uint64_t put_table(struct stream *stream, struct symtab *table);

/* In a sparse stream, stores the table's symbol at @offset, unless it is stored already. */
void put_symbol_at(struct stream *stream, struct symtab *table, uint64_t offset);

/* Puts its table too.  Sets the image's id, and returns it. */
uint64_t put_image(struct stream *stream, uint32_t domain, struct image *image);

/* For a copy of a session, in which images keep their ids.  Do not mix it with put_image(). */
void put_image_with_id(struct stream *stream, uint32_t domain, const struct image *image);
void put_image_gone(struct stream *stream, uint64_t id, uint64_t time_ns);

/* These two need the program to have been put into this stream. */
void put_program_symbols(struct stream *stream, const struct image *program);
void put_process_event(struct stream *stream, uint32_t domain, const struct process_event *event);

void put_sysroot(struct stream *stream, uint32_t domain, const char *directory);

/*
 * Only an agent sends these.  put_progress() says that everything has been sent that samples up to
 * @time_ns need.
 */
void put_rules(struct stream *stream, const struct image *image);
void put_progress(struct stream *stream, uint64_t time_ns, bool is_last);

/* The bodies of two records, for callers that store them outside a session. */
void encode_facts(GByteArray *body, const struct kernel_facts *facts);
void encode_image(GByteArray *body, uint32_t domain, const struct image *image, uint64_t table);

#endif
