// SPDX-License-Identifier: GPL-2.0-or-later
/* What a reader must know before trusting a report. */
#include <math.h>

#include "account/account.h"
#include "account/overrides.h"
#include "util/quantity.h"

#define ENOUGH_SAMPLES 100
#define MIN_KNOWN_SHARE 0.95
#define MAX_UNRESOLVED_SHARE 0.5
#define MAX_NAMELESS_SHARE 0.25
#define MAX_NAMES 5

#define warn(account, ...) g_ptr_array_add((account)->warnings, g_strdup_printf(__VA_ARGS__))

static void check_file(struct account *account)
{
	const struct session *session = account->session;
	const struct tally *total = &account->total;
	uint64_t known = total->samples + total->lost + total->filtered;

	if (!session->is_complete)
		warn(account,
		     "the session is still being recorded, or was cut short; this is all up to its last flush");
	if (session->damaged_chunks)
		warn(account, "the session is damaged: %" PRIu64 " of its chunks could not be read",
		     session->damaged_chunks);
	if (session->has_too_many_addresses)
		warn(account,
		     "the session is damaged: it has more addresses than its size allows, and the rest are left out");
	if (total->taken != known)
		warn(account, "Xen took %" PRIu64 " samples, but the session accounts for %" PRIu64,
		     total->taken, known);
}

static void check_time(struct account *account)
{
	const struct session *session = account->session;
	g_autofree char *length = format_duration(session_missing_ns(session) / 1e9);

	if (is_windowed(session->window) && session->gaps->len)
		warn(account,
		     "nothing was recorded for %s of this window, in %u gap%s; the figures cover only the rest",
		     length, session->gaps->len, session->gaps->len > 1 ? "s" : "");
	if (account->total.untimed &&
	    (is_windowed(session->window) || is_by_time(account->options)))
		warn(account,
		     "%" PRIu64
		     " samples have no time, and count as of the start; import them with time_ns",
		     account->total.untimed);
}

static double measured_work_ns(const struct ledger *ledger)
{
	double sum = 0;

	for (const struct usage *usage = ledger->whole.usages; usage; usage = usage->next)
		sum += usage->sum.counts[COUNT_AWAKE_NS];
	return sum;
}

static void check_sampling(struct account *account)
{
	const struct session *session = account->session;
	const struct tally *total = &account->total;
	const struct ledger *ledger = account->ledger;
	double work_seconds = measured_work_ns(ledger) / 1e9;
	uint64_t count = MIN(account->matched, total->samples - total->modes[MODE_IDLE]);

	/* Only x86 has a better source.  The header always tells what is not seen. */
	if (source_can(&session->info, SEES_XEN) && !source_can(&session->info, SEES_IRQS_OFF) &&
	    !g_strcmp0(session->info.arch, "x86_64"))
		warn(account,
		     "this source cannot see Xen code that runs with interrupts off, and charges that time to what follows; use --source nmi-timer where the host has it");
	if (total->lost)
		warn(account,
		     "%" PRIu64
		     " samples (%.1f%%) were lost, as the recorder or its reader was kept from running; lower -F, or raise %s",
		     total->lost, percent(total->lost, total->taken),
		     is_from_perf(&session->info) ? "perf's --mmap-pages" : "--buffer-size");
	if (falls_short_of_rate(ledger) && !total->throttled)
		warn(account,
		     "the source delivered only %.0f%% of the samples that were asked for; lower -F",
		     100 * achieved_rate(ledger) / session->info.rate);

	if (total->throttled)
		warn(account,
		     "%" PRIu64
		     " samples (%.1f%%) were throttled: they came too fast, so Xen took them with longer periods, and they are weighted to match; lower -F, or raise the period",
		     total->throttled, percent(total->throttled, total->taken));
	for (size_t i = 0; total->samples && i < account->columns.count; i++)
		if (!account->columns.totals[i].samples)
			warn(account,
			     "the event %s gave no sample; lower its period, or see with \"xenoprof stat\" whether it counts",
			     event_name(session, account->columns.events[i]));

	if (!total->taken && session->info.rate * work_seconds > ENOUGH_SAMPLES &&
	    !is_clock_event(session, ledger->time_event))
		warn(account,
		     "session found, 0 samples in %.1f s of work: the counters look dead; record with --source nmi-timer",
		     work_seconds);
	else if (!total->samples && !session->info.rate && session->events[0].period)
		warn(account,
		     "session found, 0 samples in %.3f s at a period of %" PRIu64
		     "; record for longer, or lower the period",
		     session->elapsed_ns / 1e9, session->events[0].period);
	else if (!total->samples)
		warn(account,
		     "session found, 0 samples in %.3f s at %" PRIu64
		     " Hz; record for longer, or raise -F",
		     session->elapsed_ns / 1e9, session->info.rate);
	else if (!account->matched && !account->set.rows->len && !account->omitted_rows)
		warn(account,
		     "no sample passes the filters; see the names with --by process or --by symbol");
	else if (count < ENOUGH_SAMPLES)
		warn(account,
		     "too few samples to mean much: %" PRIu64
		     " of work, so a share can be off by %.0f points; record for longer, or raise -F",
		     count, count ? 100 / sqrt(count) : 100);
}

/* Also true if there are no rows, which needs no further warning. */
static bool has_any_cell(const struct account *account, enum key key)
{
	const GPtrArray *rows = account->set.rows;

	for (size_t i = 0; i < rows->len; i++)
		if (((const struct row *)rows->pdata[i])->cells[key].is_known)
			return true;
	return !rows->len || account->omitted_rows;
}

/* One warning for all domains that share a problem. */
struct name_list {
	GString *text;
	size_t count;
};

static void add_name(struct name_list *list, const struct domain *domain)
{
	if (!list->text)
		list->text = g_string_new(domain->name);
	else if (list->count < MAX_NAMES)
		g_string_append_printf(list->text, ", %s", domain->name);
	list->count++;
}

static void warn_of_names(struct account *account, struct name_list *list, const char *problem,
			  const char *remedy)
{
	if (!list->text)
		return;
	if (list->count > MAX_NAMES)
		g_string_append_printf(list->text, " and %zu more", list->count - MAX_NAMES);
	warn(account, "%s %s; %s", problem, list->text->str, remedy);
	g_string_free(list->text, true);
}

static void check_symbols(struct account *account)
{
	struct name_list without = {}, mismatched = {}, unplaced = {}, forced = {}, stripped = {};
	const struct domain *hypervisor = session_hypervisor(account->session);
	struct name_list bare = {};

	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(account, i);
		const struct domain *domain = entry->domain;
		const struct image *image = main_image(domain->images);
		uint64_t samples = entry->tally.modes[MODE_KERNEL];

		if (entry->is_shown &&
		    entry->tally.nameless >
			    MAX(MAX_NAMELESS_SHARE * entry->tally.in_programs, ENOUGH_SAMPLES))
			add_name(&stripped, domain);
		if (!entry->is_shown || !samples)
			continue;
		if (entry->tally.in_bare_modules)
			add_name(&bare, domain);
		if (!image)
			add_name(&without, domain);
		else if (image->build_id && domain->facts.build_id && !image->verified)
			add_name(&forced, domain);
		else if (!image->slide_found_by && domain->type == DOMAIN_HVM)
			add_name(&unplaced, domain);
		else if (!image->verified &&
			 entry->tally.unresolved[MODE_KERNEL] - entry->tally.in_bare_modules >
				 MAX_UNRESOLVED_SHARE * samples)
			add_name(&mismatched, domain);
	}

	warn_of_names(account, &without, "no kernel symbols for",
		      "give --vmlinux DOMAIN=FILE, or see --symbol-status for the reason");
	warn_of_names(account, &bare, "samples lie in modules without symbols in",
		      "give --symbol-path a directory with their .ko files");
	warn_of_names(account, &unplaced,
		      "the KASLR slide could not be measured, so names may be wrong, for",
		      "give --vmlinux a copy of /proc/kallsyms from the same boot");
	warn_of_names(account, &forced,
		      "the symbols are of another build, so names may be wrong, for",
		      "see --symbol-status for both build-ids");
	warn_of_names(account, &mismatched, "most kernel samples lie outside the symbol file of",
		      "check that it is the kernel that ran");
	warn_of_names(
		account, &stripped,
		"many user samples lie in functions that stripping has left without names, in",
		"fetch those with \"DEBUGINFOD_URLS=SERVER xenoprof report\", where SERVER is the distribution's debuginfod, or give their debug files with --sysroot DOMAIN=DIR or --symbol-path");
	if (!session_has_processes(account->session) &&
	    (filter_details(account->options->filter) & DETAIL_PROCESS ||
	     (key_details(&account->options->by) & DETAIL_PROCESS &&
	      !account->options->has_default_keys)))
		warn(account,
		     "the session knows no process; record with --inspect DOMAIN or --active DOMAIN");
	if (keys_contain(&account->options->by, KEY_THREAD) && !has_any_cell(account, KEY_THREAD))
		warn(account,
		     "these samples have no thread ids; record with --inspect DOMAIN or --active DOMAIN");
	if (keys_contain(&account->options->by, KEY_ADDRESS_SPACE) &&
	    !has_any_cell(account, KEY_ADDRESS_SPACE))
		warn(account, "these samples have no address space; record with another source");
	if (account->total.modes[MODE_XEN] && !main_image(hypervisor->images)) {
		if (hypervisor->key == XEN_KEY)
			warn(account, "no symbols for Xen; give --xen FILE");
		else
			warn(account,
			     "no symbols for the hypervisor, which is the host's kernel; give --vmlinux %s=FILE",
			     hypervisor->name);
	}
	if (images_without_lines(account->set.names))
		warn(account, "no source lines for %s; name files with DWARF, with %s",
		     images_without_lines(account->set.names), file_options(account->session));
	add_finder_warnings(account->warnings, account->options->symbols->finder);
}

static void check_stacks(struct account *account)
{
	if (account->graph && !account->has_stacks)
		warn(account,
		     "the session has no call stacks; record with -g to get callers and callees");
	if (account->stack_filter && !account->has_stacks)
		warn(account,
		     "the session has no call stacks, so a stack is only its sampled function; record with -g");
}

static void check_causes(struct account *account)
{
	const struct account_options *options = account->options;
	double known_ns = account->vcpus->known_ns, covered_ns = account->ledger->whole.covered_ns;

	if (is_from_perf(&account->session->info)) {
		/* The page, which has a timeline, asks for waits of any session. */
		if ((options->with_waits && !options->with_timeline) || options->filter->waiters)
			warn(account,
			     "a perf.data does not tell how long vCPUs waited; see \"perf sched\"");
		return;
	}
	if (!known_ns && (options->with_waits || options->filter->waiters))
		warn(account, "the session does not tell how long vCPUs waited; record it again");
	else if (known_ns && known_ns < MIN_KNOWN_SHARE * covered_ns)
		warn(account,
		     "waiting and blocked time are averages over the %.1f s of %.1f s for which they are known",
		     known_ns / 1e9, covered_ns / 1e9);
	if ((keys_contain(&options->by, KEY_SERVES) || keys_contain(&options->by, KEY_SERVICE) ||
	     options->filter->served) &&
	    !account->backend_work->values->len)
		warn(account,
		     "no sample is attributed to a guest that it serves; netback and blkback need \"modprobe xenoprof\" in dom0, and the profiler built in or as a live patch");
}

void add_warnings(struct account *account)
{
	for (size_t i = 0; i < account->session->warnings->len; i++)
		warn(account, "%s", (const char *)account->session->warnings->pdata[i]);
	check_file(account);
	check_time(account);
	check_sampling(account);
	check_symbols(account);
	check_stacks(account);
	check_causes(account);
}
