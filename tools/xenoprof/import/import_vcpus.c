// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/import_vcpus.h"

#include "util/compare.h"

/* Lines and counts are held in memory until the last line. */
#define MAX_HELD (16 << 20)

struct held_times {
	uint64_t from_ns, until_ns, line_number;
	uint32_t first, count; /* A range of imported_vcpus.counts. */
};

struct held_scheduling {
	uint32_t domain;
	struct scheduling scheduling;
};

struct imported_vcpus {
	GArray *times, *counts, *schedulings;
};

static void clear_scheduling(void *held)
{
	scheduling_clear(&((struct held_scheduling *)held)->scheduling);
}

struct imported_vcpus *imported_vcpus_create(void)
{
	struct imported_vcpus *vcpus = g_new(struct imported_vcpus, 1);

	vcpus->times = g_array_new(false, false, sizeof(struct held_times));
	vcpus->counts = vcpu_counts_create();
	vcpus->schedulings = g_array_new(false, false, sizeof(struct held_scheduling));
	g_array_set_clear_func(vcpus->schedulings, clear_scheduling);
	return vcpus;
}

void imported_vcpus_destroy(struct imported_vcpus *vcpus)
{
	g_array_unref(vcpus->schedulings);
	g_array_unref(vcpus->counts);
	g_array_unref(vcpus->times);
	g_free(vcpus);
}

static void check_room(const struct imported_vcpus *vcpus, const struct fields *line,
		       const char *name)
{
	if (vcpus->times->len + vcpus->counts->len + vcpus->schedulings->len >= MAX_HELD)
		field_reject(line, name, "one of at most 16 million lines and counts about vCPUs");
}

static struct held_times *held_times(const struct imported_vcpus *vcpus, size_t i)
{
	return &g_array_index(vcpus->times, struct held_times, i);
}

void import_vcpu_times(struct imported_vcpus *vcpus, const struct fields *line,
		       uint64_t line_number, struct sample_times *all_times)
{
	const struct held_times times = { field_number(line, "from_ns", MAX_TIME_NS, 0),
					  field_number(line, "until_ns", MAX_TIME_NS, 0),
					  line_number, vcpus->counts->len, 0 };

	field_require(line, "from_ns");
	field_require(line, "until_ns");
	if (times.until_ns <= times.from_ns)
		field_reject(line, "until_ns", "more than \"from_ns\"");
	check_room(vcpus, line, "type");
	g_array_append_val(vcpus->times, times);
	note_time_range(all_times, times.from_ns, times.until_ns);
}

static void hold_count(struct imported_vcpus *vcpus, struct vcpu_count count,
		       const struct fields *entry, const char *name)
{
	count.amount =
		field_number(entry, name, count.kind == WAKE_DELAYS ? MAX_COUNT : MAX_TIME_NS, 0);
	if (!count.amount)
		return;
	check_room(vcpus, entry, name);
	g_array_append_val(vcpus->counts, count);
	held_times(vcpus, vcpus->times->len - 1)->count++;
}

void import_vcpu_counts(struct imported_vcpus *vcpus, const struct domain *domain, uint32_t holder,
			const struct fields *entry)
{
	uint32_t vcpu = field_number(entry, "vcpu", MAX_VCPUS - 1, 0);
	uint32_t bucket = delay_bucket_of(field_number(entry, "delay_us", INT64_MAX, 0));

	for (enum vcpu_state state = 0; state < NR_VCPU_STATES; state++) {
		g_autofree char *name = g_strconcat(vcpu_state_names[state], "_ns", NULL);

		hold_count(vcpus, (struct vcpu_count){ domain->key, state, vcpu, 0 }, entry, name);
	}
	hold_count(vcpus, (struct vcpu_count){ domain->key, WAITED_BEHIND, holder, 0 }, entry,
		   "behind_ns");
	hold_count(vcpus, (struct vcpu_count){ domain->key, WAKE_DELAYS, bucket, 0 }, entry,
		   "wake_ups");
}

void import_scheduling(struct imported_vcpus *vcpus, const struct domain *domain,
		       const struct fields *line)
{
	struct held_scheduling held = { domain->key,
					{ .time_ns = field_number(line, "time_ns", MAX_TIME_NS, 0),
					  .pool = field_number(line, "pool", UINT32_MAX, 0),
					  .weight = field_number(line, "weight", UINT32_MAX, 0),
					  .cap = field_number(line, "cap", UINT32_MAX, 0) } };

	field_take_text(&held.scheduling.scheduler, line, "scheduler");

	/* The affinities have a word for each vCPU, and so can exceed the limit on names. */
	held.scheduling.affinity = g_strdup(field_text(line, "affinity"));
	held.scheduling.soft_affinity = g_strdup(field_text(line, "soft_affinity"));
	check_room(vcpus, line, "type");
	g_array_append_val(vcpus->schedulings, held);
}

static int compare_times(const void *left, const void *right)
{
	return compare_numbers(((const struct held_times *)left)->from_ns,
			       ((const struct held_times *)right)->from_ns);
}

static int compare_schedulings(const void *left, const void *right)
{
	return compare_numbers(((const struct held_scheduling *)left)->scheduling.time_ns,
			       ((const struct held_scheduling *)right)->scheduling.time_ns);
}

bool imported_vcpus_finish(struct imported_vcpus *vcpus, struct stream *stream, GError **error)
{
	g_array_sort(vcpus->schedulings, compare_schedulings);
	for (size_t i = 0; i < vcpus->schedulings->len; i++) {
		const struct held_scheduling *held =
			&g_array_index(vcpus->schedulings, struct held_scheduling, i);

		put_scheduling(stream, held->domain, &held->scheduling);
	}

	g_array_sort(vcpus->times, compare_times);
	for (size_t i = 0; i < vcpus->times->len; i++) {
		const struct held_times *times = held_times(vcpus, i);
		g_autoptr(GArray) counts = vcpu_counts_create();

		if (i && times->from_ns < times[-1].until_ns)
			return fail(error,
				    "the \"vcpus\" lines %" PRIu64 " and %" PRIu64
				    " overlap; fix their times, or put their counts into one line",
				    times[-1].line_number, times->line_number);
		if (times->count)
			g_array_append_vals(counts, vcpu_count_at(vcpus->counts, times->first),
					    times->count);
		put_vcpu_times(stream,
			       &(struct vcpu_times){ times->from_ns, times->until_ns, counts });
	}
	return true;
}
