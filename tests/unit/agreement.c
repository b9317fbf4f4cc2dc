// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A made-up host's records go to a live session and to a file.  Each interval of top must
 * be what the host did, and what a report gives for that window of the file.
 * tests/cli/test_agreement.py has the other views.
 */
#include <criterion/criterion.h>
#include <glib/gstdio.h>

#include "account/account.h"
#include "session/records.h"
#include "top/snapshot.h"

#define SEEDS 8
#define CPUS 3
#define RATE 200
#define TICK_NS (NS_PER_SECOND / RATE)
#define FLUSH_NS (NS_PER_SECOND / 10)
#define FLUSHES 10 /* In each interval. */
#define INTERVALS 5
#define TEXT 0x1000
#define TOLERANCE 1e-6

/* Each domain but the idle domain has one vCPU.  Under poll, dom0's vCPU has no samples. */
enum { IDLE, DOM0, WEB, DB, UNWANTED, DOMAINS };

static const char *const domain_names[DOMAINS] = { "idle", "Domain-0", "web", "db", "batch" };
static const char *const functions[] = { "alpha", "beta" };

struct truth {
	double cpus[DOMAINS], weights[DOMAINS][G_N_ELEMENTS(functions)], all_weight;
	uint64_t samples, lost;
};

struct host {
	struct sink sink;
	struct live *live;
	struct writer *writer;
	struct stream *stream;

	GRand *random;
	bool has_timer, polls;
	struct domain *domains[DOMAINS];
	struct flush_clock clock;
	struct truth truths[INTERVALS + 1];
};

static void submit_to_both(struct sink *sink, enum chunk_kind kind, GByteArray *records)
{
	struct host *host = (struct host *)sink;

	writer_submit(host->writer, kind,
		      g_byte_array_append(g_byte_array_new(), records->data, records->len));
	live_sink(host->live)->submit(live_sink(host->live), kind, records);
}

static void describe_host(struct host *host, const char *source)
{
	struct session_info info = { .source = g_strdup(source), .rate = RATE, .cpus = CPUS };
	char *event = host->has_timer || host->polls ? "cpu-clock" : "cycles";
	g_autoptr(Symtab) table = symtab_create();

	session_info_describe_source(&info);
	put_info(host->stream, &info);
	session_info_clear(&info);
	put_event(host->stream, 0, &(struct event){ event, event, 0 });
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
		symtab_append(table, i, 1, functions[i]);
	for (uint32_t i = 0; i < DOMAINS; i++) {
		g_autoptr(Image) image = image_create(IMAGE_MAIN, "vmlinux", table, TEXT);

		host->domains[i] = domain_create(i + 1, i ? i - DOM0 : IDLE_DOMID, domain_names[i]);
		host->domains[i]->vcpus = i ? 1 : CPUS;
		put_domain(host->stream, host->domains[i]);
		put_image(host->stream, i + 1, image);
	}
}

/* One CPU, from one flush to the next.  A sample comes every @step_ns. */
static void run(struct host *host, struct truth *truth, uint32_t which, uint64_t step_ns)
{
	struct domain *domain = host->domains[which];
	bool is_full = !host->polls && which != IDLE && !g_rand_int_range(host->random, 0, 5);

	truth->cpus[which] += 1.0 / FLUSHES;
	if (!host->has_timer)
		domain->counts.of[which == IDLE ? COUNT_ASLEEP_NS : COUNT_AWAKE_NS] += FLUSH_NS;
	truth->all_weight += host->polls && which == DOM0 ? FLUSH_NS : 0;
	if ((which == IDLE && !host->has_timer) ||
	    (host->polls && (which == DOM0 || which == UNWANTED)))
		return;

	for (uint64_t time_ns = 0; time_ns < FLUSH_NS; time_ns += step_ns) {
		size_t function = g_rand_int_range(host->random, 0, G_N_ELEMENTS(functions));
		const struct sample sample = { .time_ns = host->clock.time_ns + time_ns,
					       .ip = TEXT + function,
					       .period = host->has_timer ? TICK_NS : step_ns,
					       .domain = domain->key,
					       .pid = UNKNOWN_ID,
					       .mode = which == IDLE ? MODE_IDLE : MODE_KERNEL };

		if (which == UNWANTED) {
			domain->counts.of[COUNT_FILTERED]++;
		} else if (is_full) {
			domain->counts.of[COUNT_LOST]++;
			truth->lost++;
		} else {
			put_sample(host->stream, domain, &sample);
			truth->samples++;
			truth->weights[which][function] += sample.period;
			truth->all_weight += sample.period;
		}
	}
}

/* Ticks fall short for all CPUs at once, and counters' periods are each CPU's own. */
static void run_until_flush(struct host *host, struct truth *truth)
{
	uint64_t step_ns = TICK_NS << g_rand_boolean(host->random);
	unsigned int running = 0;

	for (unsigned int cpu = 0; cpu < CPUS; cpu++) {
		uint32_t which = g_rand_int_range(host->random, 0, DOMAINS);

		if (!host->has_timer)
			step_ns = TICK_NS << g_rand_int_range(host->random, 0, 3);
		run(host, truth, running & 1 << which ? IDLE : which, step_ns);
		running |= 1 << which;
	}
	for (uint32_t i = 0; i < DOMAINS; i++)
		put_counts(host->stream, host->domains[i]);
	host->clock.sampled_ns = host->clock.time_ns += FLUSH_NS;
	host->clock.ticks += host->has_timer ? FLUSH_NS / step_ns : 0;
	put_clock(host->stream, host->clock);
	stream_flush(host->stream);
}

static void check_truth(const struct snapshot *snapshot, const struct truth *truth)
{
	double percent = 0, wanted = truth->all_weight;

	cr_assert_eq(snapshot->samples, truth->samples);
	cr_assert_eq(snapshot->lost, truth->lost);
	cr_assert_float_eq(snapshot->idle_cpus, truth->cpus[IDLE], TOLERANCE);
	cr_assert_float_eq(snapshot->unaccounted_cpus, 0, TOLERANCE);
	cr_assert_eq(snapshot->domains->len, DOMAINS);
	for (size_t i = 0; i < DOMAINS; i++) {
		const struct top_domain *shown =
			&g_array_index(snapshot->domains, struct top_domain, i);

		if (shown->domid != IDLE_DOMID)
			cr_assert_float_eq(shown->cpus, truth->cpus[DOM0 + shown->domid],
					   TOLERANCE);
	}
	for (size_t i = 0; i < snapshot->rows->len; i++) {
		const struct top_row *row = &g_array_index(snapshot->rows, struct top_row, i);
		size_t which = DOM0 + row->domid;
		double weight = row->mode == MODE_UNSEEN ?
					truth->cpus[which] * NS_PER_SECOND :
					truth->weights[which][!strcmp(row->symbol, functions[1])];

		cr_assert_float_eq(row->percent, 100 * weight / truth->all_weight, TOLERANCE);
		percent += row->percent;
	}

	/* No row is missing, but for the idle ones. */
	wanted -= truth->weights[IDLE][0] + truth->weights[IDLE][1];
	cr_assert_float_eq(percent, 100 * wanted / truth->all_weight, TOLERANCE);
}

static bool is_same(double a, double b)
{
	return fabs(a - b) < TOLERANCE || (isnan(a) && isnan(b));
}

static void check_account(const struct snapshot *snapshot, const struct account *account)
{
	cr_assert(is_same(snapshot->seconds, account->session->elapsed_ns / 1e9));
	cr_assert(is_same(snapshot->idle_cpus, account->ledger->whole.idle));
	cr_assert(is_same(snapshot->unaccounted_cpus, account->ledger->whole.unaccounted));
	cr_assert_eq(snapshot->domains->len, account->entries->len);
	for (size_t i = 0; i < snapshot->domains->len; i++) {
		const struct top_domain *shown =
			&g_array_index(snapshot->domains, struct top_domain, i);
		const struct domain_entry *entry = account_entry(account, 0);

		while (entry->domain->domid != shown->domid)
			entry++;
		cr_assert_eq(shown->samples, busy_samples(&entry->tally));
		cr_assert_eq(shown->lost, entry->tally.lost);
		cr_assert(is_same(shown->cpus, entry->use.cpus));
		for (enum mode mode = 0; mode < MODE_IDLE; mode++)
			cr_assert(is_same(shown->mode_cpus[mode], entry->use.modes[mode]));
	}
	cr_assert_eq(snapshot->rows->len, account->set.rows->len);
	for (size_t i = 0; i < snapshot->rows->len; i++) {
		const struct top_row *shown = &g_array_index(snapshot->rows, struct top_row, i);
		const struct row *row = account->set.rows->pdata[i];

		cr_assert_eq(shown->domid, row->cells[KEY_DOMAIN].number);
		cr_assert_str_eq(shown->symbol, row->cells[KEY_SYMBOL].text);
		cr_assert_eq(shown->samples, row->samples);
		cr_assert(is_same(shown->percent, row_percent(&account->set, row)));
	}
}

static void check_window(const struct snapshot *snapshot, struct session_name name, size_t interval,
			 const struct symbol_choices *choices)
{
	const struct window window = { { MOMENT_OFFSET, interval * NS_PER_SECOND },
				       { MOMENT_OFFSET, (interval + 1) * NS_PER_SECOND } };
	struct account_options options = { .filter = &(struct filter){},
					   .hide_idle = true,
					   .symbols = choices };
	g_autoptr(Session) session = session_open_window(name, window, NULL);
	g_autoptr(Account) account = NULL;

	cr_assert(session && parse_keys(&options.by, "domain,symbol", false, NULL));
	check_account(snapshot, account = account_create(session, &options, NULL));
}

static void check_host(const char *source, uint32_t seed)
{
	g_autoptr(SymbolChoices) choices =
		symbol_choices_create(finder_create((char *[]){ NULL }, false));
	g_autofree char *dir = g_dir_make_tmp(NULL, NULL);
	g_autofree char *path = g_strconcat(dir, "/host" SESSION_SUFFIX, NULL);
	const struct session_name name = { dir, "host" };
	g_autoptr(GPtrArray) snapshots =
		g_ptr_array_new_with_free_func((GDestroyNotify)snapshot_destroy);
	struct host host = { .sink.submit = submit_to_both,
			     .live = live_create(NS_PER_SECOND),
			     .writer = writer_create(name, NULL),
			     .random = g_rand_new_with_seed(seed),
			     .has_timer = g_str_has_suffix(source, "timer"),
			     .polls = !strcmp(source, "poll") };

	host.stream = stream_create(&host.sink);
	describe_host(&host, source);

	/* An interval is ready half a second after its end. */
	for (size_t i = 0; i < (INTERVALS + 1) * FLUSHES - 1; i++) {
		run_until_flush(&host, &host.truths[i / FLUSHES]);
		if (live_advance(host.live))
			g_ptr_array_add(snapshots, snapshot_create(host.live, choices));
	}
	put_end(host.stream);
	cr_assert(writer_publish(host.writer, NULL));

	cr_assert_eq(snapshots->len, INTERVALS);
	for (size_t i = 0; i < INTERVALS; i++) {
		check_truth(snapshots->pdata[i], &host.truths[i]);
		check_window(snapshots->pdata[i], name, i, choices);
	}

	for (uint32_t i = 0; i < DOMAINS; i++)
		domain_destroy(host.domains[i]);
	stream_destroy(host.stream);
	writer_destroy(host.writer);
	live_destroy(host.live);
	g_rand_free(host.random);
	cr_assert(!g_unlink(path) && !g_rmdir(dir));
}

static void check_source(const char *source)
{
	for (uint32_t seed = 0; seed < SEEDS; seed++)
		check_host(source, seed);
}

Test(agreement, top_with_a_timer_that_falls_short)
{
	check_source("nmi-timer");
}

Test(agreement, top_with_counters_whose_periods_vary)
{
	check_source("counters");
}

Test(agreement, top_under_poll_which_cannot_see_dom0)
{
	check_source("poll");
}
