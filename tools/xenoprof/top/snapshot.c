// SPDX-License-Identifier: GPL-2.0-or-later
#include "top/snapshot.h"

#include "account/account.h"
#include "util/text.h"

#define KEYS "domain,mode,process,pid,image,symbol"

static bool is_being_read(const struct domain *domain)
{
	return !main_image(domain->images) && !domain->no_symbols_reason;
}

bool awaits_symbols(const struct account *account)
{
	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(account, i);

		if (entry->is_shown && entry->tally.modes[MODE_KERNEL] &&
		    is_being_read(entry->domain))
			return true;
	}
	return account->total.modes[MODE_XEN] && is_being_read(account->session->xen);
}

GPtrArray *top_warnings(const struct account *account)
{
	GPtrArray *warnings;

	if (!awaits_symbols(account))
		return g_ptr_array_ref(account->warnings);
	warnings = g_ptr_array_new();
	g_ptr_array_add(warnings, "symbols are still being read; later intervals will have them");
	return warnings;
}

char *top_title(const struct live *live)
{
	uint64_t seconds = live_time_ns(live) / 1000000000;
	g_autofree char *host = escape_for_terminal(live_session(live)->info.host ?: "");

	return g_strdup_printf("xenoprof top on %s, after %" PRIu64 ":%02u:%02u", host,
			       seconds / 3600, (unsigned int)(seconds / 60 % 60),
			       (unsigned int)(seconds % 60));
}

static const char *keep(struct snapshot *snapshot, const char *text)
{
	return text ? g_string_chunk_insert_const(snapshot->texts, text) : NULL;
}

static const char *keep_domain_name(struct snapshot *snapshot, uint32_t domid, const char *name)
{
	return keep(snapshot, domain_title(domid, name));
}

static void add_domain(struct snapshot *snapshot, const struct live *live,
		       const struct account *account, const struct domain_entry *entry)
{
	const struct domain *domain = entry->domain;
	const struct tally *tally = &entry->tally;
	struct top_domain shown = {
		.domid = domain->domid,
		.name = keep_domain_name(snapshot, domain->domid, domain->name),
		.type = domain_type_title(domain),
		.samples = busy_samples(tally),
		.lost = tally->lost,
		.cpus = entry->use.cpus,
		.waiting = runstate_vcpus(account->vcpus, WHOLE_WINDOW, domain, RUNSTATE_WAITING),
		.blocked = runstate_vcpus(account->vcpus, WHOLE_WINDOW, domain, RUNSTATE_BLOCKED),
		.has_ended = live_has_ended(live, domain),
		.has_processes = domain->processes,
	};

	memcpy(shown.mode_cpus, entry->use.modes, sizeof(shown.mode_cpus));
	g_array_append_val(snapshot->domains, shown);
}

static void add_row(struct snapshot *snapshot, const struct account *account, const struct row *row)
{
	const struct cell *cells = row->cells;
	struct top_row shown = {
		.domid = cells[KEY_DOMAIN].number,
		.pid = cells[KEY_PID].number,
		.mode = cells[KEY_MODE].text ?
				(enum mode)find_name(mode_names, NR_MODES, cells[KEY_MODE].text) :
				MODE_UNSEEN,
		.domain = keep_domain_name(snapshot, cells[KEY_DOMAIN].number,
					   cells[KEY_DOMAIN].text),
		.process = keep(snapshot, cells[KEY_PROCESS].text),
		.image = keep(snapshot, cells[KEY_IMAGE].text),
		.symbol = keep(snapshot, cells[KEY_SYMBOL].text),
		.samples = row->amounts[0].samples,
		.percent = row_percent(&account->set, row),
	};

	if (row->amounts[0].weight)
		g_array_append_val(snapshot->rows, shown);
}

static char *describe(const struct live *live, const struct account *account)
{
	const struct session_info *info = &account->session->info;
	g_autofree char *title = top_title(live);
	GString *text = g_string_new(title);

	g_string_append_printf(text, ": %s", info->source);
	if (shows_events(account))
		g_string_append_printf(text, " for %s",
				       event_name(account->session, account->columns.events[0]));
	if (info->rate)
		g_string_append_printf(text, " at %" PRIu64 " Hz", info->rate);
	if (falls_short_of_rate(account->ledger))
		g_string_append_printf(text, " (it reached only %.0f Hz)",
				       achieved_rate(account->ledger));
	g_string_append_printf(text, " on %" PRIu64 " CPUs", info->cpus);
	return g_string_free(text, false);
}

struct snapshot *snapshot_create(struct live *live, const struct symbol_choices *symbols)
{
	const struct filter everything = {};
	struct account_options options = { .filter = &everything,
					   .hide_idle = true,
					   .symbols = symbols };
	struct snapshot *snapshot = g_new0(struct snapshot, 1);
	g_autoptr(Account) account = NULL;

	parse_keys(&options.by,
		   session_has_processes(live_session(live)) ? KEYS :
							       "domain,mode,pid,image,symbol",
		   false, NULL);
	account =
		/* Only a filter can make this fail. */
		account_create(live_session(live), &options, NULL);

	snapshot->title = describe(live, account);
	snapshot->seconds = account->session->elapsed_ns / 1e9;
	snapshot->samples = account->total.samples;
	snapshot->lost = account->total.lost;
	snapshot->idle_cpus = account->ledger->whole.idle;
	snapshot->unaccounted_cpus = account->ledger->whole.unaccounted;
	snapshot->profiler_cpus = profiler_cpus(account);
	snapshot->texts = g_string_chunk_new(4096);
	snapshot->domains = g_array_new(false, false, sizeof(struct top_domain));
	snapshot->rows = g_array_new(false, false, sizeof(struct top_row));
	snapshot->warnings = top_warnings(account);

	for (size_t i = 0; i < account->entries->len; i++)
		add_domain(snapshot, live, account, account_entry(account, i));
	for (size_t i = 0; i < account->set.rows->len; i++)
		add_row(snapshot, account, account->set.rows->pdata[i]);
	return snapshot;
}

void snapshot_destroy(struct snapshot *snapshot)
{
	g_free(snapshot->title);
	g_array_unref(snapshot->domains);
	g_array_unref(snapshot->rows);
	g_ptr_array_unref(snapshot->warnings);
	g_string_chunk_free(snapshot->texts);
	g_free(snapshot);
}
