// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_samples.h"

#include "import/perf_events.h"
#include "util/dictionary.h"

#define MAX_COUNTERS (1 << 22)

struct pass {
	struct perf_survey *survey;
	struct builder *builder;
	const struct domain *host;
	uint64_t start_ns;
	struct dictionary *last_counts;
	struct perf_tally tally;
};

/* NR_MODES for code that is not part of the sample's domain. */
static enum mode mode_of_context(uint64_t context, bool in_guest, bool in_vcpu)
{
	bool is_guest_code =
		context == PERF_CONTEXT_GUEST_KERNEL || context == PERF_CONTEXT_GUEST_USER;

	if (is_guest_code != in_guest)
		return NR_MODES;
	if (context == PERF_CONTEXT_KERNEL || context == PERF_CONTEXT_GUEST_KERNEL)
		return in_vcpu && !in_guest ? MODE_XEN : MODE_KERNEL;
	if (context == PERF_CONTEXT_USER || context == PERF_CONTEXT_GUEST_USER)
		return in_vcpu && !in_guest ? MODE_XEN : MODE_USER;
	return context == PERF_CONTEXT_HV ? MODE_XEN : NR_MODES;
}

static uint64_t context_of_cpumode(unsigned int cpumode)
{
	switch (cpumode) {
	case PERF_RECORD_MISC_KERNEL:
		return PERF_CONTEXT_KERNEL;
	case PERF_RECORD_MISC_HYPERVISOR:
		return PERF_CONTEXT_HV;
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return PERF_CONTEXT_GUEST_KERNEL;
	case PERF_RECORD_MISC_GUEST_USER:
		return PERF_CONTEXT_GUEST_USER;
	default:
		return PERF_CONTEXT_USER;
	}
}

/*
 * A chain is runs of addresses, each after a mark of its context.  A run begins with the address
 * that was interrupted, and goes on with return addresses, which lie just past their calls.
 */
static void read_chain(struct pass *pass, const struct perf_sample *from, bool in_vcpu,
		       struct sample *to, struct frame *frames)
{
	bool in_guest = is_in_guest(from->cpumode), begins_run = true;
	struct cursor c = from->chain;
	enum mode mode = to->mode;
	unsigned int count = 0;

	while (cursor_left(&c) && to->depth < MAX_STACK_DEPTH) {
		uint64_t address = perf_uint(pass->survey->file, &c, 8);

		if (address >= PERF_CONTEXT_MAX) {
			mode = mode_of_context(address, in_guest, in_vcpu);
			begins_run = true;
			continue;
		}
		/* The first address is the sample's own, or a few instructions past it. */
		if (mode != NR_MODES && address && (count++ || mode != to->mode))
			frames[to->depth++] = (struct frame){ address - !begins_run, mode };
		begins_run = false;
	}

	/* Linux does not walk a guest's stack. */
	if (cursor_left(&c) || count >= from->attr->max_stack || !count ||
	    from->attr->lacks_user_callers)
		to->flags |= SAMPLE_CUT_SHORT;
	pass->tally.without_user_callers += from->attr->lacks_user_callers;
}

static void note_hits(struct pass *pass, const struct perf_sample *from,
		      const struct sample *sample)
{
	if (sample->mode != MODE_USER)
		perf_kernels_hit(pass->survey->kernels, sample->ip);
	for (unsigned int i = 0; i < sample->depth; i++)
		if (sample->stack[i].mode != MODE_USER)
			perf_kernels_hit(pass->survey->kernels, sample->stack[i].ip);
	if (!is_in_guest(from->cpumode))
		perf_processes_hit(pass->survey->processes, from->pid, sample);
}

/* A group's leader can sample for all members.  Each member's period is how far it has counted. */
static void add_for_group(struct pass *pass, const struct domain *domain, struct perf_sample *from,
			  struct sample *sample)
{
	uint64_t key[] = { 0, from->attr->inherits ? from->tid : 0 }, value;

	while (perf_next_count(pass->survey->file, from, &key[0], &value)) {
		const struct perf_attr *attr = perf_attr_by_id(pass->survey->file, key[0]);
		uint64_t *last;

		if (!attr || attr->event == NO_EVENT ||
		    pass->last_counts->values->len >= MAX_COUNTERS)
			continue;
		last = dictionary_get(pass->last_counts, key, sizeof(key));
		sample->event = attr->event;
		sample->period = value - *last;
		*last = value;
		if (sample->period && sample->period <= MAX_COUNT)
			builder_add_sample(pass->builder, domain, sample);
	}
}

static void add_sample(struct pass *pass, struct perf_sample *from)
{
	const struct perf_thread *thread = find_guest_thread(pass->survey->guests, from);
	bool in_vcpu = thread && thread->is_vcpu;
	const struct domain *domain = in_vcpu ? thread->guest->domain : pass->host;
	struct frame frames[MAX_STACK_DEPTH];
	/* The ids are those of the host's thread, so they mean nothing in a guest. */
	struct sample sample = {
		.time_ns = from->time_ns - MIN(from->time_ns, pass->start_ns),
		.ip = from->ip,
		.period = from->period,
		.domain = domain->key,
		.vcpu = in_vcpu ? thread->vcpu : UNKNOWN_ID,
		.cpu = from->cpu,
		.pid = in_vcpu ? UNKNOWN_ID : from->pid,
		.tid = in_vcpu ? UNKNOWN_ID : from->tid,
		.event = from->attr->event,
		.mode = mode_of_context(context_of_cpumode(from->cpumode),
					is_in_guest(from->cpumode), in_vcpu),
		.flags = from->attr->sample_type & PERF_SAMPLE_TIME ? 0 : SAMPLE_UNTIMED,
		.stack = frames,
	};

	if (thread && !in_vcpu)
		sample.tags =
			(struct sample_tags){ thread->guest->domain->key, thread->service, 0 };
	if (from->attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		read_chain(pass, from, in_vcpu, &sample, frames);
	note_hits(pass, from, &sample);
	pass->tally.in_idle_task += !from->pid && is_wall_clock(from->attr);

	if (cursor_left(&from->counts))
		add_for_group(pass, domain, from, &sample);
	else if (sample.event != NO_EVENT)
		builder_add_sample(pass->builder, domain, &sample);
}

static bool read_record(void *context, const struct perf_record *record)
{
	struct pass *pass = context;
	struct perf_sample sample;

	if (record->type == PERF_RECORD_SAMPLE &&
	    perf_read_sample(pass->survey->file, record, &sample))
		add_sample(pass, &sample);
	return true;
}

struct perf_tally import_perf_samples(struct perf_survey *survey, struct builder *builder,
				      const struct domain *host, uint64_t start_ns)
{
	struct pass pass = { survey, builder, host, start_ns,
			     .last_counts = dictionary_create(sizeof(uint64_t)) };

	perf_visit_records(survey->file, read_record, &pass);
	dictionary_destroy(pass.last_counts);
	return pass.tally;
}
