// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/member.h"

#include "recorder/serving.h"

#define MAX_QUEUED_BYTES (192 << 20)

/* Stacks that have waited this long for a kernel's rules make the reading urgent. */
#define HURRY_AFTER_NS 10000000000

/* The longest wait for the last messages of a guest, which may be paused or hostile. */
#define AGENT_WAIT_NS 10000000000

struct member *member_create(struct session_setup *setup, struct host_domain *host_domain,
			     uint32_t key)
{
	const struct domain *real = host_domain->domain;
	struct member *member = g_new0(struct member, 1);

	member->setup = setup;
	member->host_domain = host_domain;
	member->domain = domain_create(key, real->domid, real->name);
	member->domain->uuid = g_strdup(real->uuid);
	member->domain->type = real->type;
	member->domain->pvh = real->pvh;
	member->domain->vcpus = real->vcpus;
	member->renamings = host_domain->renamings - 1;
	for (size_t i = 0; i < MAX(setup->demand->events.nr_events, 1); i++)
		thinner_init(&member->thinners[i]);
	host_domain->users++;
	return member;
}

void member_destroy(struct member *member)
{
	member->setup->queued_bytes -= member->stacks.bytes;
	stack_queue_clear(&member->stacks);
	g_clear_pointer(&member->processes, sent_processes_destroy);
	g_clear_pointer(&member->code, sent_code_destroy);
	if (member->watched)
		symbol_watch_drop(member->setup->domains->watch, member->watched);
	member->host_domain->users--;
	domain_destroy(member->domain);
	g_free(member);
}

static const struct agent_state *agent_of(const struct member *member)
{
	return member->is_invited && member->host_domain->link ?
		       guest_link_agent(member->host_domain->link) :
		       NULL;
}

static const struct provider *agents_provider(const struct member *member)
{
	return agent_of(member) ? &agent_of(member)->provider : NULL;
}

static const struct provider *inspections_provider(const struct member *member)
{
	const struct inspection *inspection =
		member->is_inspected ? member->host_domain->inspection : NULL;

	return inspection && inspection_provider(inspection)->processes ?
		       inspection_provider(inspection) :
		       NULL;
}

/* An agent misses no process, however short-lived, so it is preferred while it runs. */
static const struct provider *provider_of(const struct member *member)
{
	const struct provider *agent = agents_provider(member);

	return agent && agent->is_open ? agent : inspections_provider(member) ?: agent;
}

static uint64_t symbols_version_of(const struct provider *provider)
{
	return provider ? provider->symbols_version : 0;
}

static struct code_info code_info_of(const struct member *member)
{
	struct code_info known = { .agent = agent_of(member),
				   .provider = provider_of(member),
				   .symbols_version =
					   symbols_version_of(agents_provider(member)) +
					   symbols_version_of(inspections_provider(member)) };

	if (member->watched) {
		known.kernel = &member->watched->kernel;
		known.scanned_ns = member->watched->scanned_ns;
	}
	if (known.agent && member->uses_agents_kernel)
		known.agents_kernel = &known.agent->kernel;
	return known;
}

static void follow_symbols(struct member *member)
{
	const struct session_setup *setup = member->setup;
	const struct domain *real = member->host_domain->domain;
	const struct symbol_file *file = selection_file(setup->selection, real);
	bool has_own_search = setup->request->symbols.search_path;

	member->watched = symbol_watch_follow(
		setup->domains->watch, real,
		(struct symbol_settings){
			file || has_own_search ? setup->choices : NULL, file,
			!setup->request->symbols.no_guest_memory ||
				is_own_domain(setup->domains, member->host_domain),
			setup->request->stack_depth });
	watched_renew_allowance(member->watched);
}

/* A domain that was chosen stays so, whatever its name becomes. */
static void follow_name(struct member *member)
{
	const struct session_setup *setup = member->setup;
	const struct host_domain *host_domain = member->host_domain;
	const struct domain *real = host_domain->domain;
	bool has_code =
		real->type != DOMAIN_UNKNOWN && !(setup->request->flags & REQUEST_NO_SYMBOLS);

	member->renamings = host_domain->renamings;
	member->is_domain_sent = false;
	g_free(member->domain->name);
	member->domain->name = g_strdup(real->name);

	selection_follow(setup->selection, real);
	member->is_wanted |= selection_wants(setup->selection, real);
	if (!member->is_wanted || !has_code)
		return;
	member->is_invited |= selection_invites(setup->selection, real) ||
			      (setup->invites_self && is_own_domain(setup->domains, host_domain));
	member->is_named_for_inspection |= selection_inspects(setup->selection, real);
	member->is_inspected |=
		member->is_named_for_inspection ||
		(!setup->invites_self && is_own_domain(setup->domains, host_domain) &&
		 setup->demand->backend->ops->set_task_loads);

	/* Wait for the name, since the choice of the domain's symbol file can depend on it. */
	if (!member->watched && (host_domain->is_named || !setup->choices))
		follow_symbols(member);
}

static void send_domain(struct member *member)
{
	const struct session_setup *setup = member->setup;
	const char *sysroot = selection_sysroot(setup->selection, member->host_domain->domain);

	put_domain(setup->stream, member->domain);
	if (sysroot && (member->is_invited || member->is_inspected))
		put_sysroot(setup->stream, member->domain->key, sysroot);
	member->is_domain_sent = true;
}

static void send_scheduling(struct member *member)
{
	struct scheduling scheduling = member->host_domain->scheduling;

	member->sent_scheduling_ns = scheduling.time_ns;
	scheduling.time_ns -= MIN(scheduling.time_ns, member->setup->epoch_ns);
	put_scheduling(member->setup->stream, member->domain->key, &scheduling);
}

static void warn(const struct member *member, char *text)
{
	if (text)
		put_warning(member->setup->stream, text);
	g_free(text);
}

static struct session_output output_of(const struct member *member)
{
	const struct session_setup *setup = member->setup;

	return (struct session_output){ setup->stream, member->domain->key, setup->epoch_ns,
					setup->request->flags & REQUEST_IS_SPARSE };
}

static void follow_code(struct member *member)
{
	struct code_info known;

	member->uses_agents_kernel |= member->is_invited && member->watched->lacks_symbols;
	known = code_info_of(member);
	member->code = member->code ?: sent_code_create(output_of(member));
	sent_code_follow(member->code, &known);
	if (known.provider && known.provider->processes && !member->processes)
		member->processes = sent_processes_create(output_of(member), member->code);
	if (!known.agent)
		return;

	/* Warn now, since a later invitation will not know of this fault. */
	if (known.agent->fault && !member->has_warned_of_fault)
		warn(member, member_warning(member));
	member->has_warned_of_fault = known.agent->fault;
}

void member_follow(struct member *member)
{
	if (member->renamings != member->host_domain->renamings)
		follow_name(member);
	if (!member->setup->stream || member->setup->is_blocked)
		return;
	if (!member->is_domain_sent)
		send_domain(member);
	if (member->sent_scheduling_ns != member->host_domain->scheduling.time_ns)
		send_scheduling(member);
	if (member->host_domain->is_denied && member->is_wanted && !member->has_warned_of_denial)
		warn(member,
		     g_strdup_printf(
			     "the samples of %s are only counted, as Xen's FLASK policy does not let this domain map its memory",
			     member->domain->name));
	member->has_warned_of_denial = member->host_domain->is_denied && member->is_wanted;
	if (member->watched)
		follow_code(member);
}

static inline void hit(struct member *member, const struct code_info *known, struct frame frame)
{
	const struct session_setup *setup = member->setup;

	if (frame.mode == MODE_XEN && setup->xen) {
		sent_code_hit(setup->xen_code, &(struct code_info){ .kernel = &setup->xen->kernel },
			      frame.ip);
	} else if (frame.mode == MODE_KERNEL && member->watched) {
		bool is_outside_text = !is_kernel_text(known->kernel, frame.ip);

		member->watched->has_sample_outside_text |= is_outside_text;
		if (is_outside_text || setup->request->flags & REQUEST_IS_SPARSE)
			sent_code_hit(member->code, known, frame.ip);
	}
}

/* Notes what a reader will need to name the sample, and converts its time to the session's. */
static struct sample announce(struct member *member, const struct code_info *known,
			      struct sample sample)
{
	hit(member, known, (struct frame){ sample.ip, sample.mode });
	for (unsigned int i = 0; i < sample.depth; i++)
		hit(member, known, sample.stack[i]);

	if (sample.pid != UNKNOWN_ID && member->code) {
		member->processes =
			member->processes ?: sent_processes_create(output_of(member), member->code);
		sent_processes_note(member->processes, &sample);
	}
	sample.time_ns -= MIN(sample.time_ns, member->setup->epoch_ns);
	return sample;
}

static void add_stack(struct member *member, const struct code_info *known, struct sample *sample,
		      struct cursor parts, struct frame *frames)
{
	struct session_setup *setup = member->setup;
	bool may_wait = cursor_left(&parts) && setup->queued_bytes < MAX_QUEUED_BYTES &&
			sample->time_ns > setup->epoch_ns;
	bool must_wait = may_wait && !can_unwind(known, sample);
	bool met_unknown_code = unwind_sample(
		known, (struct unwind_limits){ setup->request->stack_depth, must_wait }, parts,
		sample, frames);

	/* The rule for a caller in a module may come with the next scan. */
	if (!must_wait && !(may_wait && met_unknown_code && sample->flags & SAMPLE_CUT_SHORT &&
			    known->scanned_ns <= sample->time_ns))
		return;
	setup->queued_bytes -= member->stacks.bytes;
	stack_queue_add(&member->stacks, sample, parts, must_wait ? 0 : known->kernel->version);
	setup->queued_bytes += member->stacks.bytes;
}

static void store(struct member *member, const struct code_info *known, struct sample sample,
		  struct cursor parts, bool sheds)
{
	unsigned int depth = member->setup->request->stack_depth;
	struct frame frames[MAX_STACK_DEPTH + 1];

	/* Xen has already unwound its own frames, so they cost nothing to keep. */
	if (depth && sample.mode != MODE_IDLE && sheds)
		unwind_sample(known, (struct unwind_limits){ depth, true }, parts, &sample, frames);
	else if (depth && sample.mode != MODE_IDLE)
		add_stack(member, known, &sample, parts, frames);
	sample = announce(member, known, sample);
	put_sample(member->setup->stream, member->domain, &sample);
	member->stored++;
}

/*
 * Adds only the hints that this subscriber may see: another may have invited or inspected the
 * guest.
 */
static void add_hints(const struct member *member, const struct xenoprof2_sample *record,
		      struct sample *sample)
{
	const struct session_setup *setup = member->setup;
	const struct host_domain *waiter = NULL;
	struct sample_tags *tags = &sample->tags;
	struct served served;
	struct hints hints;

	if (record->record.size == sizeof(*record) && !member->host_domain->target)
		return;
	hints = hints_of(record);
	if (!member->is_invited)
		sample->pid = sample->tid = UNKNOWN_ID;
	if (member->is_inspected && hints.words && sample->pid == UNKNOWN_ID) {
		sample->pid = hints.words[WORD_PID];
		sample->tid = hints.words[WORD_TID];
	}

	served = find_served(setup->domains, member->host_domain, sample->pid,
			     member->is_invited ? hints.claim : 0);
	if (served.guest && (tags->serves = key_in_session(setup, served.guest->domain->key)))
		tags->service = served.service;
	if (hints.waiter != UNKNOWN_ID && (waiter = find_guest(setup->domains, hints.waiter)))
		tags->waiter = key_in_session(setup, waiter->domain->key);
}

void member_take(struct member *member, const struct share *share, struct records records)
{
	const struct code_info known = code_info_of(member);
	uint64_t *counts = member->domain->counts.of;
	const struct xenoprof2_sample *record;

	if (member->watched && records.begin < records.end)
		member->watched->has_samples = true;
	for (uint32_t offset = records.begin; offset < records.end; offset += record->record.size) {
		const struct share_of_event *event;
		struct sample sample;
		uint64_t period;

		record = record_at(records.batch, offset);
		event = &share->events[record->event % XENOPROF2_MAX_EVENTS];
		period = record->period;
		if (event->own_index < 0 || record->time > records.until_ns ||
		    !thinner_keeps(&member->thinners[event->own_index], event, &period))
			continue;

		if (!member->is_wanted || event->excluded_modes >> record->mode % NR_MODES & 1) {
			counts[COUNT_FILTERED]++;
		} else if (member->setup->is_blocked) {
			counts[COUNT_LOST]++;
		} else {
			sample = convert_sample(record, member->domain->key);
			sample.event = event->own_index;
			sample.period = period;
			add_hints(member, record, &sample);
			store(member, &known, sample, parts_of(record), records.sheds);
		}
	}
}

static void add_count(struct member *member, enum count count, uint64_t amount, double ratio)
{
	member->domain->counts.of[count] += scale_count(amount, ratio, &member->carry[count]);
}

void member_add_counts(struct member *member, const struct share *share,
		       const struct domain_delta *delta, double fraction)
{
	const uint64_t *increments = delta->increments;
	double ratio = share->ratio * fraction;

	add_count(member, member->is_wanted ? COUNT_LOST : COUNT_FILTERED, increments[COUNT_LOST],
		  ratio);
	add_count(member, COUNT_FILTERED, increments[COUNT_FILTERED], ratio);
	add_count(member, COUNT_THROTTLED, increments[COUNT_THROTTLED], ratio);
	add_count(member, COUNT_PROFILER_NS, increments[COUNT_PROFILER_NS], fraction);
	member->unexplained += delta->unexplained;

	/* With a timer source, these times come only while another subscriber runs the meter. */
	if (member->setup->demand->source->traits & SOURCE_IS_TIMED) {
		add_count(member, COUNT_AWAKE_NS, increments[COUNT_AWAKE_NS], fraction);
		add_count(member, COUNT_ASLEEP_NS, increments[COUNT_ASLEEP_NS], fraction);
	}
}

static void put_stack(void *context, const struct sample *unwound)
{
	struct member *member = context;
	const struct code_info known = code_info_of(member);
	const struct sample sample = announce(member, &known, *unwound);

	put_late_stack(member->setup->stream, &sample);
}

bool member_work(struct member *member, uint64_t now_ns, uint64_t taken_ns, uint64_t overdue_ns)
{
	const struct code_info known = code_info_of(member);
	struct session_setup *setup = member->setup;
	uint64_t oldest_ns;
	bool has_more;

	setup->queued_bytes -= member->stacks.bytes;
	has_more = stack_queue_work(&member->stacks, &known, setup->request->stack_depth, now_ns,
				    overdue_ns, put_stack, member);
	setup->queued_bytes += member->stacks.bytes;

	oldest_ns = stack_queue_oldest(&member->stacks);
	if (member->watched && !known.scanned_ns &&
	    oldest_ns < now_ns - MIN(now_ns, HURRY_AFTER_NS))
		watched_catch_up(member->watched, oldest_ns);
	if (member->processes && !has_more)
		sent_processes_work(member->processes, known.provider, MIN(taken_ns, oldest_ns),
				    overdue_ns);
	return has_more;
}

bool member_awaits_provider(const struct member *member, const struct batch *batch)
{
	if (is_own_domain(member->setup->domains, member->host_domain) && !batch->has_own_samples)
		return false;
	return member->setup->request->stack_depth &&
	       provider_is_behind(provider_of(member), batch->until_ns);
}

bool member_awaits_inspection(const struct member *member)
{
	const struct inspection *inspection = member->host_domain->inspection;

	if (!member->is_named_for_inspection || !member->watched || member->host_domain->is_gone)
		return false;
	if (!watched_catch_up(member->watched, 0))
		return true;
	return member->watched->landmarks.tasks.page_table &&
	       !(inspection && inspection_is_settled(inspection));
}

bool member_catch_up(struct member *member, uint64_t time_ns, uint64_t now_ns)
{
	const struct agent_state *agent = agent_of(member);
	const struct guest_link *link = member->host_domain->link;

	if (member->watched && !watched_catch_up(member->watched, time_ns))
		return false;
	if (now_ns > time_ns + AGENT_WAIT_NS)
		return true;
	if (agent && guest_link_awaits_answer(link))
		return false;

	/* An agent that was told of the end has more to send than its progress shows. */
	if (provider_is_behind(agents_provider(member),
			       agent && guest_link_is_stopped(link) ? TIME_FOREVER : time_ns) ||
	    provider_is_behind(inspections_provider(member), time_ns))
		return false;
	return !agent || !agent->provider.is_open || !member->uses_agents_kernel ||
	       agent->kernel.has_facts || guest_link_is_stopped(link);
}

void member_put_counts(struct member *member)
{
	if (!memcmp(member->sent_counts.of, member->domain->counts.of,
		    sizeof(member->sent_counts.of)))
		return;
	member->sent_counts = member->domain->counts;
	put_counts(member->setup->stream, member->domain);
}

void member_add_totals(const struct member *member, struct totals *totals)
{
	const uint64_t *counts = member->domain->counts.of;
	int64_t taken =
		member->stored + counts[COUNT_LOST] + counts[COUNT_FILTERED] + member->unexplained;

	totals->taken += MAX(taken, 0);
	totals->stored += member->stored;
	totals->lost += counts[COUNT_LOST];
	totals->filtered += counts[COUNT_FILTERED];
	totals->throttled += counts[COUNT_THROTTLED];
}

void member_finish(struct member *member)
{
	struct totals totals = {};

	if (!member->is_domain_sent)
		send_domain(member);
	while (member_work(member, TIME_FOREVER, TIME_FOREVER, TIME_FOREVER))
		continue;
	warn(member, member_warning(member));
	member_add_totals(member, &totals);
	member->domain->counts.taken = totals.taken;
	member->domain->counts.is_final = true;
	put_counts(member->setup->stream, member->domain);
}

static char *describe_failed_inspection(const struct member *member)
{
	const struct inspection *inspection = member->host_domain->inspection;
	const char *reason = inspection ? inspection_failure(inspection) : NULL;

	if (!member->is_named_for_inspection || !member->watched || !member->watched->scanned_ns)
		return NULL;
	if (!inspection && !member->watched->landmarks.tasks.page_table)
		reason =
			member->watched->kernel.note ?:
				"its kernel is not a Linux that was built with CONFIG_KALLSYMS_ALL";
	return reason ?
		       g_strdup_printf(
			       "%s is not inspected, as %s; for its processes, run the agent in it and give --active",
			       member->domain->name, reason) :
		       NULL;
}

char *member_warning(const struct member *member)
{
	char *warning = member->is_invited ?
				host_domain_warning(member->setup->domains, member->host_domain) :
				NULL;

	return warning ?: describe_failed_inspection(member);
}
