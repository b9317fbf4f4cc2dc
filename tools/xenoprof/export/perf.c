// SPDX-License-Identifier: GPL-2.0-or-later
/* The records of a perf.data. */
#include "export/perf.h"

#include <linux/perf_event.h>
#include <sys/mman.h>

#include "export/perf_header.h"
#include "export/perf_spaces.h"
#include "export/perf_symbols.h"
#include "util/encode.h"
#include "util/text.h"

#define RECORD_FINISHED_ROUND 68
#define ROUND_SAMPLES 4096

/*
 * More than Xen supports.  perf sizes tables by the number of CPUs, so a higher CPU is "unknown".
 */
#define MAX_CPUS 16384

/* Frames that stand for no code get an image of one symbol, at an address that x86 lacks. */
#define MARKS_START (1ULL << 59)

/* The times in one round of ROUND_SAMPLES samples. */
struct time_range {
	uint64_t earliest; /* Over this round and all later rounds. */
	uint64_t latest; /* Over this round and all earlier rounds. */
};

struct perf {
	FILE *out;
	const struct account *account;
	struct function_table functions;
	struct perf_symbols *symbols;
	struct perf_spaces *spaces;
	struct image *marks[NR_MODES_AND_MARKS]; /* By mode. */
	GByteArray *record;
	GArray *rounds;
	uint64_t samples;
	uint64_t without_cpu;
	struct perf_cpus cpus;
	uint64_t round_ns; /* The latest time before the last round ended. */
	GError *error;
};

static void write_record(struct perf *perf, uint32_t type, uint16_t misc, const void *body,
			 size_t size)
{
	const struct perf_event_header header = { type, misc, sizeof(header) + size };

	fwrite_unlocked(&header, sizeof(header), 1, perf->out);
	fwrite_unlocked(body, size, 1, perf->out);
}

static uint64_t pid_and_tid(uint32_t pid)
{
	return (uint64_t)pid << 32 | pid;
}

/* With time 0, perf applies a record at once, and so before any sample that follows it. */
static void end_record(struct perf *perf, uint32_t type, uint16_t misc, uint32_t pid)
{
	put_uint(perf->record, pid_and_tid(pid), 8);
	put_uint(perf->record, 0, 8); /* Time. */
	if (perf->cpus.in_samples)
		put_uint(perf->record, 0, 8);
	put_uint(perf->record, perf_event_id(0), 8);
	write_record(perf, type, misc, perf->record->data, perf->record->len);
	g_byte_array_set_size(perf->record, 0);
}

static void write_process(void *context, uint32_t pid, const struct counted *counted)
{
	struct perf *perf = context;
	g_autofree char *name = g_strjoin("/", counted->domain->name,
					  counted->process ? counted->process->name : NULL, NULL);
	g_autofree char *safe = escape_for_terminal(name);

	put_uint(perf->record, pid_and_tid(pid), 8);
	put_padded_string(perf->record, safe);
	end_record(perf, PERF_RECORD_COMM, 0, pid);
}

static void write_region(void *context, uint32_t pid, const struct region *region)
{
	struct perf *perf = context;
	const struct perf_file *file =
		perf->error ? NULL : perf_file_of(perf->symbols, region->image, &perf->error);

	if (!file)
		return;
	put_uint(perf->record, pid_and_tid(pid), 8);
	put_uint(perf->record, region->first, 8);
	put_uint(perf->record, region->last - region->first + 1, 8);
	put_uint(perf->record, region->offset, 8);
	put_uint(perf->record, sizeof(file->build_id), 4);
	g_byte_array_append(perf->record, file->build_id, sizeof(file->build_id));
	put_uint(perf->record, PROT_READ | PROT_EXEC, 4);
	put_uint(perf->record, MAP_PRIVATE, 4);
	put_padded_string(perf->record, file->path);
	end_record(perf, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID,
		   pid);
}

static struct perf_frame frame_in(const struct image *image, uint64_t ip)
{
	if (!image)
		return (struct perf_frame){ ip, { .first = ip, .last = ip } };
	return (struct perf_frame){ ip, { image->start, image->end - 1, image, 0 } };
}

static struct perf_frame find_frame(struct perf *perf, const struct counted *counted,
				    struct frame frame)
{
	const struct mapping *mapping;
	const struct function *function;

	if (frame.mode >= MODE_IDLE)
		return frame_in(perf->marks[frame.mode], perf->marks[frame.mode]->start);

	/* A program's symbols may be loaded at its first hit. */
	function = function_of_frame(&perf->functions, counted->domain, counted->process,
				     counted->sample, frame);
	mapping = program_mapping(counted->process, frame, counted->sample->time_ns);
	if (!mapping)
		return frame_in(function->location.image, frame.ip);
	return (struct perf_frame){ frame.ip,
				    { mapping->start, mapping->end - 1, mapping->program,
				      mapping->start - mapping->bias } };
}

static size_t find_frames(struct perf *perf, const struct counted *counted,
			  struct perf_frame *frames)
{
	const struct sample *sample = counted->sample;
	size_t count = 0, depth = perf->account->options->depth ?: MAX_STACK_FRAMES;

	frames[count++] = find_frame(perf, counted, (struct frame){ sample->ip, sample->mode });
	for (size_t i = 0; i < sample->depth && count < depth; i++)
		frames[count++] = find_frame(perf, counted, sample->stack[i]);
	if (sample->flags & SAMPLE_CUT_SHORT && count < depth)
		frames[count++] =
			find_frame(perf, counted, (struct frame){ .mode = MODE_CUT_SHORT });
	return count;
}

static void survey_sample(void *context, const struct counted *counted)
{
	struct perf *perf = context;
	uint64_t time_ns = counted->sample->time_ns;
	struct time_range *range;

	if (perf->samples++ % ROUND_SAMPLES == 0)
		g_array_append_vals(perf->rounds, &(struct time_range){ time_ns, time_ns }, 1);
	range = &g_array_index(perf->rounds, struct time_range, perf->rounds->len - 1);
	range->earliest = MIN(range->earliest, time_ns);
	range->latest = MAX(range->latest, time_ns);
	if (counted->sample->cpu < MAX_CPUS)
		perf->cpus.count = MAX(perf->cpus.count, counted->sample->cpu + 1);
	else
		perf->without_cpu++;
}

static void plan_cpus(struct perf *perf, GPtrArray *warnings)
{
	uint64_t of_host = perf->account->session->info.cpus;

	perf->cpus.in_samples = !perf->without_cpu;
	if (of_host <= MAX_CPUS)
		perf->cpus.count = MAX(perf->cpus.count, of_host);
	if (perf->without_cpu && perf->without_cpu < perf->samples)
		g_ptr_array_add(
			warnings,
			g_strdup_printf(
				"the CPU of %" PRIu64
				" samples is unknown, so perf.data has no CPU for any sample; see the known CPUs with \"xenoprof report --by cpu\"",
				perf->without_cpu));
}

static void plan_rounds(struct perf *perf)
{
	struct time_range *rounds = (struct time_range *)perf->rounds->data;

	for (size_t i = 1; i < perf->rounds->len; i++)
		rounds[i].latest = MAX(rounds[i].latest, rounds[i - 1].latest);
	for (size_t i = perf->rounds->len; i-- > 1;)
		rounds[i - 1].earliest = MIN(rounds[i - 1].earliest, rounds[i].earliest);
}

/*
 * At the end of a round, perf flushes all samples up to the time of the previous round.  That saves
 * memory, but is right only if no older sample is still to come.
 */
static void end_round_if_safe(struct perf *perf, size_t next)
{
	const struct time_range *rounds = (const struct time_range *)perf->rounds->data;

	if (next >= perf->rounds->len || rounds[next].earliest < perf->round_ns)
		return;
	write_record(perf, RECORD_FINISHED_ROUND, 0, "", 0);
	perf->round_ns = rounds[next - 1].latest;
}

static void write_sample(void *context, const struct counted *counted)
{
	struct perf *perf = context;
	const struct sample *sample = counted->sample;
	struct perf_frame frames[MAX_STACK_FRAMES];
	uint64_t words[8 + MAX_STACK_FRAMES], *word = words;
	size_t count = find_frames(perf, counted, frames);
	uint32_t pid = place_frames(perf->spaces, counted, frames, count);

	*word++ = perf_event_id(perf->account->columns.column_of[sample->event]);
	*word++ = frames[0].ip;
	*word++ = pid_and_tid(pid);
	*word++ = sample->time_ns;
	if (perf->cpus.in_samples)
		*word++ = sample->cpu;
	*word++ = sample_weight(sample);
	if (perf->account->has_stacks) {
		*word++ = 1 + count;
		*word++ = PERF_CONTEXT_USER;
		for (size_t i = 0; i < count; i++)
			*word++ = frames[i].ip;
	}
	write_record(perf, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, words,
		     (word - words) * sizeof(*word));
	if (++perf->samples % ROUND_SAMPLES == 0)
		end_round_if_safe(perf, perf->samples / ROUND_SAMPLES);
}

/* Losses are known only by domain, so leave them out if the filter selects part of a domain. */
static void write_losses(struct perf *perf)
{
	uint64_t lost = 0, stored = 0;

	for (size_t i = 0; i < perf->account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(perf->account, i);

		if (entry->is_shown) {
			lost += entry->tally.lost;
			stored += entry->tally.samples;
		}
	}
	if (lost && stored == perf->account->matched) {
		put_uint(perf->record, lost, 8);
		end_record(perf, PERF_RECORD_LOST_SAMPLES, 0, 0);
	}
}

static struct image *create_mark(enum mode mode)
{
	const char *name = bracketed_mode(mode);
	g_autoptr(Symtab) table = symtab_create();

	symtab_append(table, 0, 1, name);
	return image_create(IMAGE_MAIN, name, table, MARKS_START + mode - MODE_IDLE);
}

static bool write_file(struct perf *perf, const char *path, GPtrArray *warnings, GError **error)
{
	if (!begin_perf_file(perf->out, perf->account))
		return fail_file(error, "write", path);
	visit_selected_samples(perf->account, NULL, survey_sample, perf);
	plan_cpus(perf, warnings);
	plan_rounds(perf);
	perf->samples = 0;
	visit_selected_samples(perf->account, NULL, write_sample, perf);
	write_losses(perf);
	/* This also keeps the data from being empty, which perf takes for a crash. */
	write_record(perf, RECORD_FINISHED_ROUND, 0, "", 0);
	if (perf->error)
		return g_propagate_error(error, perf->error), false;
	return end_perf_file(perf->out, perf->account, perf->cpus) ||
	       fail_file(error, "write", path);
}

bool publish_perf(struct output *output, const struct account *account, GPtrArray *warnings,
		  GError **error)
{
	g_autofree char *path = g_canonicalize_filename(output->path, NULL);
	g_autofree char *directory = g_strconcat(path, PERF_SYMBOLS_SUFFIX, NULL);
	g_autoptr(GByteArray) record = g_byte_array_new();
	g_autoptr(GArray) rounds = g_array_new(false, false, sizeof(struct time_range));
	g_autoptr(Image) idle = create_mark(MODE_IDLE), cut_short = create_mark(MODE_CUT_SHORT);
	g_autoptr(Image) unseen = create_mark(MODE_UNSEEN);
	struct perf perf = {
		.out = output->stream,
		.account = account,
		.symbols = perf_symbols_create(directory, account->set.names),
		.marks = { [MODE_IDLE] = idle,
			   [MODE_CUT_SHORT] = cut_short,
			   [MODE_UNSEEN] = unseen },
		.record = record,
		.rounds = rounds,
	};
	bool ok;

	function_table_init(&perf.functions, account->session, account->set.names);
	perf.spaces =
		perf_spaces_create((struct space_listener){ write_process, write_region, &perf });
	ok = write_file(&perf, output->path, warnings, error) && output_publish(output, error);
	perf_spaces_destroy(perf.spaces);
	function_table_deinit(&perf.functions);
	perf_symbols_destroy(perf.symbols, ok);
	return ok;
}
