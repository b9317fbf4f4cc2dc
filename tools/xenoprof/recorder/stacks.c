// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/stacks.h"

#include "unwind/frame_records.h"
#include "inspect/task_loads.h"

#define RECENT_RULES 1024

G_STATIC_ASSERT(MODE_XEN == XENOPROF2_MODE_XEN && MODE_KERNEL == XENOPROF2_MODE_KERNEL &&
		MODE_USER == XENOPROF2_MODE_USER && MODE_IDLE == XENOPROF2_MODE_IDLE);
G_STATIC_ASSERT(SAMPLE_IRQS_OFF == XENOPROF2_SAMPLE_IRQS_OFF &&
		SAMPLE_NESTED == XENOPROF2_SAMPLE_NESTED);

/* Returns the part's type, or 0 at the end.  The body begins with a field of 4 bytes. */
static inline unsigned int next_part(struct cursor *parts, struct cursor *body_ret)
{
	unsigned int type = cursor_uint(parts, 2);

	*body_ret = cursor_take(parts, cursor_uint(parts, 2) - sizeof(struct xenoprof2_record));
	return body_ret->failed ? 0 : type;
}

struct sample convert_sample(const struct xenoprof2_sample *from, uint32_t domain)
{
	const struct xenoprof2_task_part *task = (const void *)(from + 1);
	uint64_t ids = from->record.size >= sizeof(*from) + sizeof(*task) &&
				       task->record.type == XENOPROF2_PART_TASK ?
			       task->ids :
			       UINT64_MAX;

	return (struct sample){
		.time_ns = from->time,
		.ip = from->ip,
		.address_space = from->address_space,
		.period = from->period,
		.domain = domain,
		.vcpu = from->vcpu,
		.cpu = from->cpu,
		.pid = ids,
		.tid = ids >> 32,
		.event = from->event % MAX_EVENTS,
		.mode = from->mode % NR_MODES,
		.flags = from->flags & (SAMPLE_IRQS_OFF | SAMPLE_NESTED),
	};
}

struct hints hints_of(const struct xenoprof2_sample *record)
{
	struct hints hints = { .waiter = UNKNOWN_ID };
	struct cursor parts = parts_of(record), body;
	unsigned int type = next_part(&parts, &body);

	if (type == XENOPROF2_PART_TASK) {
		hints.claim = cursor_uint(&body, 4);
		type = next_part(&parts, &body);
	}
	if (type == XENOPROF2_PART_WAITER) {
		hints.waiter = cursor_uint(&body, 2);
		type = next_part(&parts, &body);
	}
	if (type == XENOPROF2_PART_WORDS && cursor_bytes(&body, 4)) {
		hints.words =
			(const void *)cursor_bytes(&body, XENOPROF2_NR_LOADS * sizeof(uint64_t));
		hints.code_frame = cursor_uint(&body, 8);
	}

	/* The guest controls these words, and no real process has the pid UNKNOWN_ID. */
	if (hints.words && hints.words[WORD_PID] >= UNKNOWN_ID)
		hints.words = NULL;
	return hints;
}

struct search {
	const struct kernel *kernel;
	const struct process *process;
	uint64_t time_ns;
	bool met_unknown_code;
};

/*
 * Caches recent rules, since the same few callers are in most stacks, and a kernel has half a
 * million rules to search.  The cache is static, as only the main thread unwinds.  As thread-local
 * data it would not fit in the 16 KiB stack that a static libxenstore gives its thread, and no
 * xenstore watch could be set.
 */
static enum code_verdict find_kernel_rule(const struct kernel *kernel, uint64_t address,
					  struct unwind_rule *rule_ret)
{
	static struct found_rule {
		uint64_t version, address;
		struct unwind_rule rule;
	} recent[RECENT_RULES];
	struct found_rule *found = &recent[(address ^ kernel->version) % RECENT_RULES];
	enum code_verdict verdict = CODE_KNOWN;

	if (found->version == kernel->version && found->address == address)
		*rule_ret = found->rule;
	else if ((verdict = kernel_find_rule(kernel, address, rule_ret)) == CODE_KNOWN &&
		 rule_ret->kind != RULE_ABSENT)
		*found = (struct found_rule){ kernel->version, address, *rule_ret };
	return verdict;
}

static enum code_verdict find_rule(void *context, uint64_t address, struct unwind_rule *rule_ret)
{
	struct search *search = context;
	const struct mapping *mapping;
	enum code_verdict verdict;

	if (is_kernel_address(address)) {
		verdict = find_kernel_rule(search->kernel, address, rule_ret);
		search->met_unknown_code |= verdict == CODE_POSSIBLE;
		return verdict;
	}
	if (!search->process)
		return CODE_POSSIBLE;
	mapping = find_mapping(search->process, address, search->time_ns);
	if (mapping && mapping->program)
		*rule_ret = rules_find(mapping->program->rules,
				       address - mapping->bias - mapping->program->rules_base);
	return mapping ? CODE_KNOWN : CODE_NONE;
}

static const void *find_function(void *context, uint64_t address)
{
	const struct search *search = context;
	const struct mapping *mapping = NULL;
	const struct image *image = NULL;

	if (is_kernel_address(address))
		image = kernel_find_image(search->kernel, address);
	else if (search->process &&
		 (mapping = find_mapping(search->process, address, search->time_ns)))
		image = mapping->program;
	return image ? symtab_find(image->table,
				   address - (mapping ? mapping->bias : 0) - image->base) :
		       NULL;
}

/* On Arm, Xen has followed the guest's frame records.  Returns whether they are whole. */
static bool add_guest_records(struct unwinding *u, struct cursor parts)
{
	bool is_outermost = false;
	struct cursor body;

	for (unsigned int type; (type = next_part(&parts, &body));) {
		if (type != XENOPROF2_PART_RECORDS)
			continue;
		is_outermost = cursor_uint(&body, 4);
		if (!add_frame_records(u, body))
			return false;
	}
	return is_outermost;
}

/* Returns whether Xen's own frames are whole, and sets @has_guest. */
static bool read_parts(struct unwinding *u, struct cursor parts, bool *has_guest)
{
	bool is_whole = !u->depth;
	struct cursor body;

	for (unsigned int type; (type = next_part(&parts, &body));) {
		uint32_t first = cursor_uint(&body, 4);

		if (type == XENOPROF2_PART_CALLERS) {
			while (cursor_left(&body) && u->depth < u->max_depth)
				u->frames[u->depth++] =
					(struct frame){ cursor_uint(&body, 8), MODE_XEN };
			is_whole = first && !cursor_left(&body);
		} else if (type == XENOPROF2_PART_REGISTERS) {
			u->registers.ip = cursor_uint(&body, 8);
			u->registers.sp = cursor_uint(&body, 8);
			u->registers.bp = cursor_uint(&body, 8);
			u->general = body;
			*has_guest = true;
		} else if (type == XENOPROF2_PART_MEMORY && u->nr_copies < MAX_STACK_COPIES) {
			u->copies[u->nr_copies].address = cursor_uint(&body, 8);
			u->copies[u->nr_copies++].bytes = body;
		}
	}
	return is_whole;
}

bool can_unwind(const struct code_info *known, const struct sample *sample)
{
	const struct provider *provider = known->provider;

	/*
	 * An agent joins, and so gives the samples their pids, a moment before its first message.
	 */
	return (!known->kernel || known->scanned_ns) &&
	       (sample->pid == UNKNOWN_ID || !provider ||
		(provider->processes && !provider_is_behind(provider, sample->time_ns)));
}

bool unwind_sample(const struct code_info *known, struct unwind_limits limits, struct cursor parts,
		   struct sample *sample, struct frame *frames)
{
	const struct kernel *agents = known->agents_kernel;
	struct search search = { agents && agents->main ? agents : known->kernel,
				 .time_ns = sample->time_ns };
	struct unwinding u = { .find_rule = find_rule,
			       .find_function = find_function,
			       .context = &search,
			       .frames = frames,
			       .max_depth = limits.depth };
	bool is_whole, has_guest = false;

	if (known->provider && known->provider->processes && sample->pid != UNKNOWN_ID)
		search.process =
			find_process(known->provider->processes, sample->pid, sample->time_ns);
	if (sample->mode == MODE_XEN)
		frames[u.depth++] = (struct frame){ sample->ip, MODE_XEN };

	is_whole = read_parts(&u, parts, &has_guest);
	if (known->kernel)
		is_whole &=
			!limits.only_xen && (has_guest ? unwind(&u) : add_guest_records(&u, parts));

	sample->flags = (sample->flags & ~SAMPLE_CUT_SHORT) | (is_whole ? 0 : SAMPLE_CUT_SHORT);
	sample->stack = frames + 1;
	sample->depth = MAX(u.depth, 1) - 1;
	return search.met_unknown_code;
}
