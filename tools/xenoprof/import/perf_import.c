// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_import.h"

#include <sys/utsname.h>

#include "import/perf_events.h"
#include "import/perf_features.h"
#include "import/perf_samples.h"

#define NOTABLE_IDLE_PERCENT 1

#define warn(warnings, ...) g_ptr_array_add(warnings, g_strdup_printf(__VA_ARGS__))

/* A cut file has lost its architecture, and like perf we then take it for one of this machine. */
static char *name_architecture(const struct perf_file *file)
{
	struct utsname system;

	if (file->arch || file->is_big_endian || uname(&system))
		return g_strdup(file->arch ?: "unknown");
	return g_strdup(system.machine);
}

static void describe_recording(const struct perf_file *file, uint64_t start_ns, bool has_guests,
			       struct session_info *info)
{
	/* Modulo 2^64, since the first sample can come before the two clocks were read. */
	uint64_t started_ns = file->wall_ns + (start_ns - file->clock_ns);

	info->source = g_strdup(PERF_SOURCE);
	info->device = has_guests ? g_strdup(KVM_DEVICE) : NULL;
	info->host = g_strdup(file->host);
	info->arch = name_architecture(file);
	info->cpus = file->cpus;
	info->started_ns = file->wall_ns && start_ns && started_ns < MAX_TIME_NS ? started_ns : 0;
	session_info_describe_source(info);
	info->capabilities &= ~(1U << SEES_HALTED_CPUS);
}

static void put_kernel(struct perf_survey *survey, uint32_t machine, struct domain *domain,
		       struct stream *stream)
{
	perf_kernels_describe(survey->kernels, machine, domain);
	put_facts(stream, domain->key, &domain->facts);
	for (size_t i = 0; i < domain->images->len; i++)
		put_image(stream, domain->key, domain->images->pdata[i]);
}

/* "perf kvm --guestkallsyms" describes one kernel, and does not say whose it is. */
static void put_guest_kernels(struct perf_survey *survey, const GPtrArray *guests,
			      struct stream *stream)
{
	for (size_t i = 0; i < guests->len; i++) {
		const struct perf_guest *guest = guests->pdata[i];
		bool is_default = guest->pid == HOST_MACHINE ||
				  !perf_kernels_know(survey->kernels, guest->pid);

		if (!is_default || guests->len == 1)
			put_kernel(survey, is_default ? DEFAULT_GUEST_MACHINE : guest->pid,
				   guest->domain, stream);
	}
}

static void check_file(const struct perf_survey *survey, GPtrArray *warnings)
{
	if (survey->file->is_cut || survey->damage.is_cut)
		warn(warnings,
		     "the perf.data is cut short, so this is only what is whole in it%s; copy it again, or let perf finish",
		     survey->file->is_pipe ? "" : ", and its build-ids may be missing");
	if (survey->damage.is_too_large)
		warn(warnings,
		     "the perf.data unpacks to over %d times its size, and the rest is left out; record it without -z",
		     MAX_PERF_EXPANSION);
	else if (survey->damage.places)
		warn(warnings,
		     "the perf.data is damaged in %" PRIu64
		     " place%s, so this is only what is whole in it; copy it again",
		     survey->damage.places, survey->damage.places > 1 ? "s" : "");
}

static void check_samples(const struct perf_survey *survey, struct perf_tally tally,
			  uint64_t samples, GPtrArray *warnings)
{
	if (survey->throttles)
		warn(warnings,
		     "Linux throttled the sampling %" PRIu64
		     " times, so the CPU figures are too low; lower -F, or raise the period",
		     survey->throttles);
	if (survey->has_trace)
		warn(warnings,
		     "the perf.data has a hardware trace, which is left out; turn it into samples with \"perf inject --itrace\"");
	if (tally.without_user_callers)
		warn(warnings,
		     "the stacks have no callers in user space, since perf left those to be unwound later; record with --call-graph fp");
	if (samples && 100 * tally.in_idle_task > NOTABLE_IDLE_PERCENT * samples)
		warn(warnings,
		     "%.0f%% of the samples are of the idle task, and count as the host's; see --by process, where it is " IDLE_PROCESS_NAME,
		     100.0 * tally.in_idle_task / samples);
}

/* Nothing tells whose samples were lost, so with guests they are nobody's. */
static void count_losses(const struct perf_survey *survey, struct builder *builder,
			 struct domain *host)
{
	struct domain *owner = host;

	if (builder->domains->len > 1 && (perf_lost_samples(survey) || survey->filtered)) {
		owner = builder_add_domain(builder, UNATTACHED_DOMID, NULL);
		builder_put_domains(builder);
	}
	builder_count(builder, owner, COUNT_LOST, perf_lost_samples(survey));
	builder_count(builder, owner, COUNT_FILTERED, survey->filtered);
}

static bool import_surveyed(struct perf_survey *survey, struct builder *builder,
			    GPtrArray *warnings, GError **error)
{
	uint64_t start_ns = MIN(survey->times.first_ns, survey->times.last_ns);
	struct domain *host = builder_add_domain(builder, 0, HOST_NAME);
	const GPtrArray *guests = perf_guests_finish(survey->guests, builder, error);
	struct span whole = { .until_ns = survey->times.last_ns - start_ns };
	struct perf_tally tally;

	if (!guests || !perf_processes_settle(survey->processes, start_ns, error))
		return false;
	describe_recording(survey->file, start_ns, guests->len, &builder->info);
	builder_put_settings(builder);
	builder_put_domains(builder);

	tally = import_perf_samples(survey, builder, host, start_ns);
	count_losses(survey, builder, host);
	builder_end_span(builder, whole);

	perf_processes_put(survey->processes, builder, host);
	put_kernel(survey, HOST_MACHINE, host, builder->stream);
	put_guest_kernels(survey, guests, builder->stream);

	check_file(survey, warnings);
	check_samples(survey, tally, builder->samples, warnings);
	for (size_t i = 0; i < warnings->len; i++)
		put_warning(builder->stream, warnings->pdata[i]);
	return true;
}

bool import_perf(const struct perf_input *input, struct builder *builder, GPtrArray *warnings,
		 GError **error)
{
	g_autoptr(Finder) finder = finder_create(NULL, false);
	g_auto(PerfFile) file = {};
	g_auto(PerfSurvey) survey = {};

	if (!perf_file_init(&file, input->parts, error) ||
	    !import_perf_events(&file, builder, error))
		return false;
	finder_use_perf_cache(finder);
	perf_survey_init(&survey, &file, finder, input->written_ns);
	return import_surveyed(&survey, builder, warnings, error);
}
