// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/side_band.h"

#include "session/decode.h"

#define MAX_RECORD_BYTES (48 << 20)
#define MAX_GUEST_IMAGES 65536
#define MAX_LIVE_ENTRIES (1 << 20)

/* Each record costs at least this much of the allowance, but for those about processes. */
#define RECORD_COST 512

/* A guest may send that many at once, and then this many a second. */
#define EVENT_BURST (1 << 20)
#define EVENTS_A_SECOND 10000

#define FROM_AGENT "the guest's agent"

struct side_band {
	struct side_band_options options;
	struct side_band_state state;
	GByteArray *partial;
	struct definitions known;
	GPtrArray *images;

	/* Of all the agents that it has had. */
	uint64_t bytes_spent, events;
	uint64_t now_ns;
};

struct side_band *side_band_create(const struct side_band_options *options)
{
	struct side_band *band = g_new0(struct side_band, 1);

	band->options = *options;
	band->partial = g_byte_array_new();
	return band;
}

static void forget_agent(struct side_band *band)
{
	g_clear_pointer(&band->state.processes, process_table_destroy);
	definitions_deinit(&band->known);
	g_clear_pointer(&band->images, g_ptr_array_unref);
}

void side_band_destroy(struct side_band *band)
{
	forget_agent(band);
	g_byte_array_unref(band->partial);
	g_free(band);
}

struct side_band_state *side_band_state(struct side_band *band)
{
	return &band->state;
}

static void note_event(struct side_band *band, const struct process_event *event)
{
	process_table_apply(band->state.processes, event);
	if (event->change != PROCESS_GONE || stream_is_live(band->options.stream))
		put_process_event(band->options.stream, band->options.domain->key, event);
}

void side_band_end(struct side_band *band)
{
	if (!band->state.is_open)
		return;
	note_event(band, &(struct process_event){ .change = PROCESSES_UNKNOWN,
						  .time_ns = band->state.told_until_ns + 1 });
	band->state.is_open = false;
}

static void give_up(struct side_band *band, const char *fault)
{
	side_band_end(band);
	band->state.fault = fault;
}

static bool spend(struct side_band *band, uint64_t bytes)
{
	band->bytes_spent += bytes;
	if (band->bytes_spent <= MAX_SIDE_BAND_BYTES)
		return true;
	give_up(band, "sent more symbols than a session takes of one guest");
	return false;
}

static void replace_text(char **text, const char *new)
{
	g_free(*text);
	*text = g_strdup(new);
}

static void take_image(struct side_band *band, struct cursor *c)
{
	uint32_t key;
	struct image *image = decode_image(c, &band->known, &key);

	if (!image)
		return;
	g_ptr_array_add(band->images, image);
	if (band->images->len > MAX_GUEST_IMAGES)
		give_up(band, "named more programs than a session takes of one guest");
	if (!band->state.is_open || !spend(band, symtab_bytes(image->table)))
		return;

	/* A reader opens an image's file, so only dom0 may name one. */
	replace_text(&image->file, image->kind != IMAGE_PROGRAM ? FROM_AGENT :
				   band->options.is_trusted	? image->path :
								  NULL);
	replace_text(&image->found_by, FROM_AGENT);
	if (image->kind == IMAGE_PROGRAM || band->state.wants_kernel)
		put_image(band->options.stream, band->options.domain->key, image);
	if (image->kind == IMAGE_MAIN && image->id)
		put_no_symbols(band->options.stream, band->options.domain->key, NULL);
}

static void take_rules(struct side_band *band, struct cursor *c)
{
	struct image *image = decode_image_id(c, &band->known);
	uint64_t base = cursor_varint(c);
	g_autoptr(GArray) rules = decode_rules(c);

	if (!image || c->failed || !spend(band, rules->len * sizeof(struct unwind_rule)))
		return;
	g_clear_pointer(&image->rules, g_array_unref);
	image->rules = g_steal_pointer(&rules);
	image->rules_base = base;
	if (image->kind != IMAGE_PROGRAM && image->id)
		kernel_code_add(band->options.kernel, image);
}

static void take_event(struct side_band *band, struct cursor *c)
{
	struct process_event event;

	cursor_varint(c); /* The domain is not the guest's to choose. */
	if (!decode_process_event(c, &band->known, &event))
		return;
	if (++band->events >
		    MIN(EVENT_BURST + band->now_ns / (1000000000 / EVENTS_A_SECOND),
			stream_is_live(band->options.stream) ? UINT64_MAX : MAX_PROCESS_EVENTS) ||
	    process_table_size(band->state.processes) > MAX_LIVE_ENTRIES)
		give_up(band, "told of more processes than a session takes of one guest");
	else
		note_event(band, &event);
}

static void take_facts(struct side_band *band, struct cursor *c)
{
	struct kernel_facts facts = {};

	cursor_varint(c);
	decode_facts(c, &facts);
	replace_text(&facts.found_by, FROM_AGENT);
	facts.is_pv = band->options.domain->type == DOMAIN_PV;
	if (!c->failed && band->state.wants_kernel && facts.text_start)
		put_facts(band->options.stream, band->options.domain->key, &facts);
	kernel_facts_clear(&facts);
}

static void take_record(struct side_band *band, uint64_t type, struct cursor *c)
{
	struct image *image;
	uint64_t time_ns;

	if (type == RECORD_PROCESS) {
		take_event(band, c);
	} else if (type == RECORD_PROGRESS) {
		time_ns = cursor_bounded(c, MAX_TIME_NS);
		band->state.told_until_ns = MAX(band->state.told_until_ns, time_ns);
		if (cursor_varint(c))
			side_band_end(band);
	} else if (!spend(band, RECORD_COST + cursor_left(c))) {
		return;
	} else if (type == RECORD_TABLE) {
		decode_table(c, &band->known);
	} else if (type == RECORD_IMAGE) {
		take_image(band, c);
	} else if (type == RECORD_PROGRAM_SYMBOLS) {
		image = decode_program_symbols(c, &band->known);
		if (image && spend(band, symtab_bytes(image->table)))
			put_program_symbols(band->options.stream, image);
	} else if (type == RECORD_IMAGE_GONE) {
		image = decode_image_id(c, &band->known);
		time_ns = cursor_varint(c);
		if (image && image->id)
			put_image_gone(band->options.stream, image->id, time_ns);
	} else if (type == RECORD_UNWIND_RULES) {
		take_rules(band, c);
	} else if (type == RECORD_FACTS) {
		take_facts(band, c);
	}
}

static void begin(struct side_band *band)
{
	side_band_end(band);
	if (!spend(band, 16 * RECORD_COST))
		return;
	forget_agent(band);
	definitions_init(&band->known);
	g_byte_array_set_size(band->partial, 0);
	band->images = image_list_create();
	band->state.processes = process_table_create();
	band->state.has_spoken = band->state.is_open = true;
	band->state.told_until_ns = MIN(band->state.told_until_ns, band->now_ns);
}

void side_band_receive(struct side_band *band, struct cursor piece, bool is_first, uint64_t now_ns)
{
	GByteArray *partial = band->partial;
	struct cursor rest;

	band->now_ns = now_ns;
	if (is_first && !band->state.fault)
		begin(band);
	if (!band->state.is_open)
		return;

	g_byte_array_append(partial, piece.next, cursor_left(&piece));
	for (rest = cursor_over(partial->data, partial->len); band->state.is_open;) {
		struct cursor next = rest, body;
		uint64_t type = cursor_varint(&next), size = cursor_varint(&next);

		if (size > MAX_RECORD_BYTES ||
		    (next.failed && cursor_left(&rest) > 2 * VARINT_MAX_BYTES)) {
			give_up(band, "sent what makes no sense");
			break;
		}
		body = cursor_take(&next, size);
		if (body.failed)
			break;
		rest = next;
		take_record(band, type, &body);
		if (body.failed)
			give_up(band, "sent what makes no sense");
	}
	if (cursor_left(&rest) < partial->len)
		g_byte_array_remove_range(partial, 0, partial->len - cursor_left(&rest));
}
