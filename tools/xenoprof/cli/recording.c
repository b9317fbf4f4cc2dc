// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/recording.h"

#include <signal.h>
#include <sys/signalfd.h>

#include "record/source.h"
#include "util/file.h"

static char *rate_text, *source_name, *buffer_text, **passive_lists;
static int no_guest_memory;

struct poptOption recording_options[] = {
	{ "frequency", 'F', POPT_ARG_STRING, &rate_text, 0,
	  "samples a second on each CPU (" G_STRINGIFY(DEFAULT_RATE) ")", "HZ" },
	{ "source", 0, POPT_ARG_STRING, &source_name, 0, "auto, nmi-timer, hpet, pit or timer",
	  "SOURCE" },
	{ "passive", 0, POPT_ARG_ARGV, &passive_lists, 0,
	  "profile only these domains, each a name, an id or a UUID", "DOMAIN,..." },
	{ "buffer-size", 0, POPT_ARG_STRING, &buffer_text, 0,
	  "the size of each vCPU's ring (a second's worth)", "KIB" },
	{ "no-guest-memory", 0, POPT_ARG_NONE, &no_guest_memory, 0,
	  "do not read guests' symbols from their memory", NULL },
	POPT_TABLEEND
};

static bool read_options(struct recorder_options *options, GError **error)
{
	const int page_kib = XENOPROF2_PAGE_SIZE / 1024;
	double rate = DEFAULT_RATE, kib = 0;

	if (!parse_number("-F", rate_text, XENOPROF2_MIN_RATE, XENOPROF2_MAX_RATE, &rate, error) ||
	    !parse_number("--buffer-size", buffer_text, page_kib,
			  XENOPROF2_MAX_RING_PAGES * page_kib, &kib, error))
		return false;

	options->session = chosen_session();
	options->source = source_name ?: "auto";
	options->rate = rate;
	options->domains = split_lists(passive_lists);
	for (options->ring_pages = !!kib; options->ring_pages * page_kib < kib;)
		options->ring_pages *= 2;
	return check_source_name(options->source, error);
}

/* Before any thread is made, so that none of them takes a signal. */
static int catch_signals(void)
{
	struct sigaction only_exits = { .sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP }, hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGCHLD);
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN) /* As under nohup. */
		sigaddset(&set, SIGHUP);
	sigaction(SIGCHLD, &only_exits, NULL);
	signal(SIGPIPE, SIG_IGN);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static const char *text_of(const json_t *status, const char *name)
{
	return json_string_value(json_object_get(status, name));
}

static json_int_t number_of(const json_t *status, const char *name)
{
	return json_integer_value(json_object_get(status, name));
}

char *describe_source(const json_t *status)
{
	const char *device = text_of(status, "device");

	return g_strdup_printf("%s%s%s%s at %lld Hz on %lld CPUs", text_of(status, "source"),
			       device ? " (" : "", device ?: "", device ? ")" : "",
			       number_of(status, "rate"), number_of(status, "cpus"));
}

void print_totals(const json_t *status)
{
	print_message("%lld samples in %.1f s, %lld lost, in %s", number_of(status, "samples"),
		      json_number_value(json_object_get(status, "seconds")),
		      number_of(status, "lost"), text_of(status, "file"));
}

static void announce(const struct recorder *recorder)
{
	json_auto_t *status = recorder_status(recorder);
	g_autofree char *source = describe_source(status);
	const json_t *warnings = json_object_get(status, "warnings");

	for (size_t i = 0; i < json_array_size(warnings); i++)
		print_message("warning: %s", json_string_value(json_array_get(warnings, i)));
	print_earlier_session(text_of(status, "earlier_session"));
	print_message("sampling from %s", source);
}

struct recording *recording_start(GError **error)
{
	g_autoptr(Recording) recording = g_new0(struct recording, 1);

	recording->signals = -1;
	if (!read_options(&recording->options, error) ||
	    !(recording->symbols = load_symbol_choices(false, error)))
		return NULL;

	recording->symbols->no_guest_memory = no_guest_memory;
	recording->options.symbols = recording->symbols;
	recording->signals = catch_signals();
	recording->recorder = recorder_start(&recording->options, error);
	if (!recording->recorder)
		return NULL;
	announce(recording->recorder);
	return g_steal_pointer(&recording);
}

void recording_destroy(struct recording *recording)
{
	if (!recording)
		return;
	recorder_destroy(recording->recorder);
	symbol_choices_destroy(recording->symbols);
	g_strfreev(recording->options.domains);
	close_fd(&recording->signals);
	g_free(recording);
}
