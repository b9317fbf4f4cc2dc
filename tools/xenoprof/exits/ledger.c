// SPDX-License-Identifier: GPL-2.0-or-later
#include "exits/ledger.h"

struct traced_cpu {
	struct traced_vcpu *current; /* NULL if unknown. */
	struct traced_vcpu *unidentified; /* Collects exits while current is unknown. */
	bool has_steps, has_switched;
	bool in_foreign_switch; /* The CPU is in the middle of tracing another CPU's switch. */
};

static struct traced_vcpu *vcpu_create(uint32_t id)
{
	struct traced_vcpu *vcpu = g_new0(struct traced_vcpu, 1);

	vcpu->id = id;
	vcpu->entries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return vcpu;
}

static void vcpu_destroy(void *data)
{
	struct traced_vcpu *vcpu = data;

	g_hash_table_unref(vcpu->entries);
	g_free(vcpu);
}

static void cpu_destroy(void *data)
{
	struct traced_cpu *cpu = data;

	if (cpu)
		g_clear_pointer(&cpu->unidentified, vcpu_destroy);
	g_free(cpu);
}

struct exit_ledger *exit_ledger_create(void)
{
	struct exit_ledger *ledger = g_new0(struct exit_ledger, 1);

	ledger->vcpus = g_hash_table_new_full(NULL, NULL, NULL, vcpu_destroy);
	ledger->cpus = g_ptr_array_new_with_free_func(cpu_destroy);
	return ledger;
}

void exit_ledger_destroy(struct exit_ledger *ledger)
{
	g_hash_table_unref(ledger->vcpus);
	g_ptr_array_unref(ledger->cpus);
	g_free(ledger);
}

static struct traced_vcpu *need_vcpu(struct exit_ledger *ledger, uint32_t id)
{
	struct traced_vcpu *vcpu = g_hash_table_lookup(ledger->vcpus, GUINT_TO_POINTER(id));

	if (vcpu)
		return vcpu;
	if (id != UNKNOWN_VCPU && g_hash_table_size(ledger->vcpus) >= MAX_TRACED_VCPUS)
		return need_vcpu(ledger, UNKNOWN_VCPU);
	vcpu = vcpu_create(id);
	g_hash_table_insert(ledger->vcpus, GUINT_TO_POINTER(id), vcpu);
	return vcpu;
}

static struct traced_cpu *need_cpu(struct exit_ledger *ledger, uint32_t number)
{
	if (number >= ledger->cpus->len)
		g_ptr_array_set_size(ledger->cpus, number + 1);
	if (!ledger->cpus->pdata[number])
		ledger->cpus->pdata[number] = g_new0(struct traced_cpu, 1);
	return ledger->cpus->pdata[number];
}

static struct entry *need_entry(struct traced_vcpu *vcpu, struct reason reason)
{
	void *key = GUINT_TO_POINTER((uint32_t)reason.kind << 16 | reason.code);
	struct entry *entry = g_hash_table_lookup(vcpu->entries, key);

	if (!entry) {
		entry = g_new0(struct entry, 1);
		entry->reason = reason;
		g_hash_table_insert(vcpu->entries, key, entry);
	}
	return entry;
}

static void attribute_exits(struct exit_ledger *ledger, struct traced_cpu *cpu, uint32_t id)
{
	const struct traced_vcpu *unidentified = cpu->unidentified;
	struct traced_vcpu *vcpu;
	GHashTableIter iterator;
	void *value;

	if (!unidentified)
		return;
	vcpu = need_vcpu(ledger, id);
	g_hash_table_iter_init(&iterator, unidentified->entries);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		const struct entry *from = value;
		struct entry *to = need_entry(vcpu, from->reason);

		to->count += from->count;
		moments_merge(&to->cycles, &from->cycles);
	}
	vcpu->open = unidentified->open ? need_entry(vcpu, unidentified->open->reason) : NULL;
	vcpu->exit_tsc = unidentified->exit_tsc;
	vcpu->losses_at_exit = unidentified->losses_at_exit;
	g_clear_pointer(&cpu->unidentified, vcpu_destroy);
}

static struct traced_vcpu *running_on(struct traced_cpu *cpu)
{
	if (!cpu->current && !cpu->unidentified)
		cpu->unidentified = vcpu_create(UNKNOWN_VCPU);
	return cpu->current ?: cpu->unidentified;
}

static void set_current(struct exit_ledger *ledger, struct traced_cpu *cpu, uint32_t id)
{
	cpu->current = need_vcpu(ledger, id);
	cpu->current->cpu = cpu;
	cpu->has_switched = true;
}

static void count_exit(struct exit_ledger *ledger, struct traced_vcpu *vcpu,
		       const struct step *step)
{
	struct entry *entry = need_entry(vcpu, step->reason);

	entry->count++;
	vcpu->open = step->reason.kind == EXIT_VM ? entry : NULL;
	vcpu->exit_tsc = step->tsc;
	vcpu->losses_at_exit = ledger->losses;
	ledger->has_vm_exits |= step->reason.kind == EXIT_VM;
	ledger->has_svm |= is_only_svm(step->reason);
}

/* If any CPU has lost records since the exit, this entry may belong to a later exit. */
static void count_entry(const struct exit_ledger *ledger, struct traced_vcpu *vcpu, uint64_t tsc)
{
	if (vcpu->open && tsc >= vcpu->exit_tsc && vcpu->losses_at_exit == ledger->losses)
		moments_add(&vcpu->open->cycles, tsc - vcpu->exit_tsc);
	vcpu->open = NULL;
}

/*
 * With core scheduling, one CPU traces its siblings' switches too, and does not say whose they are.
 * After such a switch, the vCPU on both CPUs is unknown.
 */
static void deschedule(struct exit_ledger *ledger, struct traced_cpu *cpu, uint32_t id)
{
	struct traced_vcpu *vcpu = need_vcpu(ledger, id);

	cpu->in_foreign_switch = cpu->current && cpu->current != vcpu;
	if (cpu->in_foreign_switch) {
		ledger->foreign_switches++;
		if (vcpu->cpu && vcpu->cpu->current == vcpu)
			vcpu->cpu->current = NULL;
	}
	attribute_exits(ledger, cpu, ledger->foreign_switches ? UNKNOWN_VCPU : id);
	cpu->current = NULL;
	cpu->has_switched = true;
}

void exit_ledger_apply(struct exit_ledger *ledger, const struct step *step)
{
	struct traced_cpu *cpu = need_cpu(ledger, step->cpu);

	cpu->has_steps = true;
	ledger->first_tsc = ledger->first_tsc ?: step->order;
	ledger->last_tsc = MAX(ledger->last_tsc, step->order);

	switch (step->type) {
	case STEP_EXIT:
		count_exit(ledger, running_on(cpu), step);
		break;
	case STEP_ENTRY:
		count_entry(ledger, running_on(cpu), step->tsc);
		break;
	case STEP_DESCHEDULED:
		deschedule(ledger, cpu, step->vcpu);
		break;
	case STEP_SCHEDULED:
		attribute_exits(ledger, cpu, UNKNOWN_VCPU);
		if (!cpu->in_foreign_switch)
			set_current(ledger, cpu, step->vcpu);
		cpu->in_foreign_switch = false;
		break;
	case STEP_CONTINUED:
		attribute_exits(ledger, cpu, ledger->foreign_switches ? UNKNOWN_VCPU : step->vcpu);
		set_current(ledger, cpu, step->vcpu);
		break;
	case STEP_LOST:
		ledger->lost += step->lost;
		ledger->losses++;
		attribute_exits(ledger, cpu, UNKNOWN_VCPU);
		set_current(ledger, cpu, step->vcpu);
		cpu->in_foreign_switch = false;
		break;
	}
}

bool exit_ledger_assume(struct exit_ledger *ledger, uint32_t number, uint32_t vcpu)
{
	struct traced_cpu *cpu = need_cpu(ledger, MIN(number, MAX_TRACED_CPUS));

	if (!cpu->has_switched && !ledger->foreign_switches)
		attribute_exits(ledger, cpu, vcpu);
	return cpu->has_steps;
}

void exit_ledger_close(struct exit_ledger *ledger)
{
	for (size_t i = 0; i < ledger->cpus->len; i++)
		if (ledger->cpus->pdata[i])
			attribute_exits(ledger, ledger->cpus->pdata[i], UNKNOWN_VCPU);
}
