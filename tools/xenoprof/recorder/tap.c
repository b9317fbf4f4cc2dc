// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/tap.h"

/* While the subscriber has more than this unread, its samples are lost. */
#define MAX_UNSENT_BYTES (32 << 20)

/* A batch that ends more than this after the deadline is cut at the deadline. */
#define DEADLINE_SLACK_NS 100000000

#define NEVER ((struct boundary){ UINT64_MAX, TIME_FOREVER })

static struct member *member_at(const struct tap *tap, size_t i)
{
	return tap->members->pdata[i];
}

static void send_chunk(struct sink *sink, enum chunk_kind kind, GByteArray *records)
{
	struct tap *tap = (struct tap *)sink;

	channel_put(tap->channel, (struct packet_header){ PACKET_CHUNK, tap->number, kind, 0 },
		    g_byte_array_free_to_bytes(records));
}

static void send_packed(struct sink *sink, GByteArray *records, GBytes *packed, size_t size)
{
	struct tap *tap = (struct tap *)sink;

	channel_put(tap->channel, (struct packet_header){ PACKET_PACKED, tap->number, size, 0 },
		    g_bytes_ref(packed));
	send_chunk(sink, CHUNK_METADATA, records);
}

static void add_members(struct tap *tap)
{
	const struct domain_table *domains = tap->setup.domains;

	tap->domains_version = domains->version;
	for (size_t i = 0; i < domains->all->len && tap->last_key < MAX_DOMAIN_KEY; i++) {
		struct host_domain *host_domain = host_domain_at(domains, i);
		void *key = GUINT_TO_POINTER(host_domain->domain->key);

		if (host_domain->is_gone || g_hash_table_contains(tap->setup.members, key))
			continue;
		g_ptr_array_add(tap->members,
				member_create(&tap->setup, host_domain, ++tap->last_key));
		g_hash_table_insert(tap->setup.members, key, member_at(tap, tap->members->len - 1));
	}
}

static void follow(struct tap *tap)
{
	struct session_setup *setup = &tap->setup;

	/*
	 * An ended session is never blocked: it has little left, and others may be waiting for it.
	 */
	setup->is_blocked =
		tap->channel->out_bytes > MAX_UNSENT_BYTES && tap->next_batch < tap->end_batch;
	if (tap->domains_version != setup->domains->version && tap->next_batch < tap->end_batch)
		add_members(tap);
	if (setup->xen_code && !setup->is_blocked)
		sent_code_follow(setup->xen_code,
				 &(struct code_info){ .kernel = &setup->xen->kernel });
	for (size_t i = 0; i < tap->members->len; i++)
		member_follow(member_at(tap, i));
}

struct tap *tap_create(struct session_setup setup, struct channel *channel, uint32_t number)
{
	const struct symbol_file *file = setup.choices ? setup.choices->xen : NULL;
	struct tap *tap = g_new(struct tap, 1);

	*tap = (struct tap){
		.sink = { .submit = send_chunk, .submit_packed = send_packed },
		.setup = setup,
		.channel = channel,
		.number = number,
		.members = g_ptr_array_new_with_free_func((GDestroyNotify)member_destroy),
		.domains_version = setup.domains->version - 1,
		.warnings = g_ptr_array_new_with_free_func(g_free),
		.from = NEVER,
		.until = NEVER,
		.end_batch = UINT64_MAX,
		.deadline_ns = TIME_FOREVER,
	};
	tap->setup.members = g_hash_table_new(NULL, NULL);
	demand_ref(setup.demand);
	if (!(setup.request->flags & REQUEST_NO_SYMBOLS))
		tap->setup.xen = symbol_watch_follow(
			setup.domains->watch,
			&(struct domain){ .key = XEN_KEY, .domid = UNKNOWN_ID },
			(struct symbol_settings){
				file || setup.request->symbols.search_path ? setup.choices : NULL,
				file, true, false });
	follow(tap);
	return tap;
}

void tap_destroy(struct tap *tap)
{
	g_ptr_array_unref(tap->members);
	g_hash_table_unref(tap->setup.members);
	g_clear_pointer(&tap->setup.xen_code, sent_code_destroy);
	if (tap->setup.xen)
		symbol_watch_drop(tap->setup.domains->watch, tap->setup.xen);
	vcpu_tally_clear(&tap->vcpu_tally);
	stream_destroy(tap->setup.stream);
	demand_unref(tap->setup.demand);
	g_ptr_array_unref(tap->warnings);
	g_free(tap);
}

static bool check_file(struct watched *watched, const char *name, GError **mismatch)
{
	if (!watched_catch_up(watched, 0))
		return false;
	if (watched->mismatch && !*mismatch)
		set_error(mismatch, ERROR_FAILED, "%s: %s", name, watched->mismatch);
	return true;
}

bool tap_check_files(struct tap *tap, GError **mismatch)
{
	const struct session_setup *setup = &tap->setup;
	bool is_done = true;

	if (setup->xen && setup->choices && setup->choices->xen)
		is_done &= check_file(setup->xen, "Xen", mismatch);
	for (size_t i = 0; i < tap->members->len; i++) {
		const struct member *member = member_at(tap, i);

		if (member->watched &&
		    selection_file(setup->selection, member->host_domain->domain))
			is_done &= check_file(member->watched, member->domain->name, mismatch);
	}
	return is_done;
}

static void send_info(const struct tap *tap, struct clocks clocks, uint32_t cpus)
{
	const struct demand *demand = tap->setup.demand;
	GByteArray *body = g_byte_array_new();
	struct session_info info = {
		.source = g_strdup(demand->source->name),
		.device = demand_device(demand),
		.rate = demand_rate(demand),
		.cpus = cpus,
		.stack_depth = tap->setup.request->stack_depth,
		.backend = g_strdup(demand->backend->ops->name),
		.capabilities = demand->source->capabilities,
	};

	session_info_start(&info, clocks);
	encode_info(body, &info);
	session_info_clear(&info);
	channel_put(tap->channel, (struct packet_header){ PACKET_BEGIN, tap->number, 0, 0 },
		    g_byte_array_free_to_bytes(body));
}

void tap_begin(struct tap *tap, struct boundary at, struct clocks clocks, uint32_t cpus)
{
	struct session_setup *setup = &tap->setup;
	bool is_sparse = setup->request->flags & REQUEST_IS_SPARSE;

	send_info(tap, clocks, cpus);
	setup->stream = stream_create(&tap->sink);
	setup->epoch_ns = at.time_ns;
	tap->clock.cpus = cpus;
	if (is_sparse)
		stream_make_sparse(setup->stream);
	if (setup->xen)
		setup->xen_code = sent_code_create(
			(struct session_output){ setup->stream, XEN_KEY, at.time_ns, is_sparse });

	for (size_t i = 0; i < setup->demand->specs->len; i++) {
		const struct event_spec *spec = event_at(setup->demand->specs, i);

		put_event(setup->stream, i,
			  &(struct event){ spec->name, (char *)spec->kind, spec->period });
	}
	for (size_t i = 0; i < setup->demand->warnings->len; i++)
		tap_warn(tap, setup->demand->warnings->pdata[i]);
	follow(tap);
	stream_flush(setup->stream);
}

void tap_resume(struct tap *tap, struct boundary at)
{
	tap->from = at;
	tap->until = NEVER;
}

void tap_pause(struct tap *tap, struct boundary at)
{
	if (at.batch < tap->until.batch)
		tap->until = at;
}

void tap_end(struct tap *tap, struct boundary at)
{
	tap_pause(tap, at);
	tap->end_batch = at.batch;
	tap->end_ns = at.time_ns;
}

static bool has_ended(const struct tap *tap)
{
	return tap->end_batch != UINT64_MAX;
}

void tap_warn(struct tap *tap, const char *text)
{
	if (g_ptr_array_find_with_equal_func(tap->warnings, text, g_str_equal, NULL))
		return;
	g_ptr_array_add(tap->warnings, g_strdup(text));
	put_warning(tap->setup.stream, text);
}

void tap_state_needs(struct tap *tap)
{
	const struct session_setup *setup = &tap->setup;

	follow(tap);
	for (size_t i = 0; i < tap->members->len; i++) {
		const struct member *member = member_at(tap, i);
		struct needs *needs = &member->host_domain->needs;

		/* Until its name has been read, any domain may be one that the user asked for. */
		if (!has_ended(tap))
			needs->wants_samples |= member->is_wanted || !member->host_domain->is_named;
		if (member->is_inspected && member->watched &&
		    member->watched->landmarks.tasks.page_table) {
			needs->is_inspected = true;
			needs->inspected_kernel = member->watched->landmarks;
			needs->inspected_ns = MAX(needs->inspected_ns, setup->epoch_ns);
			needs->sysroot =
				needs->sysroot ?:
						 g_intern_string(selection_sysroot(
							 setup->selection, member->host_domain->domain));
			needs->has_inspected_stacks |= setup->request->stack_depth;
		}
		if (!member->is_invited ||
		    !(setup->stream || is_own_domain(setup->domains, member->host_domain)))
			continue;
		if (has_ended(tap)) {
			needs->is_awaited = true;
		} else {
			needs->is_invited = true;
			needs->invited_ns = MAX(needs->invited_ns, setup->epoch_ns);
		}
		needs->is_urgent |= tap->is_waited_for || has_ended(tap);
		needs->is_watched |= setup->request->flags & REQUEST_IS_LIVE;
		needs->may_keep_samples |= setup->demand->is_named;
		needs->wants_rules |= setup->request->stack_depth;
		needs->wants_kernel |= member->uses_agents_kernel;
	}
}

static bool has_batch(const struct tap *tap, const struct batch *batch)
{
	return batch->number >= tap->from.batch && batch->number < tap->until.batch;
}

bool tap_holds_back(const struct tap *tap, const struct batch *batch)
{
	for (size_t i = 0; has_batch(tap, batch) && i < tap->members->len; i++)
		if (member_awaits_provider(member_at(tap, i), batch))
			return true;
	return false;
}

/* The recorder can be kept from a CPU for seconds, and must not then record for longer. */
static uint64_t last_moment(const struct tap *tap, const struct batch *batch)
{
	if (batch->until_ns - MIN(batch->until_ns, DEADLINE_SLACK_NS) <= tap->deadline_ns)
		return batch->until_ns;
	return MAX(tap->deadline_ns, batch->from_ns);
}

static double fraction_of(const struct tap *tap, const struct batch *batch)
{
	uint64_t until_ns = last_moment(tap, batch);

	return until_ns == batch->until_ns ?
		       1 :
		       (double)(until_ns - batch->from_ns) / (batch->until_ns - batch->from_ns);
}

void tap_open_batch(struct tap *tap, const struct batch *batch)
{
	follow(tap);
	if (has_batch(tap, batch))
		share_init(&tap->share, tap->setup.demand, &batch->sampling);
}

static struct member *member_in_batch(const struct tap *tap, const struct batch *batch,
				      uint32_t key)
{
	return has_batch(tap, batch) ? find_member(&tap->setup, key) : NULL;
}

void tap_take(struct tap *tap, uint32_t key, struct records records)
{
	struct member *member = member_in_batch(tap, records.batch, key);

	if (!member)
		return;
	records.until_ns = fraction_of(tap, records.batch) < 1 ? tap->deadline_ns : TIME_FOREVER;
	member_follow(member);
	member_take(member, &tap->share, records);
}

void tap_add_counts(struct tap *tap, const struct batch *batch, const struct domain_delta *delta)
{
	struct member *member = member_in_batch(tap, batch, delta->key);

	if (member)
		member_add_counts(member, &tap->share, delta, fraction_of(tap, batch));
}

static void tally_vcpu_times(struct tap *tap, const struct batch *batch)
{
	const struct session_setup *setup = &tap->setup;
	double fraction = fraction_of(tap, batch);

	vcpu_tally_extend(&tap->vcpu_tally, setup->stream, batch->from_ns - setup->epoch_ns,
			  last_moment(tap, batch) - setup->epoch_ns);
	for (size_t i = 0; i < batch->vcpu_counts->len; i++) {
		struct vcpu_count count = *vcpu_count_at(batch->vcpu_counts, i);

		count.domain = key_in_session(setup, count.domain);
		if (count.kind == WAITED_BEHIND)
			count.index = key_in_session(setup, count.index);
		count.amount = count.amount * fraction + 0.5;
		if (count.domain && (count.kind != WAKE_DELAYS || setup->demand->has_wake_delays))
			vcpu_tally_add(&tap->vcpu_tally, count);
	}
}

void tap_close_batch(struct tap *tap, const struct batch *batch)
{
	uint64_t until_ns = last_moment(tap, batch);

	tap->next_batch = batch->number + 1;

	/* A sample can have been on its way into a ring while the batch was drained. */
	tap->taken_ns = batch->from_ns;
	if (!has_batch(tap, batch) || until_ns == batch->from_ns)
		return;
	if (batch->has_vcpu_times && tap->setup.demand->has_waits)
		tally_vcpu_times(tap, batch);
	if (batch->warning && tap->setup.demand->has_waits &&
	    (!batch->has_vcpu_times || tap->setup.demand->has_wake_delays))
		tap_warn(tap, batch->warning);
	tap->ticks += batch->ticks * tap->share.ratio * fraction_of(tap, batch);
	tap->clock = (struct flush_clock){
		.sampled_ns = tap->clock.sampled_ns + until_ns - batch->from_ns,
		.ticks = tap->ticks + 0.5,
		.time_ns = until_ns - tap->setup.epoch_ns,
		.cpus = batch->cpus,
	};
}

static void retire(struct tap *tap, size_t index)
{
	struct member *member = member_at(tap, index);

	member_finish(member);
	member_add_totals(member, &tap->retired);
	g_hash_table_remove(tap->setup.members, GUINT_TO_POINTER(member->host_domain->domain->key));
	g_ptr_array_remove_index(tap->members, index);
}

bool tap_work(struct tap *tap, uint64_t now_ns)
{
	bool has_more = false;

	follow(tap);
	for (size_t i = tap->members->len; i--;) {
		struct member *member = member_at(tap, i);

		if (member->host_domain->is_gone)
			member->gone_ns = member->gone_ns ?: now_ns;
		else if (tap->setup.is_blocked)
			continue;
		if (member_work(member, now_ns, tap->taken_ns, now_ns - MIN(now_ns, MAX_DELAY_NS)))
			has_more = true;
		else if (member->gone_ns && member_catch_up(member, member->gone_ns, now_ns))
			retire(tap, i);
	}
	return has_more;
}

void tap_flush(struct tap *tap)
{
	if (tap->setup.is_blocked)
		return;
	for (size_t i = 0; i < tap->members->len; i++)
		member_put_counts(member_at(tap, i));
	vcpu_tally_put(&tap->vcpu_tally, tap->setup.stream);
	put_clock(tap->setup.stream, tap->clock);
	stream_flush(tap->setup.stream);
	tap->flushed_ns = tap->clock.time_ns;
}

uint64_t tap_unsent_since(const struct tap *tap)
{
	return tap->flushed_ns == tap->clock.time_ns ? TIME_FOREVER :
						       tap->setup.epoch_ns + tap->flushed_ns;
}

bool tap_catch_up(struct tap *tap, struct boundary at, uint64_t now_ns)
{
	bool is_done = tap->next_batch >= at.batch && !tap->setup.is_blocked;

	if (tap->setup.xen)
		is_done &= watched_catch_up(tap->setup.xen, at.time_ns);
	for (size_t i = 0; i < tap->members->len; i++)
		is_done &= member_catch_up(member_at(tap, i), at.time_ns, now_ns);

	/* Whatever still waits will get no better. */
	for (size_t i = 0; is_done && i < tap->members->len; i++)
		is_done = !member_work(member_at(tap, i), now_ns, at.time_ns, at.time_ns);
	return is_done;
}

void tap_finish(struct tap *tap, bool is_complete)
{
	follow(tap);
	for (size_t i = 0; i < tap->members->len; i++) {
		g_autofree char *warning = member_warning(member_at(tap, i));

		member_finish(member_at(tap, i));
		if (warning)
			g_ptr_array_add(tap->warnings, g_steal_pointer(&warning));
		member_add_totals(member_at(tap, i), &tap->retired);
	}
	g_hash_table_remove_all(tap->setup.members);
	g_ptr_array_set_size(tap->members, 0);

	vcpu_tally_put(&tap->vcpu_tally, tap->setup.stream);
	put_clock(tap->setup.stream, tap->clock);
	if (is_complete)
		put_end(tap->setup.stream);
	stream_flush(tap->setup.stream);
}

bool tap_awaits_inspection(const struct tap *tap)
{
	bool awaits = false;

	for (size_t i = 0; i < tap->members->len; i++)
		awaits |= member_awaits_inspection(member_at(tap, i));
	return awaits;
}

bool tap_awaits_answer(const struct tap *tap)
{
	for (size_t i = 0; i < tap->members->len; i++) {
		const struct member *member = member_at(tap, i);

		if (member->is_invited && (!member->host_domain->link ||
					   guest_link_awaits_answer(member->host_domain->link)))
			return true;
	}
	return false;
}

struct totals tap_totals(const struct tap *tap)
{
	struct totals totals = tap->retired;

	for (size_t i = 0; i < tap->members->len; i++)
		member_add_totals(member_at(tap, i), &totals);
	return totals;
}

void tap_add_warnings(const struct tap *tap, GPtrArray *warnings)
{
	for (size_t i = 0; i < tap->warnings->len; i++)
		g_ptr_array_add(warnings, g_strdup(tap->warnings->pdata[i]));
	for (size_t i = 0; i < tap->members->len; i++) {
		char *warning = member_warning(member_at(tap, i));

		if (warning)
			g_ptr_array_add(warnings, warning);
	}
}
