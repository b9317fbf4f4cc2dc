// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_survey.h"

#include "import/perf_features.h"

/* From Linux 6.4: the samples were dropped by "perf record --filter". */
#define MISC_LOST_SAMPLES_BPF (1 << 15)

static bool read_sample(struct perf_survey *survey, const struct perf_record *record)
{
	struct perf_sample sample;

	if (!perf_read_sample(survey->file, record, &sample))
		return false;
	if (sample.attr->sample_type & PERF_SAMPLE_TIME)
		note_time_range(&survey->times, sample.time_ns, sample.time_ns);
	perf_guests_note_sample(survey->guests, &sample);
	return true;
}

static bool read_mapping(struct perf_survey *survey, const struct perf_record *record)
{
	unsigned int cpumode = record_cpumode(record);
	struct process_event event = { .change = PROCESS_MAPS };
	struct perf_mapping mapping;

	if (!perf_read_mapping(survey->file, record, &mapping))
		return false;
	if (cpumode == PERF_RECORD_MISC_KERNEL) {
		perf_kernels_add_mapping(survey->kernels, HOST_MACHINE, &mapping);
	} else if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL) {
		if (mapping.pid != HOST_MACHINE)
			perf_kernels_add_mapping(survey->kernels, mapping.pid, &mapping);
	} else if (!is_in_guest(cpumode) && !(record->misc & PERF_RECORD_MISC_MMAP_DATA) &&
		   mapping.end > mapping.start) {
		event.pid = mapping.pid;
		event.time_ns = perf_record_time(survey->file, record);
		event.mapping =
			(struct mapping){ mapping.start, mapping.end,
					  mapping.start - mapping.offset,
					  .program = perf_program_of(survey->programs, &mapping) };
		perf_processes_add(survey->processes, event);
	}
	g_free(mapping.build_id);
	return true;
}

static bool read_name(struct perf_survey *survey, const struct perf_record *record)
{
	struct cursor c = record->body;
	uint32_t pid = perf_uint(survey->file, &c, 4), tid = perf_uint(survey->file, &c, 4);
	const struct process_event event = {
		.change = record->misc & PERF_RECORD_MISC_COMM_EXEC ? PROCESS_BEGINS :
								      PROCESS_RENAMED,
		.pid = pid,
		.time_ns = perf_record_time(survey->file, record),
		.name = cursor_string(&c),
	};

	if (!event.name)
		return false;
	perf_guests_note_name(survey->guests, pid, tid, event.time_ns, event.name);
	if (pid == tid)
		perf_processes_add(survey->processes, event);
	return true;
}

/* For a fork or an exit. */
static bool read_task(struct perf_survey *survey, const struct perf_record *record)
{
	const struct perf_file *file = survey->file;
	struct cursor c = record->body;
	uint32_t pid = perf_uint(file, &c, 4), parent = perf_uint(file, &c, 4);
	uint32_t tid = perf_uint(file, &c, 4);
	const struct process_event event = {
		.change = record->type == PERF_RECORD_FORK ? PROCESS_FORKED : PROCESS_GONE,
		.pid = pid,
		.parent = record->type == PERF_RECORD_FORK ? parent : 0,
		.time_ns = perf_record_time(file, record),
	};

	if (c.failed)
		return false;
	/* perf makes up a fork for each process that it finds running, which inherits nothing. */
	if (record->misc & PERF_RECORD_MISC_FORK_EXEC)
		return true;
	if (event.change == PROCESS_FORKED)
		perf_guests_note_birth(survey->guests, pid, tid, event.time_ns);
	if (pid == tid && pid != event.parent)
		perf_processes_add(survey->processes, event);
	return true;
}

static bool read_loss(struct perf_survey *survey, const struct perf_record *record)
{
	struct cursor c = cursor_at(record->body, record->type == PERF_RECORD_LOST ? 8 : 0);
	uint64_t count = perf_uint(survey->file, &c, 8), *sum;

	if (c.failed || count > MAX_COUNT)
		return false;
	if (record->type == PERF_RECORD_LOST)
		sum = &survey->lost_in_rings;
	else if (record->misc & MISC_LOST_SAMPLES_BPF)
		sum = &survey->filtered;
	else if (perf_record_time(survey->file, record))
		sum = &survey->lost_by_hardware;
	else
		sum = &survey->lost_by_totals;
	*sum = MIN(*sum + count, MAX_COUNT);
	return true;
}

static bool read_kernel_symbol(struct perf_survey *survey, const struct perf_record *record)
{
	struct cursor c = record->body;
	uint64_t start = perf_uint(survey->file, &c, 8);
	uint32_t size = perf_uint(survey->file, &c, 4), type = perf_uint(survey->file, &c, 2);
	uint16_t flags = perf_uint(survey->file, &c, 2);
	const char *name = cursor_string(&c);

	if (name && type == PERF_RECORD_KSYMBOL_TYPE_BPF &&
	    !(flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		perf_kernels_add_symbol(survey->kernels, start, size, name);
	return name;
}

static bool read_cgroup(struct perf_survey *survey, const struct perf_record *record)
{
	struct cursor c = record->body;
	uint64_t id = perf_uint(survey->file, &c, 8);
	const char *path = cursor_string(&c);

	if (path)
		perf_guests_note_cgroup(survey->guests, id, path);
	return path;
}

static bool read_record(void *context, const struct perf_record *record)
{
	struct perf_survey *survey = context;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return read_sample(survey, record);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return read_mapping(survey, record);
	case PERF_RECORD_COMM:
		return read_name(survey, record);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return read_task(survey, record);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return read_loss(survey, record);
	case PERF_RECORD_KSYMBOL:
		return read_kernel_symbol(survey, record);
	case PERF_RECORD_CGROUP:
		return read_cgroup(survey, record);
	default:
		survey->throttles += record->type == PERF_RECORD_THROTTLE;
		survey->has_trace |= record->type == RECORD_AUXTRACE;
		return true;
	}
}

void perf_survey_init(struct perf_survey *survey, const struct perf_file *file,
		      struct finder *finder, int64_t recorded_ns)
{
	*survey = (struct perf_survey){
		.file = file,
		.guests = perf_guests_create(file),
		.kernels = perf_kernels_create(file),
		.programs = perf_programs_create(file, finder, recorded_ns),
		.times = NO_SAMPLE_TIMES,
	};
	survey->processes = perf_processes_create(survey->programs);
	survey->damage = perf_visit_records(file, read_record, survey);
}

void perf_survey_deinit(struct perf_survey *survey)
{
	if (!survey->file)
		return;
	perf_processes_destroy(survey->processes);
	perf_programs_destroy(survey->programs);
	perf_kernels_destroy(survey->kernels);
	perf_guests_destroy(survey->guests);
}
