// SPDX-License-Identifier: GPL-2.0-or-later
#include "exits/trace.h"

#include <stdio.h>

#include "host/trace_records.h"

/* Bits 8 to 11 of an event. */
#define EVENT_FLAGS 0xf00
#define EVENT_IS_64_BIT 0x100

enum {
	EVENT_CONTINUE = 0x21002,
	EVENT_VM_ENTRY = 0x81001,
	EVENT_VM_EXIT = 0x81002,
	EVENT_SVM_EXIT = 0x81003, /* Later releases of Xen use EVENT_VM_EXIT for VMX only. */
	EVENT_PV = 0x201000,
	EVENT_TRAP = EVENT_PV + 3,
	EVENT_PAGE_FAULT = EVENT_PV + 4,
	EVENT_FIRST_EMULATION = EVENT_PV + 5,
	EVENT_PAGE_TABLE_WRITE = EVENT_PV + 11,
	EVENT_PAE_TABLE_WRITE = EVENT_PV + 12,
	EVENT_HYPERCALL = EVENT_PV + 13,
};

#define HYPERCALL_NUMBER 0xfffff
#define HYPERCALL_HAS_COMMAND (1 << 20)
#define PAGE_FAULT_VECTOR 14

/* xentrace puts this before each piece of a buffer, with the CPU and the size. */
#define WINDOW_HEADER 0x2001f003
#define MAX_WINDOW_BYTES (256 << 20)

#define MAX_WAITING_STEPS (4 << 20)

struct trace *trace_create(void)
{
	struct trace *trace = g_new0(struct trace, 1);

	trace->ledger = exit_ledger_create();
	trace->warnings = g_ptr_array_new_with_free_func(g_free);
	trace->waiting = g_array_new(false, false, sizeof(struct step));
	return trace;
}

void trace_destroy(struct trace *trace)
{
	exit_ledger_destroy(trace->ledger);
	g_ptr_array_unref(trace->warnings);
	g_array_unref(trace->waiting);
	g_free(trace);
}

static bool decode_pv(uint32_t event, struct cursor *c, struct reason *reason)
{
	uint32_t word;

	switch (event & ~EVENT_FLAGS) {
	case EVENT_HYPERCALL:
		word = cursor_uint(c, 4);
		*reason = hypercall_reason(word & HYPERCALL_NUMBER,
					   word & HYPERCALL_HAS_COMMAND ? cursor_uint_at(*c, 0, 4) :
									  UINT32_MAX);
		return true;
	case EVENT_TRAP:
		cursor_bytes(c, event & EVENT_IS_64_BIT ? 8 : 4);
		*reason = (struct reason){ EXIT_TRAP, cursor_uint(c, 1) };
		return true;
	case EVENT_PAGE_FAULT:
		*reason = (struct reason){ EXIT_TRAP, PAGE_FAULT_VECTOR };
		return true;
	case EVENT_FIRST_EMULATION ... EVENT_PAE_TABLE_WRITE:
		word = MIN(event & ~EVENT_FLAGS, EVENT_PAGE_TABLE_WRITE);
		*reason = (struct reason){ EXIT_EMULATED, word - EVENT_PV };
		return true;
	default:
		return false;
	}
}

/* Returns false for an event that is of no use here. */
static bool decode_step(uint32_t event, struct cursor *c, struct step *step)
{
	if (is_runstate_change(event)) {
		bool runs = runstate_entered(event) == RUNSTATE_RUNNING;

		step->type = runs ? STEP_SCHEDULED : STEP_DESCHEDULED;
		step->vcpu = cursor_uint(c, 4);
		return runs || runstate_left(event) == RUNSTATE_RUNNING;
	}

	switch (event & ~EVENT_FLAGS) {
	case TRACE_LOST:
		step->type = STEP_LOST;
		step->lost = cursor_uint(c, 4);
		step->vcpu = cursor_uint(c, 2) << 16;
		step->vcpu |= cursor_uint(c, 2);
		return true;
	case EVENT_CONTINUE:
		step->type = STEP_CONTINUED;
		step->vcpu = cursor_uint(c, 4);
		return true;
	case EVENT_VM_ENTRY:
		step->type = STEP_ENTRY;
		return true;
	case EVENT_VM_EXIT:
	case EVENT_SVM_EXIT:
		step->type = STEP_EXIT;
		step->reason = vm_exit_reason(cursor_uint(c, 4));
		return true;
	default:
		step->type = STEP_EXIT;
		return decode_pv(event, c, &step->reason);
	}
}

void trace_add_records(struct trace *trace, uint32_t cpu, struct cursor records)
{
	if (cpu >= MAX_TRACED_CPUS) {
		trace->damaged_bytes += cursor_left(&records);
		return;
	}

	while (cursor_left(&records)) {
		size_t left = cursor_left(&records);
		struct trace_record record = next_trace_record(&records, trace->last_order[cpu]);
		struct step step = { MAX(record.tsc, trace->last_order[cpu]), record.tsc,
				     .cpu = cpu };
		bool is_useful = decode_step(record.event, &record.words, &step);

		if (record.words.failed) {
			trace->damaged_bytes += left - cursor_left(&records);
			continue;
		}
		trace->records++;
		if (!is_useful)
			continue;
		trace->last_order[cpu] = step.order;
		trace->newest = MAX(trace->newest, step.order);
		g_array_append_val(trace->waiting, step);
		if (trace->waiting->len == MAX_WAITING_STEPS)
			trace_flush(trace);
	}
}

static int compare_steps(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return (a->order > b->order) - (a->order < b->order);
}

static void release_steps(struct trace *trace, uint64_t until)
{
	const struct step *steps;
	size_t count = 0;

	g_array_sort(trace->waiting, compare_steps); /* The sort is stable. */
	steps = (const struct step *)trace->waiting->data;
	for (; count < trace->waiting->len && steps[count].order <= until; count++)
		exit_ledger_apply(trace->ledger, &steps[count]);
	if (count)
		g_array_remove_range(trace->waiting, 0, count);
}

/* A step older than the previous round's newest was already in its buffer when this round began. */
void trace_end_round(struct trace *trace)
{
	release_steps(trace, trace->settled);
	trace->settled = trace->newest;
}

void trace_flush(struct trace *trace)
{
	release_steps(trace, UINT64_MAX);
}

static void read_windows(struct trace *trace, FILE *in, uint64_t *offset, bool *is_whole)
{
	g_autoptr(GByteArray) window = g_byte_array_new();
	uint32_t last_cpu = 0;

	while (*is_whole) {
		uint8_t header[12];
		struct cursor c = cursor_over(header, fread(header, 1, sizeof(header), in));
		uint32_t magic, cpu, size;
		size_t got;

		if (!cursor_left(&c))
			return;
		magic = cursor_uint(&c, 4);
		cpu = cursor_uint(&c, 4);
		size = cursor_uint(&c, 4);
		*is_whole = !c.failed && magic == WINDOW_HEADER && cpu < MAX_TRACED_CPUS &&
			    size <= MAX_WINDOW_BYTES;
		if (!*is_whole)
			return;

		if (cpu <= last_cpu)
			trace_end_round(trace);
		last_cpu = cpu;
		g_byte_array_set_size(window, size);
		got = size ? fread(window->data, 1, size, in) : 0;
		trace_add_records(trace, cpu, cursor_over(window->data, got));
		*offset += sizeof(header) + got;
		*is_whole = got == size;
	}
}

bool trace_read_file(struct trace *trace, const char *path, GError **error)
{
	FILE *in = strcmp(path, "-") ? fopen(path, "re") : stdin;
	bool is_whole = true, was_read;
	uint64_t offset = 0;

	if (!in)
		return fail_file(error, "open", path);
	read_windows(trace, in, &offset, &is_whole);
	was_read = !ferror(in) || fail_file(error, "read", path);
	fclose(in);
	if (!was_read)
		return false;
	if (!offset)
		return fail(error, "%s is not a trace; give a file that xentrace wrote", path);

	if (!is_whole)
		g_ptr_array_add(trace->warnings,
				g_strdup_printf("the trace is cut short or damaged after %" PRIu64
						" bytes; only those are counted",
						offset));
	trace_flush(trace);
	return true;
}
