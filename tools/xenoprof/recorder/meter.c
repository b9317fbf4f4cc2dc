// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/meter.h"

#include "session/decode.h"
#include "util/encode.h"

struct domain_tally {
	struct host_domain *host_domain;
	uint64_t awake_ns, counts[XENOPROF2_MAX_EVENTS]; /* By the demand's events. */
	uint64_t runstates_ns[NR_RUNSTATES];
};

struct meter {
	struct domain_table *domains;
	const struct demand *demand;
	const struct selection *selection;
	struct boundary from;
	uint64_t read_ns;
	GHashTable *tallies; /* By key. */
	bool has_stopped;
};

static void destroy_tally(void *data)
{
	((struct domain_tally *)data)->host_domain->users--;
	g_free(data);
}

struct meter *meter_create(struct domain_table *domains, const struct demand *demand,
			   const struct selection *selection, struct boundary from)
{
	struct meter *meter = g_new(struct meter, 1);

	*meter = (struct meter){
		domains,      demand,
		selection,    from,
		from.time_ns, .tallies = g_hash_table_new_full(NULL, NULL, NULL, destroy_tally)
	};
	return meter;
}

void meter_destroy(struct meter *meter)
{
	g_hash_table_unref(meter->tallies);
	g_free(meter);
}

/* Returns NULL if the batch is from before the meter began, or the domain has gone. */
static struct domain_tally *tally_in(struct meter *meter, const struct batch *batch, uint32_t key)
{
	struct domain_tally *tally = g_hash_table_lookup(meter->tallies, GUINT_TO_POINTER(key));
	struct host_domain *host_domain = find_host_domain(meter->domains, key);

	if (batch->number < meter->from.batch || !host_domain)
		return NULL;
	if (!tally) {
		tally = g_new0(struct domain_tally, 1);
		tally->host_domain = host_domain;
		host_domain->users++;
		g_hash_table_insert(meter->tallies, GUINT_TO_POINTER(key), tally);
	}
	return tally;
}

void meter_add_vcpu_times(struct meter *meter, const struct batch *batch)
{
	for (size_t i = 0; i < batch->vcpu_counts->len; i++) {
		const struct vcpu_count *count = vcpu_count_at(batch->vcpu_counts, i);
		struct domain_tally *tally = tally_in(meter, batch, count->domain);

		if (tally && count->kind < NR_VCPU_STATES)
			tally->runstates_ns[runstate_of(count->kind)] += count->amount;
	}
}

void meter_add_counts(struct meter *meter, const struct batch *batch,
		      const struct domain_delta *delta)
{
	struct domain_tally *tally = tally_in(meter, batch, delta->key);
	int slots[XENOPROF2_MAX_EVENTS];

	if (!tally)
		return;
	meter->has_stopped |= batch->has_stopped;
	tally->awake_ns += delta->increments[COUNT_AWAKE_NS];
	find_slots(meter->demand, &batch->sampling, slots);
	for (uint32_t i = 0; i < meter->demand->events.nr_events; i++)
		if (slots[i] >= 0)
			tally->counts[i] += delta->metered[slots[i] - nr_sampled(&batch->sampling)];
}

static char *explain_gaps(const struct meter *meter)
{
	const struct demand *demand = meter->demand;
	g_autoptr(GError) reason = NULL;

	pmu_check(&demand->pmu, false, &reason);
	for (size_t i = 0; i < demand->specs->len; i++) {
		const struct event_spec *spec = event_at(demand->specs, i);

		if (!reason && spec->excluded_modes)
			return g_strdup(
				"counts cannot be split by mode; sample such events with \"xenoprof record\"");
		if (!spec->is_clock && (reason || !pmu_check_private(&demand->pmu, &reason)))
			return g_strdup(reason->message);
	}
	return g_strdup(
		meter->has_stopped ?
			"the counters stopped as a CPU came or went, so counts may be too low; start again" :
			NULL);
}

/* Fills in each event's index among the demand's counters, or -1. */
static void put_events(GByteArray *out, const struct demand *demand, int *counters)
{
	uint32_t next = 0;

	put_varint(out, demand->specs->len);
	for (size_t i = 0; i < demand->specs->len; i++) {
		const struct event_spec *spec = event_at(demand->specs, i);
		enum count_state state = COUNTED;

		counters[i] = -1;
		if (!spec->is_supported || spec->excluded_modes)
			state = NOT_SUPPORTED;
		else if (!spec->is_clock && next == demand->events.nr_events)
			state = NO_COUNTER_LEFT;
		else if (!spec->is_clock)
			counters[i] = next++;
		put_string(out, spec->name);
		put_string(out, spec->kind);
		put_varint(out, state);
	}
}

/* A domain that is not shown still counts in the total. */
static void put_row(GByteArray *out, const struct meter *meter, const int *counters,
		    const struct host_domain *host_domain)
{
	static const struct domain_tally none;
	const struct domain *domain = host_domain->domain;
	const struct domain_tally *tally =
		g_hash_table_lookup(meter->tallies, GUINT_TO_POINTER(domain->key)) ?: &none;
	bool is_there =
		tally != &none || (!host_domain->is_gone && domain->domid != UNATTACHED_DOMID);

	put_varint(out, is_there && selection_wants(meter->selection, domain));
	put_varint(out, domain->domid);
	put_string(out, domain->name);
	put_varint(out, domain->type);
	for (enum runstate i = 0; i < NR_RUNSTATES; i++)
		put_varint(out, tally->runstates_ns[i]);
	for (size_t i = 0; i < meter->demand->specs->len; i++)
		put_varint(out, event_at(meter->demand->specs, i)->is_clock ? tally->awake_ns :
				counters[i] >= 0 ? tally->counts[counters[i]] :
						   0);
}

GBytes *meter_read(struct meter *meter, uint64_t until_ns)
{
	g_autofree char *warning = explain_gaps(meter);
	GByteArray *out = g_byte_array_new();
	int counters[XENOPROF2_MAX_EVENTS];

	put_varint(out, until_ns - meter->from.time_ns);
	put_varint(out, until_ns - meter->read_ns);
	put_string(out, warning);
	put_events(out, meter->demand, counters);
	for (size_t i = 0; i < meter->domains->all->len; i++)
		put_row(out, meter, counters, host_domain_at(meter->domains, i));

	meter->read_ns = until_ns;
	g_hash_table_remove_all(meter->tallies);
	return g_byte_array_free_to_bytes(out);
}

static const char *take_name(struct cursor *c, GStringChunk *names)
{
	const char *name = cursor_string(c);

	return name && *name ? g_string_chunk_insert(names, name) : NULL;
}

static void take_row(struct cursor *c, struct received_reading *received)
{
	struct reading *reading = &received->reading;
	bool is_shown = cursor_varint(c);
	uint32_t domid = cursor_bounded(c, UINT16_MAX);
	struct domain *domain = domain_create(0, domid, cursor_string(c));
	struct stat_row row = { .domain = domain };

	g_ptr_array_add(received->domains, domain);
	domain->type = cursor_bounded(c, NR_DOMAIN_TYPES - 1);
	for (enum runstate i = 0; i < NR_RUNSTATES; i++)
		reading->total.runstates_ns[i] += row.runstates_ns[i] = cursor_varint(c);
	for (size_t i = 0; i < reading->nr_events; i++)
		reading->total.counts[i] += row.counts[i] = cursor_varint(c);
	if (is_shown)
		g_array_append_val(reading->domains, row);
}

struct received_reading *decode_reading(struct cursor c)
{
	struct received_reading *received = g_new0(struct received_reading, 1);
	struct reading *reading = &received->reading;

	received->domains = domain_list_create();
	received->names = g_string_chunk_new(256);
	reading->domains = g_array_new(false, true, sizeof(struct stat_row));
	reading->time_ns = cursor_varint(&c);
	reading->elapsed_ns = cursor_varint(&c);
	decode_string(&c, &received->warning);

	reading->nr_events = cursor_bounded(&c, XENOPROF2_MAX_EVENTS);
	for (size_t i = 0; i < reading->nr_events; i++) {
		reading->events[i].name = take_name(&c, received->names) ?: "";
		reading->events[i].kind = take_name(&c, received->names);
		reading->events[i].state = cursor_bounded(&c, NO_COUNTER_LEFT);
	}
	while (cursor_left(&c))
		take_row(&c, received);
	return received;
}

void received_reading_free(struct received_reading *received)
{
	g_array_unref(received->reading.domains);
	g_string_chunk_free(received->names);
	g_ptr_array_unref(received->domains);
	g_free(received->warning);
	g_free(received);
}
