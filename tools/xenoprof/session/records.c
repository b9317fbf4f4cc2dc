// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/records.h"

#include "session/sample_tags.h"
#include "session/tables.h"
#include "unwind/rules.h"

#define BLOCK_SIZE (64 << 10)
#define CHUNK_TARGET_SIZE (1 << 20)

struct stored_table {
	uint32_t id;
	uint8_t *has_symbol; /* In a sparse stream, a bit for each symbol that has been stored. */
};

struct stream {
	struct sink *sink;
	GByteArray *samples, *metadata; /* The two chunks that are being filled. */
	GByteArray *body; /* Of the record that is being put. */

	uint8_t block[BLOCK_SIZE + SAMPLE_MAX_BYTES];
	size_t block_used;
	struct sample_codec codec;
	struct tag_writer tags; /* Of the block's samples. */

	GHashTable *described; /* The keys of the domains that the latest sample chunks name. */
	uint32_t last_described;
	size_t bytes_described; /* The bytes of samples since described was last emptied. */

	GHashTable *tables; /* By digest. */
	bool is_sparse;
};

static void free_stored_table(void *table)
{
	g_free(((struct stored_table *)table)->has_symbol);
	g_free(table);
}

struct stream *stream_create(struct sink *sink)
{
	struct stream *stream = g_new0(struct stream, 1);

	stream->sink = sink;
	stream->samples = g_byte_array_new();
	stream->metadata = g_byte_array_new();
	stream->body = g_byte_array_new();
	stream->tags.bytes = g_byte_array_new();
	stream->described = g_hash_table_new(NULL, NULL);
	stream->tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_stored_table);
	return stream;
}

void stream_destroy(struct stream *stream)
{
	if (!stream)
		return;
	g_byte_array_unref(stream->samples);
	g_byte_array_unref(stream->metadata);
	g_byte_array_unref(stream->body);
	g_byte_array_unref(stream->tags.bytes);
	g_hash_table_unref(stream->described);
	g_hash_table_unref(stream->tables);
	g_free(stream);
}

void stream_make_sparse(struct stream *stream)
{
	stream->is_sparse = true;
}

static void append_record(GByteArray *chunk, enum record_type type, const void *body, size_t size)
{
	put_varint(chunk, type);
	put_varint(chunk, size);
	g_byte_array_append(chunk, body, size);
}

static void submit(struct stream *stream, enum chunk_kind kind, GByteArray **chunk)
{
	if (!(*chunk)->len)
		return;
	stream->sink->submit(stream->sink, kind, *chunk);
	*chunk = g_byte_array_new();
}

static void end_record(struct stream *stream, GByteArray *chunk, enum record_type type)
{
	append_record(chunk, type, stream->body->data, stream->body->len);
	g_byte_array_set_size(stream->body, 0);
}

static void end_metadata(struct stream *stream, enum record_type type)
{
	end_record(stream, stream->metadata, type);
	if (stream->metadata->len >= CHUNK_TARGET_SIZE)
		submit(stream, CHUNK_METADATA, &stream->metadata);
}

static void end_block(struct stream *stream)
{
	GByteArray *tags = stream->tags.bytes;

	if (tags->len)
		append_record(stream->samples, RECORD_SAMPLE_TAGS, tags->data, tags->len);
	stream->tags = (struct tag_writer){ .bytes = g_byte_array_set_size(tags, 0) };
	if (stream->block_used)
		append_record(stream->samples, RECORD_SAMPLES, stream->block, stream->block_used);
	stream->block_used = 0;
	stream->codec = (struct sample_codec){};
}

void stream_flush(struct stream *stream)
{
	end_block(stream);
	submit(stream, CHUNK_METADATA, &stream->metadata);
	stream->bytes_described += stream->samples->len;
	submit(stream, CHUNK_SAMPLES, &stream->samples);

	/* At a low rate, domain records in each chunk would be larger than its samples. */
	if (stream->is_sparse && stream->bytes_described < BLOCK_SIZE)
		return;
	stream->bytes_described = 0;
	g_hash_table_remove_all(stream->described);
	stream->last_described = XEN_KEY;
}

void put_info(struct stream *stream, const struct session_info *info)
{
	encode_info(stream->body, info);
	end_metadata(stream, RECORD_INFO);
}

void put_info_without_series(struct stream *stream, struct cursor stored)
{
	copy_info_without_series(stream->body, stored);
	end_metadata(stream, RECORD_INFO);
}

void put_event(struct stream *stream, uint32_t index, const struct event *event)
{
	put_varint(stream->body, index);
	put_string(stream->body, event->name);
	put_string(stream->body, event->kind);
	put_varint(stream->body, event->period);
	end_metadata(stream, RECORD_EVENT);
}

static void encode_domain(GByteArray *body, const struct domain *domain)
{
	put_varint(body, domain->key);
	put_varint(body, domain->domid);
	put_string(body, domain->name);
	put_string(body, domain->uuid);
	put_varint(body, domain->type);
	put_varint(body, domain->vcpus);
	put_varint(body, domain->pvh);
}

void put_domain(struct stream *stream, const struct domain *domain)
{
	encode_domain(stream->body, domain);
	end_metadata(stream, RECORD_DOMAIN);
}

void put_scheduling(struct stream *stream, uint32_t domain, const struct scheduling *scheduling)
{
	put_varint(stream->body, domain);
	encode_scheduling(stream->body, scheduling);
	end_metadata(stream, RECORD_SCHEDULING);
}

void put_warning(struct stream *stream, const char *text)
{
	put_string(stream->body, text);
	end_metadata(stream, RECORD_WARNING);
}

void put_end(struct stream *stream)
{
	stream_flush(stream);
	end_metadata(stream, RECORD_END);
	stream_flush(stream);
}

/* Each sample chunk describes its domains again, so that it survives damage to other chunks. */
static void describe(struct stream *stream, const struct domain *domain)
{
	if (stream->samples->len >= CHUNK_TARGET_SIZE)
		stream_flush(stream);
	if (domain->key == stream->last_described)
		return;
	stream->last_described = domain->key;
	if (g_hash_table_add(stream->described, GUINT_TO_POINTER(domain->key))) {
		encode_domain(stream->body, domain);
		end_record(stream, stream->samples, RECORD_DOMAIN);
	}
}

void put_sample(struct stream *stream, const struct domain *domain, const struct sample *sample)
{
	describe(stream, domain);
	write_tags(&stream->tags, &sample->tags);
	stream->block_used =
		encode_sample(&stream->codec, stream->block + stream->block_used, sample) -
		stream->block;
	if (stream->block_used >= BLOCK_SIZE)
		end_block(stream);
}

void put_counts(struct stream *stream, const struct domain *domain)
{
	describe(stream, domain);
	put_varint(stream->body, domain->key);
	put_varint(stream->body, domain->counts.of[COUNT_LOST]);
	put_varint(stream->body, domain->counts.of[COUNT_FILTERED]);
	put_varint(stream->body, domain->counts.is_final);
	put_varint(stream->body, domain->counts.taken);
	put_varint(stream->body, domain->counts.of[COUNT_THROTTLED]);
	put_varint(stream->body, domain->counts.of[COUNT_AWAKE_NS]);
	put_varint(stream->body, domain->counts.of[COUNT_ASLEEP_NS]);
	put_varint(stream->body, domain->counts.of[COUNT_PROFILER_NS]);
	end_record(stream, stream->samples, RECORD_COUNTS);
}

void put_vcpu_times(struct stream *stream, const struct vcpu_times *times)
{
	if (stream->samples->len >= CHUNK_TARGET_SIZE)
		stream_flush(stream);
	encode_vcpu_times(stream->body, times);
	end_record(stream, stream->samples, RECORD_VCPU_TIMES);
}

void put_clock(struct stream *stream, struct flush_clock clock)
{
	if (stream->samples->len >= CHUNK_TARGET_SIZE)
		stream_flush(stream);
	end_block(stream);
	put_varint(stream->body, clock.sampled_ns);
	put_varint(stream->body, clock.ticks);
	put_varint(stream->body, clock.time_ns);
	put_varint(stream->body, clock.cpus);
	end_record(stream, stream->samples, RECORD_CLOCK);
}

void put_late_stack(struct stream *stream, const struct sample *sample)
{
	GByteArray *body = g_byte_array_set_size(stream->body, SAMPLE_MAX_BYTES);

	g_byte_array_set_size(body, encode_sample(&(struct sample_codec){}, body->data, sample) -
					    body->data);
	end_metadata(stream, RECORD_LATE_STACK);
}

void encode_facts(GByteArray *body, const struct kernel_facts *facts)
{
	put_string(body, facts->build_id);
	put_string(body, facts->release);
	put_string(body, facts->found_by);
	put_varint(body, facts->text_start);
	put_varint(body, facts->text_end);
	put_varint(body, facts->syscall_entry);
	put_varint(body, facts->is_pv);
}

void put_facts(struct stream *stream, uint32_t domain, const struct kernel_facts *facts)
{
	put_varint(stream->body, domain);
	encode_facts(stream->body, facts);
	end_metadata(stream, RECORD_FACTS);
}

void put_no_symbols(struct stream *stream, uint32_t domain, const char *reason)
{
	put_varint(stream->body, domain);
	put_string(stream->body, reason);
	end_metadata(stream, RECORD_NO_SYMBOLS);
}

void put_sysroot(struct stream *stream, uint32_t domain, const char *directory)
{
	put_varint(stream->body, domain);
	put_string(stream->body, directory);
	end_metadata(stream, RECORD_SYSROOT);
}

void put_symbol_notes(struct stream *stream, const struct domain *domain)
{
	if (domain->no_symbols_reason)
		put_no_symbols(stream, domain->key, domain->no_symbols_reason);
	if (domain->sysroot)
		put_sysroot(stream, domain->key, domain->sysroot);
}

void put_binary_entry(struct stream *stream, const struct binary *binary)
{
	put_varint(stream->body, binary->id);
	put_varint(stream->body, binary->size);
	put_string(stream->body, binary->path);
	put_string(stream->body, binary->build_id);
	put_varint(stream->body, binary->has_code);
	put_varint(stream->body, binary->has_dwarf);
	end_metadata(stream, RECORD_BINARY);
}

static uint32_t next_id(struct stream *stream)
{
	return g_atomic_int_add(&stream->sink->last_id, 1) + 1;
}

static void encode_symbol(GByteArray *body, const struct symtab *table, const struct symbol *symbol)
{
	put_varint(body, symbol->offset);
	put_varint(body, symbol->size);
	put_string(body, symtab_name(table, symbol));
}

/* A sparse table begins with its last symbol, so that a reader knows its span. */
static void put_sparse_table(struct stream *stream, struct symtab *table,
			     struct stored_table *stored)
{
	const struct symtab *whole = table_unpack(table);

	if (!whole->count)
		return;
	stored->has_symbol = g_malloc0(whole->count / 8 + 1);
	put_varint(stream->body, stored->id);
	put_string(stream->body, table->digest);
	encode_symbol(stream->body, whole, symtab_at(whole, whole->count - 1));
	end_metadata(stream, RECORD_SPARSE_TABLE);
}

static void put_whole_table(struct stream *stream, const struct symtab *table, uint64_t id)
{
	g_autoptr(GByteArray) symbols = NULL;

	put_varint(stream->body, id);
	if (table->packed) {
		put_varint(stream->metadata, RECORD_TABLE);
		put_varint(stream->metadata, stream->body->len + table->unpacked_size);
		g_byte_array_append(stream->metadata, stream->body->data, stream->body->len);
		g_byte_array_set_size(stream->body, 0);
		sink_submit_packed(stream->sink, stream->metadata, table->packed,
				   table->unpacked_size);
		stream->metadata = g_byte_array_new();
		return;
	}
	symbols = encode_symbols(table);
	g_byte_array_append(stream->body, symbols->data, symbols->len);
	end_metadata(stream, RECORD_TABLE);
}

/* NULL for the empty table. */
static struct stored_table *store_table(struct stream *stream, struct symtab *table)
{
	struct stored_table *stored;

	if (!table->count && !table->packed)
		return NULL;
	stored = g_hash_table_lookup(stream->tables, table_digest(table));
	if (stored)
		return stored;

	stored = g_new0(struct stored_table, 1);
	stored->id = next_id(stream);
	g_hash_table_insert(stream->tables, g_strdup(table->digest), stored);
	if (stream->is_sparse)
		put_sparse_table(stream, table, stored);
	else
		put_whole_table(stream, table, stored->id);
	return stored;
}

uint64_t put_table(struct stream *stream, struct symtab *table)
{
	const struct stored_table *stored = store_table(stream, table);

	return stored ? stored->id : 0;
}

void put_symbol_at(struct stream *stream, struct symtab *table, uint64_t offset)
{
	const struct stored_table *stored = store_table(stream, table);
	const struct symtab *whole = stored && stored->has_symbol ? table_unpack(table) : NULL;
	const struct symbol *symbol = whole ? symtab_find(whole, offset) : NULL;
	size_t index = symbol ? symbol - whole->symbols : 0;

	if (!symbol || stored->has_symbol[index / 8] >> index % 8 & 1)
		return;
	stored->has_symbol[index / 8] |= 1 << index % 8;
	put_varint(stream->body, stored->id);
	encode_symbol(stream->body, whole, symbol);
	end_metadata(stream, RECORD_SYMBOL);
}

void encode_image(GByteArray *body, uint32_t domain, const struct image *image, uint64_t table)
{
	put_varint(body, image->id);
	put_varint(body, domain);
	put_varint(body, table);
	put_varint(body, image->kind);
	put_string(body, image->name);
	put_varint(body, image->base);
	put_varint(body, image->start);
	put_varint(body, image->end);
	put_varint(body, image->from_ns);
	put_varint(body, image->until_ns);
	put_string(body, image->file);
	put_string(body, image->found_by);
	put_string(body, image->build_id);
	put_varint(body, image->verified);
	put_varint(body, image->slide);
	put_string(body, image->slide_found_by);
	if (image->kind == IMAGE_PROGRAM)
		put_string(body, image->path);
}

void put_image_with_id(struct stream *stream, uint32_t domain, const struct image *image)
{
	uint64_t table = put_table(stream, image->table);

	encode_image(stream->body, domain, image, table);
	end_metadata(stream, RECORD_IMAGE);
	if (image->has_all_symbols)
		put_program_symbols(stream, image);
}

uint64_t put_image(struct stream *stream, uint32_t domain, struct image *image)
{
	image->id = next_id(stream);
	put_image_with_id(stream, domain, image);
	return image->id;
}

void put_image_gone(struct stream *stream, uint64_t id, uint64_t time_ns)
{
	put_varint(stream->body, id);
	put_varint(stream->body, time_ns);
	end_metadata(stream, RECORD_IMAGE_GONE);
}

void put_program_symbols(struct stream *stream, const struct image *program)
{
	uint64_t table = put_table(stream, program->table);

	put_varint(stream->body, program->id);
	put_varint(stream->body, table);
	put_varint(stream->body, program->base);
	put_varint(stream->body, program->has_all_symbols);
	end_metadata(stream, RECORD_PROGRAM_SYMBOLS);
}

void put_process_event(struct stream *stream, uint32_t domain, const struct process_event *event)
{
	const struct mapping *mapping = &event->mapping;
	GByteArray *body = stream->body;

	put_varint(body, domain);
	put_varint(body, event->change);
	put_varint(body, event->pid);
	put_varint(body, event->time_ns);
	if (event->change == PROCESS_MAPS) {
		put_varint(body, mapping->start);
		put_varint(body, mapping->end - mapping->start);
		put_varint(body, mapping->start - mapping->bias);
		put_varint(body, mapping->program ? mapping->program->id : 0);
	} else {
		put_string(body, event->name);
		put_varint(body, event->parent);
		if (event->container)
			put_string(body, event->container);
	}
	end_metadata(stream, RECORD_PROCESS);
}

void put_rules(struct stream *stream, const struct image *image)
{
	put_varint(stream->body, image->id);
	put_varint(stream->body, image->rules_base);
	encode_rules(stream->body, image->rules);
	end_metadata(stream, RECORD_UNWIND_RULES);
}

void put_progress(struct stream *stream, uint64_t time_ns, bool is_last)
{
	put_varint(stream->body, time_ns);
	put_varint(stream->body, is_last);
	end_metadata(stream, RECORD_PROGRESS);
}
