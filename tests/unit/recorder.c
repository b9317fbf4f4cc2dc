// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder and its subscribers, on a fake backend. */
#include <criterion/criterion.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "account/account.h"
#include "fake_host.h"
#include "recorder/meter.h"
#include "rig.h"
#include "serve/metrics.h"

static struct fake_host *host;
static struct rig *rig;
static struct client_files one, two, three;
static GError *error;

static struct symbol_choices *choices;
static struct session *session;
static struct account *account;

static void set_up(void)
{
	host = fake_host_create(NULL);
	rig = rig_create(&host->platform);
	choices = symbol_choices_create(finder_create((char *[]){ NULL }, false));
}

static void tear_down(void)
{
	g_clear_pointer(&account, account_destroy);
	g_clear_pointer(&session, session_destroy);
	symbol_choices_unref(choices);
	g_clear_error(&error);
	rig_destroy(rig);
	cr_assert_not(host->is_open);
	fake_host_destroy(host);
}

TestSuite(recorder, .init = set_up, .fini = tear_down, .timeout = 60);

#define SUBSCRIBE(client, ...) rig_subscribe(client, rig, (struct request){ __VA_ARGS__ }, &error)
#define JOIN(client, ...) cr_assert(SUBSCRIBE(client, __VA_ARGS__), "%s", error->message)
#define LIST(...) ((char *[]){ __VA_ARGS__, NULL })

#define assert_refused(client, words, ...)                                      \
	do {                                                                    \
		cr_assert_not(SUBSCRIBE(client, __VA_ARGS__));                  \
		cr_assert(strstr(error->message, words), "%s", error->message); \
		g_clear_error(&error);                                          \
	} while (0)

#define assert_near(value, wanted, slack)                                                         \
	cr_assert(fabs((double)(value) - (wanted)) <= (slack), "%g, and not %g", (double)(value), \
		  (double)(wanted))

static void let_pass(double seconds)
{
	host->skipped_ns += seconds * 1e9;
	json_decref(rig_ask(rig, PACKET_STATUS, ""));
}

/* Returns the seconds that the session covers. */
static double open_session(const char *name)
{
	static const struct filter all;
	static struct account_options options = { .filter = &all };

	g_clear_pointer(&account, account_destroy);
	g_clear_pointer(&session, session_destroy);
	parse_keys(&options.by, "symbol", false, NULL);
	options.symbols = choices;
	session = session_open((struct session_name){ rig->dir, name }, &error);
	cr_assert(session, "%s", error->message);
	account = account_create(session, &options, NULL);
	cr_assert_eq(account->total.taken,
		     account->total.samples + account->total.lost + account->total.filtered);
	return session->elapsed_ns / 1e9;
}

static const struct domain_entry *entry_of(const char *name)
{
	for (size_t i = 0; i < account->entries->len; i++)
		if (!strcmp(account_entry(account, i)->domain->name, name))
			return account_entry(account, i);
	cr_assert_fail("no domain %s", name);
	return NULL;
}

static uint64_t samples_in(const char *function)
{
	for (size_t i = 0; i < account->set.rows->len; i++) {
		const struct row *row = account->set.rows->pdata[i];

		if (!g_strcmp0(row->cells[KEY_SYMBOL].text, function))
			return row->samples;
	}
	return 0;
}

static bool warns(const char *words)
{
	for (size_t i = 0; i < account->warnings->len; i++)
		if (strstr(account->warnings->pdata[i], words))
			return true;
	return false;
}

/* Checks the session's rate, the CPU use of both guests, and web's split by function. */
static void assert_true_to_the_work(const char *name, unsigned int rate)
{
	double due = open_session(name) * rate;

	assert_near(entry_of("web")->tally.samples, due, 5);
	assert_near(entry_of("web")->use.cpus, 1, 10 / due);
	assert_near(entry_of("db")->use.cpus, 0.25, 10 / due);
	assert_near(samples_in("alpha"), due / 2, 4 * sqrt(due / 4));
	assert_near(samples_in("gamma"), due / 5, 4 * sqrt(due / 4));
	cr_assert(session->is_complete && session->info.rate == rate && !account->total.lost);
}

Test(recorder, the_host_samples_at_the_highest_rate_and_each_gets_its_own)
{
	JOIN(&one, "slow", .rate = 100);
	let_pass(10);
	JOIN(&two, "fast", .rate = 1000);
	cr_assert_eq(host->rate, 1000);
	let_pass(30);
	rig_end(&two);
	cr_assert_eq(host->rate, 100);
	let_pass(10);
	rig_end(&one);
	cr_assert_not(host->is_open);

	assert_true_to_the_work("slow-1", 100);
	assert_true_to_the_work("fast-1", 1000);
}

static void count_callers(void *count, G_GNUC_UNUSED const struct domain *domain,
			  const struct sample *sample)
{
	*(uint64_t *)count += sample->depth;
}

static uint64_t callers(void)
{
	uint64_t count = 0;

	session_read_samples(session, count_callers, &count);
	return count;
}

Test(recorder, each_has_its_own_domains_and_stacks)
{
	JOIN(&one, "db", .domains = LIST("db"));
	JOIN(&two, "flat");
	JOIN(&three, "stacks", .stack_depth = 8);
	let_pass(2);
	rig_end(&three);
	rig_end(&two);
	rig_end(&one);

	open_session("db-1");
	cr_assert(entry_of("db")->tally.samples && entry_of("web")->tally.filtered &&
		  !entry_of("web")->tally.samples);
	open_session("flat-1");
	cr_assert(entry_of("web")->tally.samples && !callers());
	open_session("stacks-1");
	cr_assert_eq(callers(), entry_of("web")->tally.samples);
}

Test(recorder, samples_do_not_wait_for_symbols_and_their_stacks_follow)
{
	host->holds_symbols = true;
	JOIN(&one, "early", .stack_depth = 8);
	let_pass(3);
	rig_read(&one);
	for (int64_t until_us = g_get_monotonic_time() + 20 * G_USEC_PER_SEC;
	     open_session("early-1") < 3; g_usleep(10000))
		cr_assert_lt(g_get_monotonic_time(), until_us);
	cr_assert(entry_of("web")->tally.samples >= 3 * DEFAULT_RATE && !callers());

	host->holds_symbols = false;
	rig_end(&one);
	assert_true_to_the_work("early-1", DEFAULT_RATE);
	cr_assert_eq(callers(), entry_of("web")->tally.samples);
}

static void fall_behind(const char *name, uint64_t seconds)
{
	JOIN(&one, (char *)name, .stack_depth = 8);
	host->skipped_ns += seconds * NS_PER_SECOND;
	host->next_drain_us = 1100000;
	let_pass(1);
	rig_end(&one);
}

Test(recorder, a_briefly_late_recorder_keeps_all_frames)
{
	fall_behind("brief", 1);
	open_session("brief-1");
	cr_assert_geq(callers(), DEFAULT_RATE);
	cr_assert_eq(callers(), entry_of("web")->tally.samples);
}

Test(recorder, a_late_recorder_drops_guest_frames_and_keeps_xen_frames)
{
	fall_behind("guest", 4);
	open_session("guest-1");
	cr_assert_leq(callers() + DEFAULT_RATE, entry_of("web")->tally.samples);

	host->runs_xen = true;
	fall_behind("xen", 4);
	open_session("xen-1");
	cr_assert_eq(callers(), 2 * entry_of("web")->tally.samples);
}

Test(recorder, a_cut_leaves_no_gap_and_reads_no_kernel_again)
{
	double seconds = 0;
	uint64_t samples = 0;

	JOIN(&one, "rotation", .flags = REQUEST_IS_SPARSE, .rate = 100);
	for (unsigned int i = 1; i <= 5; i++) {
		let_pass(20);
		if (i < 5)
			subscriber_cut(one.subscriber);
		while (i < 5 && one.nr_sessions == i)
			rig_read(&one);
	}
	rig_end(&one);
	cr_assert_eq(host->readings, 1);

	for (unsigned int i = 1; i <= 5; i++) {
		g_autofree char *name = g_strdup_printf("rotation-%u", i);
		const struct symtab *table;

		assert_true_to_the_work(name, 100);
		seconds += session->elapsed_ns / 1e9;
		samples += entry_of("web")->tally.samples;
		table = main_image(entry_of("web")->domain->images)->table;
		for (size_t n = 0; n + 1 < table->count; n++)
			cr_assert(samples_in(symtab_name(table, symtab_at(table, n))),
				  "a symbol that was not hit");
	}
	assert_near(samples, seconds * 100, 1);
}

Test(recorder, a_kernel_is_remembered_from_one_recorder_to_the_next)
{
	struct rig *first = rig;

	host->platform.cache_dir = first->dir;
	for (int i = 0; i < 2; i++) {
		rig = rig_create(&host->platform);
		JOIN(&one, "again");
		let_pass(2);
		rig_end(&one);
		assert_true_to_the_work("again-1", DEFAULT_RATE);
		rig_destroy(rig);
		rig = first;
	}
	cr_assert_eq(host->readings, 1);
}

Test(recorder, a_subscriber_that_stops_reading_loses_only_its_own_samples)
{
	JOIN(&one, "deaf", .rate = 20000);
	JOIN(&two, "other", .rate = 100);
	for (int i = 0; i < 50; i++) {
		let_pass(4);
		rig_read(&two);
	}
	rig_end(&two);
	rig_end(&one);

	assert_true_to_the_work("other-1", 100);
	assert_near(entry_of("web")->use.cpus, 1, 0.001);
	open_session("deaf-1");
	cr_assert_gt(account->total.lost, 0);
	assert_near(entry_of("web")->use.cpus, 1, 0.001);
}

Test(recorder, a_subscriber_that_dies_is_forgotten_and_the_last_frees_the_host)
{
	JOIN(&one, "survivor", .rate = 100);
	JOIN(&two, "victim", .rate = 5000);
	shutdown(two.subscriber->connection->channel.fd, SHUT_RDWR);
	let_pass(10);
	let_pass(10);
	cr_assert_eq(host->rate, 100);
	subscriber_destroy(two.subscriber);
	rig_end(&one);
	cr_assert_not(host->is_open);
	assert_true_to_the_work("survivor-1", 100);
}

Test(recorder, an_ended_subscriber_that_does_not_read_holds_up_no_other_backend)
{
	JOIN(&one, "deaf", .rate = 20000, .duration_ns = 300 * NS_PER_SECOND);
	for (int i = 0; i < 76; i++)
		let_pass(4);
	JOIN(&two, "next", "harmful");
	rig_end(&two);
	rig_end(&one);
	open_session("deaf-1");
	cr_assert(account->total.lost && session->is_complete);
}

Test(recorder, a_source_that_fails_to_restart_is_tried_again)
{
	JOIN(&one, "steady", "first", .rate = 100);
	JOIN(&two, "brief");
	host->refusals = 4;
	rig_end(&two);
	for (int i = 0; i < 4; i++)
		let_pass(0.1);
	cr_assert(host->is_running && host->rate == 100);
	rig_end(&one);
}

Test(recorder, losses_are_shared_by_the_rates)
{
	JOIN(&one, "slow", .rate = 100);
	JOIN(&two, "fast", .rate = 1000);
	host->losses = 500;
	let_pass(1);
	rig_end(&two);
	rig_end(&one);
	open_session("slow-1");
	cr_assert_eq(account->total.lost, 50);
	open_session("fast-1");
	cr_assert_eq(account->total.lost, 500);
}

Test(recorder, a_duration_is_kept_though_the_recorder_is_held_up)
{
	JOIN(&one, "timed", .duration_ns = 30 * NS_PER_SECOND);
	let_pass(45);
	rig_end(&one);
	assert_true_to_the_work("timed-1", DEFAULT_RATE);
	assert_near(session->elapsed_ns, 30e9, 1);
}

Test(recorder, auto_takes_counters_only_if_they_are_private_and_never_what_is_harmful)
{
	static const struct {
		const char *asked, *got;
		bool are_private;
	} cases[] = { { "auto", "first", false },
		      { "auto", "counting", true },
		      { "harmful", "harmful", true } };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		host->has_private_counters = cases[i].are_private;
		JOIN(&one, "choice", cases[i].asked);
		cr_assert_str_eq(
			json_string_value(json_object_get(one.subscriber->status, "source")),
			cases[i].got);
		rig_end(&one);
	}
}

Test(recorder, events_are_shared_and_those_that_do_not_fit_are_refused_with_their_holder)
{
	double seconds;

	JOIN(&one, "holder", .events = LIST("cycles:1000000", "instructions:2000000"));
	assert_refused(&two, "\"holder\" (process", "third event", .events = LIST("branches"));
	assert_refused(&two, "holds cycles", "timer", "first");
	JOIN(&two, "rarer", .events = LIST("instructions:10000000"));
	let_pass(20);
	rig_end(&two);
	rig_end(&one);

	seconds = open_session("rarer-1");
	assert_near(entry_of("web")->tally.samples, seconds * 100, 2);
	assert_near(entry_of("web")->amounts[0].weight, seconds * 1e9, 2e7);
	seconds = open_session("holder-1");
	assert_near(entry_of("web")->amounts[0].samples, seconds * 1000, 5);
	assert_near(entry_of("web")->amounts[1].samples, seconds * 500, 5);
}

Test(recorder, a_meter_counts_beside_sampling)
{
	struct received_reading *received;

	JOIN(&one, "sampling", .rate = 100);
	JOIN(&two, "stat", .flags = REQUEST_ONLY_COUNTS, .events = LIST("cycles"),
	     .domains = LIST("db"));
	let_pass(8);
	received = subscriber_read(two.subscriber, &error);
	assert_near(received->reading.total.counts[0], 1.25 * received->reading.elapsed_ns, 100);
	cr_assert_str_eq(g_array_index(received->reading.domains, struct stat_row, 0).domain->name,
			 "db");
	received_reading_free(received);
	subscriber_destroy(two.subscriber);
	rig_end(&one);
	assert_true_to_the_work("sampling-1", 100);
}

Test(recorder, a_pause_is_of_one_subscriber_only)
{
	JOIN(&one, "pausing", .flags = REQUEST_IS_BACKGROUND);
	assert_refused(&two, "already running", "pausing", .flags = REQUEST_IS_BACKGROUND);
	JOIN(&two, "steady", .rate = 100);
	let_pass(10);
	json_decref(rig_ask(rig, PACKET_PAUSE, "pausing"));
	cr_assert_eq(host->rate, 100);
	let_pass(100);
	json_decref(rig_ask(rig, PACKET_RESUME, "pausing"));
	let_pass(10);
	rig_end(&one);
	rig_end(&two);

	assert_true_to_the_work("steady-1", 100);
	cr_assert_gt(session->elapsed_ns, 120e9);
	open_session("pausing-1");
	assert_near(entry_of("web")->use.cpus, 1, 0.001);
	cr_assert_lt(entry_of("web")->tally.samples, 100 * DEFAULT_RATE);
}

Test(recorder, a_source_that_starves_gives_way_for_all)
{
	JOIN(&one, "going");
	JOIN(&two, "ending", .flags = REQUEST_ENDS_WITH_SOURCE);
	host->starves_first_timer = true;
	let_pass(2);
	let_pass(2);
	cr_assert(subscriber_run(two.subscriber, -1, &error) && two.subscriber->source_gave_way);

	/* Otherwise the subscriber would keep its connection open for the next subscription. */
	two.subscriber->source_gave_way = false;
	subscriber_destroy(two.subscriber);
	rig_end(&one);
	open_session("going-1");
	cr_assert(warns("fell far below its rate"));
	open_session("going-2");
	cr_assert_str_eq(session->info.source, "second");
}

Test(recorder, a_domain_stays_chosen_under_its_new_name)
{
	JOIN(&one, "renamed", .domains = LIST("web"));
	let_pass(1);
	host->name_of_web = "shop";
	eventfd_write(host->platform.names_fd, 1);
	let_pass(1);
	rig_end(&one);
	open_session("renamed-1");
	assert_near(entry_of("shop")->tally.samples, session->elapsed_ns / 1e9 * DEFAULT_RATE, 5);
}

Test(recorder, without_xenstored_domains_go_by_their_ids)
{
	host->is_silent = true;
	assert_refused(&one, "xenstored", "by name", .domains = LIST("web"));
	JOIN(&one, "by-id", .domains = LIST("1"));
	let_pass(1);
	rig_end(&one);
	open_session("by-id-1");
	cr_assert(entry_of("Domain-1")->tally.samples && warns("xenstored"));
}

Test(recorder, metrics_add_up_and_keep_a_name_as_text)
{
	struct metrics *metrics = metrics_create();
	g_autofree char *text = NULL, *wanted = NULL;

	host->name_of_web = "a\"b\\\n\xff";
	JOIN(&one, "metrics", .rate = 100);
	let_pass(10);
	rig_end(&one);
	open_session("metrics-1");
	metrics_add(metrics, account);
	metrics_add(metrics, account);
	text = metrics_format(metrics);
	wanted = g_strdup_printf(
		"\nxenoprof_samples_taken_total{domain=\"a\\\"b\\\\\\n\uFFFD\",domid=\"1\"} %" PRIu64
		"\n",
		2 * entry_of(host->name_of_web)->tally.taken);
	cr_assert(strstr(text, wanted), "%s", text);
	assert_near(atof(strstr(text, "domid=\"2\",mode=\"user\"}") +
			 strlen("domid=\"2\",mode=\"user\"}")),
		    2 * 0.25 * session->elapsed_ns / 1e9, 0.05);
	metrics_destroy(metrics);
}
