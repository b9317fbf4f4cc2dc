// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/side_band.h"

#include "session/format.h"
#include "util/encode.h"
#include "session/decode.h"

#define MAX_RECORD_BYTES (48 << 20)
#define MAX_GUEST_IMAGES 65536

/*
 * Each record counts at least this much against the byte limit, except process and progress
 * records.
 */
#define RECORD_COST 512

/* A guest may send EVENT_BURST process events at once, and then EVENTS_A_SECOND. */
#define EVENT_BURST (1 << 20)
#define EVENTS_A_SECOND 10000

#define FROM_AGENT "the guest's agent"

struct side_band {
	bool is_pv, is_trusted;
	struct agent_state state;
	GByteArray *partial;
	struct definitions known;
	GPtrArray *images;

	/* Totals over all the agents that the guest has run. */
	uint64_t bytes_spent, events;
	uint64_t since_ns, now_ns;
};

struct side_band *side_band_create(const struct domain *domain, bool is_trusted, uint64_t now_ns)
{
	struct side_band *band = g_new0(struct side_band, 1);

	band->is_pv = domain->type == DOMAIN_PV;
	band->is_trusted = is_trusted;
	band->since_ns = now_ns;
	band->partial = g_byte_array_new();
	kernel_init(&band->state.kernel);
	return band;
}

static void forget_agent(struct side_band *band)
{
	g_clear_pointer(&band->state.provider.processes, process_table_destroy);
	kernel_deinit(&band->state.kernel);
	definitions_deinit(&band->known);
	g_clear_pointer(&band->images, g_ptr_array_unref);
}

void side_band_destroy(struct side_band *band)
{
	forget_agent(band);
	g_byte_array_unref(band->partial);
	g_free(band);
}

const struct agent_state *side_band_state(const struct side_band *band)
{
	return &band->state;
}

void side_band_prune(struct side_band *band, uint64_t now_ns)
{
	provider_prune(&band->state.provider, now_ns);
}

bool side_band_is_near_limit(const struct side_band *band)
{
	return band->state.fault || band->bytes_spent > MAX_GUEST_TABLE_BYTES / 2 ||
	       (band->images && band->images->len > MAX_GUEST_IMAGES / 2) ||
	       band->state.provider.pruned_size > MAX_PROVIDED_ENTRIES / 2;
}

void side_band_end(struct side_band *band)
{
	provider_close(&band->state.provider);
}

static void give_up(struct side_band *band, const char *fault)
{
	side_band_end(band);
	band->state.fault = fault;
}

static bool spend(struct side_band *band, uint64_t bytes)
{
	band->bytes_spent += bytes;
	if (band->bytes_spent <= MAX_GUEST_TABLE_BYTES)
		return true;
	give_up(band, "sent more symbols than a session allows for one guest");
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
	if (band->images->len > MAX_GUEST_IMAGES ||
	    band->state.kernel.images->len > 2 * MAX_MODULES)
		give_up(band, "reported more programs than a session allows for one guest");
	if (!band->state.provider.is_open || !spend(band, symtab_bytes(image->table)))
		return;

	/* A session's reader opens image->file, so only dom0 may set it. */
	replace_text(&image->file, image->kind != IMAGE_PROGRAM ? FROM_AGENT :
				   band->is_trusted		? image->path :
								  NULL);
	replace_text(&image->found_by, FROM_AGENT);
	if (image->kind != IMAGE_PROGRAM)
		kernel_add_image(&band->state.kernel, image);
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
}

static void take_event(struct side_band *band, struct cursor *c)
{
	struct process_event event;

	cursor_varint(c); /* The domain is not the guest's to choose. */
	if (!decode_process_event(c, &band->known, &event))
		return;
	if (++band->events > EVENT_BURST + (band->now_ns - band->since_ns) /
						   (NS_PER_SECOND / EVENTS_A_SECOND) ||
	    process_table_size(band->state.provider.processes) > MAX_PROVIDED_ENTRIES)
		give_up(band, "reported more processes than a session allows for one guest");
	else
		process_table_apply(band->state.provider.processes, &event);
}

static void take_facts(struct side_band *band, struct cursor *c)
{
	struct kernel_facts facts = {};

	cursor_varint(c);
	decode_facts(c, &facts);
	replace_text(&facts.found_by, FROM_AGENT);
	facts.is_pv = band->is_pv;
	if (!c->failed && facts.text_start)
		kernel_set_facts(&band->state.kernel, &facts);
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
		band->state.provider.reported_until_ns =
			MAX(band->state.provider.reported_until_ns, time_ns);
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
			band->state.provider.symbols_version++;
	} else if (type == RECORD_IMAGE_GONE) {
		image = decode_image_id(c, &band->known);
		time_ns = cursor_varint(c);
		if (image && image->kind != IMAGE_PROGRAM)
			kernel_end_image(&band->state.kernel, image, MIN(time_ns, band->now_ns));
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
	band->state.provider.processes = process_table_create();
	kernel_init(&band->state.kernel);
	band->state.provider.pruned_size = 0;
	band->state.provider.is_open = true;
	band->state.provider.reported_until_ns =
		MIN(band->state.provider.reported_until_ns, band->now_ns);
}

void side_band_receive(struct side_band *band, struct cursor piece, bool is_first, uint64_t now_ns)
{
	GByteArray *partial = band->partial;
	struct cursor rest;

	band->now_ns = MAX(now_ns, band->since_ns);
	if (is_first && !band->state.fault)
		begin(band);
	if (!band->state.provider.is_open)
		return;

	g_byte_array_append(partial, piece.next, cursor_left(&piece));
	for (rest = cursor_over(partial->data, partial->len); band->state.provider.is_open;) {
		struct cursor next = rest, body;
		uint64_t type = cursor_varint(&next), size = cursor_varint(&next);

		if (size > MAX_RECORD_BYTES ||
		    (next.failed && cursor_left(&rest) > 2 * VARINT_MAX_BYTES)) {
			give_up(band, "sent a malformed record");
			break;
		}
		body = cursor_take(&next, size);
		if (body.failed)
			break;
		rest = next;
		take_record(band, type, &body);
		if (body.failed)
			give_up(band, "sent a malformed record");
	}
	if (cursor_left(&rest) < partial->len)
		g_byte_array_remove_range(partial, 0, partial->len - cursor_left(&rest));
}
