// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/oprofile/opdaemon.h"

#include <sys/wait.h>

#include "cli/recording.h"
#include "oprofile/cpu.h"
#include "util/machine.h"

#define MESSAGE_PREFIX "xenoprof: "

/* Unlike a counter, a timer is not throttled, and interrupts idle CPUs too. */
#define MAX_STAND_IN_RATE 4000

bool op_probe_host(struct xenoprof2_pmu *pmu_ret, GPtrArray **domains_ret, GError **error)
{
	g_autoptr(Host) host = NULL;
	struct xenoprof2_info info;

	if (running_in() == XEN_GUEST)
		return fail(
			error,
			"a guest has no profiler of its own; run \"xenoprof agent\" here, and opcontrol in dom0");
	if (!(host = host_open(error)) || !profiler_get_info(host, &info, error))
		return false;
	profiler_get_pmu(host, pmu_ret);
	return !domains_ret || (*domains_ret = host_list_domains(host, error));
}

bool op_daemon_find(struct op_daemon *daemon, GError **error)
{
	json_auto_t *status = NULL;

	if (control_collector_pid() && !control_ask(REQUEST_STATUS, &status, error))
		return false;
	if (!status)
		return true;
	daemon->pid = json_integer_value(json_object_get(status, "pid"));
	daemon->is_paused = json_is_true(json_object_get(status, "paused"));
	daemon->file = g_strdup(json_string_value(json_object_get(status, "file")));
	if (!op_settings_load(&daemon->settings, OP_DAEMON_SETTINGS, error))
		return false;
	daemon->is_ours = daemon->settings.pid == (uint32_t)daemon->pid;
	daemon->settings.pid = 0;
	return true;
}

void op_daemon_clear(struct op_daemon *daemon)
{
	g_free(daemon->file);
	op_settings_clear(&daemon->settings);
}

bool op_daemon_ask(enum request request, GError **error)
{
	json_auto_t *status = NULL;

	if (!control_ask(request, &status, error))
		return false;
	return status || fail(error, "no daemon is running; begin with \"opcontrol --start\"");
}

static void G_GNUC_PRINTF(2, 3) add(GPtrArray *words, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(words, g_strdup_vprintf(format, args));
	va_end(args);
}

/* Cycles are time, so a timer can stand in for them, and for no other event.  0 if not. */
static uint64_t stand_in_rate(char *const *texts, const struct xenoprof2_pmu *pmu)
{
	g_autoptr(GArray) events = parse_events(texts, pmu, NULL);
	const struct event_spec *event = events && events->len == 1 ? event_at(events, 0) : NULL;

	if (op_has_counters(pmu) || !event ||
	    find_generic_event(event->name) != find_generic_event("cycles"))
		return 0;
	if (!event->period || !pmu->cpu_khz)
		return DEFAULT_RATE;
	return CLAMP(pmu->cpu_khz * 1000ULL / event->period, XENOPROF2_MIN_RATE, MAX_STAND_IN_RATE);
}

static void add_events(GPtrArray *words, char *const *events, const struct xenoprof2_pmu *pmu,
		       bool is_again)
{
	uint64_t rate = events ? stand_in_rate(events, pmu) : 0;

	if (rate) {
		print_message(
			"warning: this host has no counter for %s, so a timer samples in its place, at %" PRIu64
			" Hz",
			*events, rate);
		add(words, "--frequency=%" PRIu64, rate);
		return;
	}
	if (!events && op_has_counters(pmu) && pmu_check_private(pmu, NULL) &&
	    generic_config(find_generic_event(OP_CYCLES), pmu)) {
		if (!is_again)
			puts("Using default event: " OP_DEFAULT_EVENT);
		add(words, "--event=" OP_DEFAULT_EVENT);
	}
	for (; events && *events; events++)
		add(words, "--event=%s", *events);
}

/* NULL if it is not there. */
static const struct domain *find_present(const GPtrArray *present, const char *name)
{
	g_autoptr(GPtrArray) found = find_domains(present, name, "", NULL);

	return found ? found->pdata[0] : NULL;
}

/* @list may be NULL.  @named has the guests of earlier lists, and gets this one's. */
static bool add_domains(GPtrArray *words, const char *option, const char *list,
			const GPtrArray *present, GPtrArray *named, bool is_again, GError **error)
{
	g_auto(GStrv) names = g_strsplit(list ?: "", ",", -1);
	unsigned int earlier = named->len, index;

	for (char **name = names; *name; name++) {
		const struct domain *domain = find_present(present, *name);

		if (!domain && is_again) {
			print_message("warning: domain %s has gone, and is left out", *name);
			continue;
		}
		if (domain && !domain->domid)
			continue;
		if (domain && g_ptr_array_find(named, domain, &index) && index < earlier)
			return fail_usage(
				error, "domain %s is both active and passive; name it once", *name);
		g_ptr_array_add(named, (void *)domain);
		add(words, "%s=%s", option, *name);
	}
	return true;
}

static void add_files(GPtrArray *words, const struct op_settings *settings,
		      const GPtrArray *present)
{
	if (settings->xen)
		add(words, "--xen=%s", settings->xen);
	if (settings->vmlinux)
		add(words, "--vmlinux=0=%s", settings->vmlinux);
	for (char **kernel = settings->kernels; kernel && *kernel; kernel++) {
		g_autofree char *name = g_strndup(*kernel, strcspn(*kernel, "="));

		if (find_present(present, name))
			add(words, "--vmlinux=%s", *kernel);
		else
			print_message("warning: there is no domain %s, so --vmlinux %s is not used",
				      name, *kernel);
	}
	if (settings->force_symbols)
		add(words, "--force-symbols");
}

static void add_sizes(GPtrArray *words, const struct op_settings *settings)
{
	const size_t page_kib = XENOPROF2_PAGE_SIZE / 1024;
	size_t kib = settings->buffer_samples * sizeof(struct xenoprof2_sample) / 1024;

	if (settings->depth)
		add(words, "--depth=%" PRIu32, settings->depth);
	if (kib > XENOPROF2_MAX_RING_PAGES * page_kib)
		print_message(
			"warning: --cpu-buffer-size is more than a ring can hold, so each gets the most that it can");
	if (settings->buffer_samples)
		add(words, "--buffer-size=%zu",
		    CLAMP(kib, page_kib, XENOPROF2_MAX_RING_PAGES * page_kib));
}

/* Its last message, if it fails, is our error. */
static bool run_start(char **words, GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL), *said = NULL;
	g_autoptr(GError) trouble = NULL;
	char *last;
	int status;

	words[0] = self ?: "xenoprof";
	fflush(stdout);
	g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &said, &status,
		     &trouble);
	words[0] = NULL;
	if (trouble)
		return fail(error, "cannot start the daemon: %s; try \"xenoprof start\"",
			    trouble->message);

	last = status ? g_strrstr(said, "\n" MESSAGE_PREFIX) : said + strlen(said);
	last = last ? last + !!*last : said;
	fwrite(said, 1, last - said, stderr);
	if (!status)
		return true;
	if (!WIFEXITED(status) || !g_str_has_prefix(last, MESSAGE_PREFIX))
		return fail(error, "the daemon died as it started; see dmesg");
	set_error(error, WEXITSTATUS(status) == ERROR_USAGE ? ERROR_USAGE : ERROR_FAILED, "%s",
		  g_strchomp(last) + strlen(MESSAGE_PREFIX));
	return false;
}

bool op_daemon_start(const struct op_settings *settings, bool is_paused, bool is_again,
		     GError **error)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(16, g_free, true);
	g_autoptr(GPtrArray) present = NULL, named = g_ptr_array_new();
	struct op_settings running = *settings;
	struct xenoprof2_pmu pmu;

	if (!op_probe_host(&pmu, &present, error))
		return false;
	g_ptr_array_add(words, NULL); /* For the program. */
	add(words, "start");
	add(words, "--session-dir=%s", op_session_dir(settings));
	if (is_paused)
		add(words, "--paused");

	/* dom0 is always profiled, and is active without being asked. */
	if (settings->active || settings->passive)
		add(words, "--passive=0");
	if (!add_domains(words, "--active", settings->active, present, named, is_again, error) ||
	    !add_domains(words, "--passive", settings->passive, present, named, is_again, error))
		return false;
	add_events(words, settings->events, &pmu, is_again);
	add_files(words, settings, present);
	add_sizes(words, settings);
	if (!run_start((char **)words->pdata, error))
		return false;

	running.pid = control_collector_pid();
	return op_settings_save(&running, OP_DAEMON_SETTINGS, error);
}
