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

/* These four lie with the samples, so that a file that is cut short agrees with itself. */
void put_sample(struct stream *stream, const struct domain *domain, const struct sample *sample);
void put_counts(struct stream *stream, const struct domain *domain);
void put_vcpu_times(struct stream *stream, const struct vcpu_times *times);
void put_clock(struct stream *stream, struct flush_clock clock);

/* The whole stack of a sample that was put with less. */
void put_late_stack(struct stream *stream, const struct sample *sample);

void put_facts(struct stream *stream, uint32_t domain, const struct kernel_facts *facts);
void put_no_symbols(struct stream *stream, uint32_t domain, const char *reason);
void put_binary_entry(struct stream *stream, const struct binary *binary);

/* Why it lacks symbols, and its sysroot, as far as it has these. */
void put_symbol_notes(struct stream *stream, const struct domain *domain);

/* Returns its id.  A stream stores equal tables once. */
uint64_t put_table(struct stream *stream, struct symtab *table);

/* In a sparse stream, the table's symbol at @offset, unless that has been put. */
void put_symbol_at(struct stream *stream, struct symtab *table, uint64_t offset);

/* Puts its table too.  Sets the image's id, and returns it. */
uint64_t put_image(struct stream *stream, uint32_t domain, struct image *image);

/* For a copy, in which images keep their ids.  Do not mix it with put_image(). */
void put_image_with_id(struct stream *stream, uint32_t domain, const struct image *image);
void put_image_gone(struct stream *stream, uint64_t id, uint64_t time_ns);

/* These two need the program to have been put into this stream. */
void put_program_symbols(struct stream *stream, const struct image *program);
void put_process_event(struct stream *stream, uint32_t domain, const struct process_event *event);

void put_sysroot(struct stream *stream, uint32_t domain, const char *directory);

/* Only an agent sends these.  The second says that all which samples up to then need is sent. */
void put_rules(struct stream *stream, const struct image *image);
void put_progress(struct stream *stream, uint64_t time_ns, bool is_last);

/* The bodies of two records, for whoever keeps them elsewhere. */
void encode_facts(GByteArray *body, const struct kernel_facts *facts);
void encode_image(GByteArray *body, uint32_t domain, const struct image *image, uint64_t table);

#endif
