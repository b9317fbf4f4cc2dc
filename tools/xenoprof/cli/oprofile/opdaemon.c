// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/oprofile/opdaemon.h"

#include <sys/wait.h>

#include "cli/recording.h"
#include "host/host.h"
#include "oprofile/cpu.h"
#include "util/machine.h"

#define MESSAGE_PREFIX "xenoprof: "

/* Unlike a counter, a timer is not throttled, and interrupts idle CPUs too. */
#define MAX_FALLBACK_RATE 4000

/* The recorder runs as long as the connection is open, and so need not be started twice. */
static struct connection *probe(struct xenoprof2_pmu *pmu_ret, bool wants_counters, GError **error)
{
	g_autoptr(Connection) connection = NULL;
	g_autoptr(Survey) survey = NULL;

	if (running_in() == XEN_GUEST)
		return fail_null(
			error,
			"a guest has no profiler of its own; run \"xenoprof agent\" here, and opcontrol in dom0");
	if (!(connection = connection_open(true, error)) ||
	    !(survey = connection_survey(connection, wants_counters, error)))
		return NULL;
	*pmu_ret = survey->pmu;
	return g_steal_pointer(&connection);
}

bool op_probe_host(struct xenoprof2_pmu *pmu_ret, bool wants_counters, GError **error)
{
	g_autoptr(Connection) connection = probe(pmu_ret, wants_counters, error);

	return connection;
}

bool op_daemon_find(struct op_daemon *daemon, GError **error)
{
	if (geteuid())
		return true;
	if (!(daemon->status = control_ask(PACKET_STATUS, OP_COMMAND, error)))
		return false;
	daemon->pid = number_of(daemon->status, "pid");
	daemon->is_paused = json_is_true(json_object_get(daemon->status, "paused"));
	return !daemon->pid || op_settings_load(&daemon->settings, OP_DAEMON_SETTINGS, error);
}

void op_daemon_clear(struct op_daemon *daemon)
{
	json_decref(daemon->status);
	op_settings_clear(&daemon->settings);
}

static bool writes(const json_t *status, const char *path)
{
	g_autofree char *own = realpath(text_of(status, "file") ?: "", NULL);
	g_autofree char *wanted = realpath(path, NULL);

	return own && !g_strcmp0(own, wanted);
}

bool op_daemon_writes(const struct op_daemon *daemon, const char *path)
{
	return writes(daemon->status, path);
}

const json_t *op_other_writer(const struct op_daemon *daemon, const char *path)
{
	const json_t *all = json_object_get(daemon->status, "subscribers");

	for (size_t i = 0; i < json_array_size(all); i++)
		if (number_of(json_array_get(all, i), "pid") != daemon->pid &&
		    writes(json_array_get(all, i), path))
			return json_array_get(all, i);
	return NULL;
}

bool op_daemon_ask(enum packet_type type, GError **error)
{
	json_auto_t *status = control_ask(type, OP_COMMAND, error);

	return status && (is_of_recording(status) ||
			  (check_not_dead(status, OP_COMMAND, error) &&
			   fail(error, "no daemon is running; begin with \"opcontrol --start\"")));
}

static void G_GNUC_PRINTF(2, 3) add(GPtrArray *words, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(words, g_strdup_vprintf(format, args));
	va_end(args);
}

/*
 * A timer can replace cycles, which measure time, and no other event.  Returns the timer's rate, or
 * 0 if no timer is to be used.
 */
static uint64_t fallback_timer_rate(char *const *texts, const struct xenoprof2_pmu *pmu)
{
	g_autoptr(GArray) events = parse_events(texts, pmu, NULL);
	const struct event_spec *event = events && events->len == 1 ? event_at(events, 0) : NULL;

	if (op_has_counters(pmu) || !event ||
	    find_generic_event(event->name) != find_generic_event("cycles"))
		return 0;
	if (!event->period || !pmu->cpu_khz)
		return DEFAULT_RATE;
	return CLAMP(pmu->cpu_khz * 1000ULL / event->period, XENOPROF2_MIN_RATE, MAX_FALLBACK_RATE);
}

static void add_events(GPtrArray *words, char *const *events, const struct xenoprof2_pmu *pmu,
		       bool is_restart)
{
	uint64_t rate = events ? fallback_timer_rate(events, pmu) : 0;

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
		if (!is_restart)
			puts("Using default event: " OP_DEFAULT_EVENT);
		add(words, "--event=" OP_DEFAULT_EVENT);
	}
	for (; events && *events; events++)
		add(words, "--event=%s", *events);
}

/* NULL if no such domain is running. */
static const struct domain *find_present(const GPtrArray *present, const char *name)
{
	g_autoptr(GPtrArray) found = find_domains(present, name, "", NULL);

	return found ? found->pdata[0] : NULL;
}

/* @list may be NULL.  @named holds the guests of earlier lists, and those of @list are added. */
static bool add_domains(GPtrArray *words, const char *option, const char *list,
			const GPtrArray *present, GPtrArray *named, bool is_restart, GError **error)
{
	g_auto(GStrv) names = g_strsplit(list ?: "", ",", -1);
	unsigned int earlier = named->len, index;

	for (char **name = names; *name; name++) {
		const struct domain *domain = find_present(present, *name);

		if (!domain && is_restart) {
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

/* Runs "xenoprof start".  If that fails, its last message becomes @error. */
static bool run_start(char **words, GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL), *messages = NULL;
	g_autoptr(GError) failure = NULL;
	char *last;
	int status;

	words[0] = self ?: "xenoprof";
	fflush(stdout);
	g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &messages, &status,
		     &failure);
	words[0] = NULL;
	if (failure)
		return fail(error, "cannot start the daemon: %s; try \"xenoprof start\"",
			    failure->message);

	last = status ? g_strrstr(messages, "\n" MESSAGE_PREFIX) : messages + strlen(messages);
	last = last ? last + !!*last : messages;
	fwrite(messages, 1, last - messages, stderr);
	if (!status)
		return true;
	if (!WIFEXITED(status) || !g_str_has_prefix(last, MESSAGE_PREFIX))
		return fail(error, "the daemon died as it started; see dmesg");
	set_error(error, WEXITSTATUS(status) == ERROR_USAGE ? ERROR_USAGE : ERROR_FAILED, "%s",
		  g_strchomp(last) + strlen(MESSAGE_PREFIX));
	return false;
}

bool op_daemon_start(const struct op_settings *settings, bool is_paused, bool is_restart,
		     GError **error)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(16, g_free, true);
	g_autoptr(GPtrArray) present = NULL, named = g_ptr_array_new();
	g_autoptr(Connection) connection = NULL;
	g_autoptr(Host) host = NULL;
	struct xenoprof2_pmu pmu;

	if (!(connection = probe(&pmu, settings->events, error)) || !(host = host_open(error)) ||
	    !(present = host_list_named_domains(host, error)))
		return false;
	g_ptr_array_add(words, NULL); /* run_start() fills in the program. */
	add(words, "start");
	add(words, "--" OP_COMMAND);
	add(words, "--session-dir=%s", op_session_dir(settings));
	if (is_paused)
		add(words, "--paused");

	/* dom0 is always profiled, and is active without being asked. */
	if (settings->active || settings->passive)
		add(words, "--passive=0");
	if (!add_domains(words, "--active", settings->active, present, named, is_restart, error) ||
	    !add_domains(words, "--passive", settings->passive, present, named, is_restart, error))
		return false;
	add_events(words, settings->events, &pmu, is_restart);
	add_files(words, settings, present);
	add_sizes(words, settings);
	return run_start((char **)words->pdata, error) &&
	       op_settings_save(settings, OP_DAEMON_SETTINGS, error);
}
