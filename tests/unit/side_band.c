// SPDX-License-Identifier: GPL-2.0-or-later
/* What a guest's agent sends, honest or not, on its way into a session. */
#include <criterion/criterion.h>

#include "recorder/side_band.h"
#include "recorder/stack_queue.h"
#include "recorder/sent_processes.h"
#include "session/decode.h"
#include "util/encode.h"

struct capture {
	struct sink sink;
	GByteArray *bytes;
	struct stream *stream;
};

static void keep(struct sink *sink, G_GNUC_UNUSED enum chunk_kind kind, GByteArray *records)
{
	g_byte_array_append(((struct capture *)sink)->bytes, records->data, records->len);
	g_byte_array_unref(records);
}

static struct capture agent, session;
static struct side_band *band;
static struct domain *web;

static void open_capture(struct capture *capture)
{
	*capture = (struct capture){ .sink.submit = keep, .bytes = g_byte_array_new() };
	capture->stream = stream_create(&capture->sink);
}

static void set_up(void)
{
	open_capture(&agent);
	open_capture(&session);
	web = domain_create(7, 3, "web");
	band = side_band_create(web, false, 0);
}

TestSuite(side_band, .init = set_up);

/* The agent claims to be domain 2, and that its program is a file of dom0's. */
static void report_a_program(void)
{
	g_autoptr(Image) program = program_create("/../../etc/shadow");
	g_autoptr(Symtab) table = symtab_create();

	program->file = g_strdup("/etc/passwd");
	symtab_append(table, 0, 16, "work");
	put_image(agent.stream, 2, program);
	put_process_event(agent.stream, 2,
			  &(struct process_event){ .pid = 5, .time_ns = 10, .name = "sh" });
	put_process_event(
		agent.stream, 2,
		&(struct process_event){ .change = PROCESS_MAPS,
					 .pid = 5,
					 .time_ns = 20,
					 .mapping = { 0x5000, 0x6000, 0x4000, 0, program } });
	program_set_symbols(program, table, 0x1000, true);
	put_program_symbols(agent.stream, program);
	put_progress(agent.stream, 100, false);
	stream_flush(agent.stream);
}

static void sample_the_program(void)
{
	const struct session_output output = { session.stream, web->key };
	struct sent_code *code = sent_code_create(output);
	struct sent_processes *processes = sent_processes_create(output, code);

	sent_processes_note(
		processes,
		&(struct sample){ .time_ns = 30, .ip = 0x5008, .pid = 5, .mode = MODE_USER });
	sent_processes_work(processes, &side_band_state(band)->provider, TIME_FOREVER, 0);
	sent_processes_destroy(processes);
	sent_code_destroy(code);
}

Test(side_band, pieces_of_any_size_give_the_same_and_only_for_that_domain)
{
	size_t images = 0;

	report_a_program();
	for (size_t size = 1; size <= agent.bytes->len; size++) {
		const struct mapping *mapping;

		for (size_t at = 0; at < agent.bytes->len; at += size)
			side_band_receive(band,
					  cursor_over(agent.bytes->data + at,
						      MIN(size, agent.bytes->len - at)),
					  !at, 0);
		mapping = find_mapping(
			find_process(side_band_state(band)->provider.processes, 5, 30), 0x5008, 30);
		cr_assert(mapping && symtab_find(mapping->program->table, 8), "pieces of %zu",
			  size);
		cr_assert_eq(side_band_state(band)->provider.reported_until_ns, 100);
		sample_the_program();
	}

	stream_flush(session.stream);
	for (struct cursor c = cursor_over(session.bytes->data, session.bytes->len);
	     cursor_left(&c);) {
		uint64_t type = cursor_varint(&c);
		struct cursor body = cursor_take(&c, cursor_varint(&c));

		if (type == RECORD_IMAGE) {
			images++;
			cursor_varint(&body);
		}
		if (type == RECORD_IMAGE || type == RECORD_PROCESS)
			cr_assert_eq(cursor_varint(&body), 7);
	}
	cr_assert_eq(images, agent.bytes->len);
	cr_assert_null(memmem(session.bytes->data, session.bytes->len, "passwd", 6));
}

Test(side_band, nothing_is_known_past_the_last_report_of_an_agent_that_died)
{
	report_a_program();
	side_band_receive(band, cursor_over(agent.bytes->data, agent.bytes->len), true, 0);
	side_band_end(band);
	cr_assert_not_null(find_process(side_band_state(band)->provider.processes, 5, 100));
	cr_assert_null(find_process(side_band_state(band)->provider.processes, 5, 101));
}

Test(side_band, corrupt_bytes_stay_within_bounds)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	unsigned int faults = 0;

	report_a_program();
	for (int i = 0; i < 3000; i++) {
		g_autofree uint8_t *bytes = g_memdup2(agent.bytes->data, agent.bytes->len);
		struct side_band *other = side_band_create(web, false, 0);

		for (int flips = 1 + i % 4; flips--;)
			bytes[g_rand_int_range(random, 0, agent.bytes->len)] = g_rand_int(random);
		side_band_receive(other, cursor_over(bytes, agent.bytes->len), true, 0);
		faults += !!side_band_state(other)->fault;
		side_band_destroy(other);
	}
	cr_assert(faults > 300 && faults < 3000, "%u", faults);
}

Test(side_band, one_table_named_again_and_again_runs_out_of_allowance)
{
	g_autofree char *name = g_strnfill(SYMBOL_NAME_MAX, 'x');
	g_autoptr(Image) program = program_create("/big");
	g_autoptr(Symtab) table = symtab_create();
	g_autoptr(GByteArray) again = g_byte_array_new();

	for (int i = 0; i < 256; i++)
		symtab_append(table, i, 1, name);
	program_set_symbols(program, table, 0, true);
	put_image(agent.stream, 1, program);
	stream_flush(agent.stream);
	side_band_receive(band, cursor_over(agent.bytes->data, agent.bytes->len), true, 0);

	g_byte_array_set_size(agent.bytes, 0);
	put_program_symbols(agent.stream, program);
	stream_flush(agent.stream);
	for (int i = 0; i < 1000; i++)
		side_band_receive(band, cursor_over(agent.bytes->data, agent.bytes->len), false, 0);
	cr_assert_not_null(strstr(side_band_state(band)->fault, "more symbols"));
}

Test(side_band, a_flood_of_process_events_makes_the_guest_passive)
{
	for (int i = 0; i <= 1 << 20; i++)
		put_process_event(agent.stream, 1,
				  &(struct process_event){ .change = PROCESSES_UNKNOWN });
	stream_flush(agent.stream);
	side_band_receive(band, cursor_over(agent.bytes->data, agent.bytes->len), true, 0);
	cr_assert_not_null(strstr(side_band_state(band)->fault, "more processes"));
}

Test(side_band, a_flood_of_programs_makes_the_guest_passive)
{
	g_autoptr(Image) program = program_create("/one");

	for (int i = 0; i <= 1 << 16; i++)
		put_image(agent.stream, 1, program);
	stream_flush(agent.stream);
	side_band_receive(band, cursor_over(agent.bytes->data, agent.bytes->len), true, 0);
	cr_assert_not_null(strstr(side_band_state(band)->fault, "more programs"));
}

static void count_stack(void *count, G_GNUC_UNUSED const struct sample *sample)
{
	++*(int *)count;
}

Test(side_band, no_stack_is_left_waiting_at_the_end_whatever_its_time)
{
	const struct xenoprof2_sample record = { .record.size = sizeof(record),
						 .time = UINT64_MAX };
	const struct sample sample = convert_sample(&record, web->key);
	const struct code_info unread = { .kernel = &side_band_state(band)->kernel };
	struct stack_queue queue = {};
	int count = 0;

	stack_queue_add(&queue, &sample, parts_of(&record), 0);
	stack_queue_work(&queue, &unread, 8, 0, 0, count_stack, &count);
	cr_assert(queue.bytes && !count);
	stack_queue_work(&queue, &unread, 8, 0, TIME_FOREVER, count_stack, &count);
	cr_assert(!queue.bytes && count == 1);
}
