// SPDX-License-Identifier: GPL-2.0-or-later
/* The session behind top: each sample is in one interval, and what has gone is forgotten. */
#include <criterion/criterion.h>

#include "recorder/sent_processes.h"
#include "session/records.h"
#include "top/view.h"

size_t __sanitizer_get_current_allocated_bytes(void);

#define SECOND 1000000000ULL
#define STEPS 4 /* Flushes a second. */

static struct live *live;
static struct stream *stream;
static struct symbol_choices *choices;
static uint64_t now_ns;

static void set_up(void)
{
	live = live_create(SECOND);
	stream = stream_create(live_sink(live));
	choices = symbol_choices_create(finder_create((char *[]){ NULL }, false));
	put_info(stream, &(struct session_info){ .source = "nmi-timer",
						 .rate = 100,
						 .cpus = 1,
						 .capabilities = ALL_CAPABILITIES });
}

static void tear_down(void)
{
	stream_destroy(stream);
	live_destroy(live);
	symbol_choices_unref(choices);
}

TestSuite(live, .init = set_up, .fini = tear_down);

static struct domain *add_domain(uint32_t key, const char *name)
{
	struct domain *domain = domain_create(key, key, name);
	g_autoptr(Symtab) table = symtab_create();
	g_autoptr(Image) image = NULL;

	domain->type = DOMAIN_PV;
	symtab_append(table, 0, 0x100, "alpha");
	image = image_create(IMAGE_MAIN, "vmlinux", table, 0x1000);
	put_domain(stream, domain);
	put_image(stream, key, image);
	return domain;
}

static void add_samples(const struct domain *domain, uint32_t pid, unsigned int count)
{
	const struct sample sample = { .time_ns = now_ns,
				       .ip = 0x1010,
				       .domain = domain->key,
				       .pid = pid,
				       .mode = MODE_KERNEL };

	while (count--)
		put_sample(stream, domain, &sample);
}

static void put_change(const struct domain *domain, enum process_change change, uint32_t pid)
{
	put_process_event(stream, domain->key,
			  &(struct process_event){
				  .change = change, .pid = pid, .time_ns = now_ns, .name = "job" });
}

/* Returns the next interval, if it is ready. */
static struct snapshot *step(void)
{
	now_ns += SECOND / STEPS;
	put_clock(stream, (struct flush_clock){ now_ns, now_ns / (SECOND / 100) });
	stream_flush(stream);
	return live_advance(live) ? snapshot_create(live, choices) : NULL;
}

Test(live, intervals_have_their_own_samples_and_counts)
{
	g_autoptr(Domain) web = add_domain(1, "web");
	unsigned int intervals = 0;

	for (unsigned int i = 0; i < 10 * STEPS; i++) {
		struct snapshot *snapshot;

		add_samples(web, UNKNOWN_ID, 1 + i / STEPS);
		web->counts.of[COUNT_LOST] += 2;
		put_counts(stream, web);
		snapshot = step();
		if (!snapshot)
			continue;
		intervals++;
		cr_assert_eq(snapshot->samples, STEPS * intervals);
		cr_assert_eq(snapshot->lost, STEPS * 2);
		cr_assert_float_eq(snapshot->seconds, 1, 1e-9);
		cr_assert_float_eq(g_array_index(snapshot->domains, struct top_domain, 0).cpus,
				   STEPS * (intervals + 2) / 100.0, 1e-9);
		cr_assert_str_eq(g_array_index(snapshot->rows, struct top_row, 0).symbol, "alpha");
		snapshot_destroy(snapshot);
	}
	cr_assert_eq(intervals, 9);
}

Test(live, domains_and_processes_are_named_to_their_end_and_then_forgotten)
{
	g_autoptr(Domain) web = add_domain(1, "web");
	const struct session *session = live_session(live);

	for (uint32_t i = 2; i < 500; i++) {
		g_autoptr(Domain) brief = add_domain(i, "brief");
		struct snapshot *snapshot;

		add_samples(brief, UNKNOWN_ID, 1);
		brief->counts.is_final = true;
		put_counts(stream, brief);
		put_no_symbols(stream, MAX(i, 40) - 39, NULL); /* Long after its end. */
		put_change(web, PROCESS_GONE, i - 1);
		put_change(web, PROCESS_BEGINS, i);
		add_samples(web, i, 1);
		snapshot = step();
		if (!snapshot)
			continue;

		cr_assert_eq(snapshot->rows->len, 2 * STEPS);
		for (size_t r = 0; r < snapshot->rows->len; r++) {
			const struct top_row *row =
				&g_array_index(snapshot->rows, struct top_row, r);

			cr_assert_str_eq(row->symbol, "alpha");
			cr_assert_eq(!!row->process, row->domid == web->domid);
		}
		cr_assert_lt(session->domains->len, 3 * STEPS);
		cr_assert_lt(process_table_size(session_domain(session, 1)->processes), 10 * STEPS);
		snapshot_destroy(snapshot);
	}
}

/* An agent's records, on their way through the recorder. */
struct agent {
	struct sink sink;
	struct side_band *band;
	bool has_sent;
};

static void send_to_dom0(struct sink *sink, G_GNUC_UNUSED enum chunk_kind kind, GByteArray *records)
{
	struct agent *agent = (struct agent *)sink;

	side_band_receive(agent->band, cursor_over(records->data, records->len), !agent->has_sent,
			  now_ns);
	agent->has_sent = true;
	g_byte_array_unref(records);
}

Test(live, memory_does_not_grow_while_an_agents_processes_come_and_go)
{
	const uint32_t last = 20000;
	g_autoptr(Domain) web = add_domain(1, "web");
	const struct session_output output = { stream, web->key };
	struct sent_code *code = sent_code_create(output);
	struct sent_processes *processes = sent_processes_create(output, code);
	struct agent agent = { { .submit = send_to_dom0 },
			       .band = side_band_create(web, false, 0) };
	g_autoptr(Stream) from_agent = stream_create(&agent.sink);
	size_t early = 0;

	for (uint32_t pid = 1; pid <= last; pid++) {
		struct process_event event = { PROCESS_BEGINS, pid, .time_ns = now_ns,
					       .name = "job" };
		struct snapshot *snapshot;

		put_process_event(from_agent, 1, &event);
		event.change = PROCESS_GONE;
		event.time_ns++;
		put_process_event(from_agent, 1, &event);
		put_progress(from_agent, event.time_ns, false);
		stream_flush(from_agent);
		sent_processes_note(
			processes,
			&(struct sample){ .time_ns = now_ns, .pid = pid, .mode = MODE_KERNEL });
		sent_processes_work(processes, &side_band_state(agent.band)->provider,
				    event.time_ns, 0);
		process_table_prune(side_band_state(agent.band)->provider.processes, now_ns);
		add_samples(web, pid, 10);
		snapshot = step();
		if (snapshot) {
			cr_assert_str_eq(g_array_index(snapshot->rows, struct top_row, 0).process,
					 "job");
			snapshot_destroy(snapshot);
		}
		if (pid == last / 10)
			early = __sanitizer_get_current_allocated_bytes();
	}

	/* Less than a byte for each process, in over an hour of the session's time. */
	cr_assert_lt(__sanitizer_get_current_allocated_bytes(), early + last * 9 / 10);
	sent_processes_destroy(processes);
	sent_code_destroy(code);
	side_band_destroy(agent.band);
}

Test(live, any_keys_on_any_screen_give_its_lines_as_mere_text)
{
	g_autoptr(Domain) web = add_domain(1, "web\033[2J\n\xff with a name that is long");
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned int levels = 0;
	struct view view;

	view_init(&view);
	for (uint32_t i = 2; i < 2000; i++) {
		g_autoptr(Domain) brief = add_domain(i, "brief");
		size_t height = g_rand_int_range(random, 0, 40);
		g_autoptr(GArray) lines = NULL;
		struct snapshot *snapshot;

		brief->counts.is_final = true;
		put_counts(stream, brief);
		put_change(web, PROCESS_BEGINS, i);
		add_samples(web, i, i % 3);
		snapshot = step();
		if (snapshot)
			view_update(&view, snapshot);
		view_act(&view, g_rand_int_range(random, 0, ACTION_QUIT));
		levels |= 1 << view.level;

		lines = view_lay_out(&view, height);
		cr_assert_eq(lines->len, height);
		for (size_t y = 0; y < height; y++)
			if (strpbrk(g_array_index(lines, struct screen_line, y).text, "\033\n\xff"))
				cr_assert_fail("line %zu has a control character", y);
	}
	cr_assert_eq(levels, (1 << (LEVEL_PROCESS + 1)) - 1);
	view_deinit(&view);
}
