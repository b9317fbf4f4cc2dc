// SPDX-License-Identifier: GPL-2.0-or-later
/* The session format: what is written is read back, and damage costs only its chunk. */
#include <criterion/criterion.h>
#include <glib/gstdio.h>

#include "session/reader.h"
#include "session/records.h"

#define CHUNKS 4
#define PER_CHUNK 25

static char *directory, *path;
static struct session_name name = { .name = "test" };

static void set_up(void)
{
	name.dir = directory = g_dir_make_tmp(NULL, NULL);
	path = g_build_filename(directory, "test" SESSION_SUFFIX, NULL);
}

static void tear_down(void)
{
	g_unlink(path);
	g_rmdir(directory);
	g_free(path);
	g_free(directory);
}

TestSuite(session, .init = set_up, .fini = tear_down);

static uint64_t any_number(GRand *random)
{
	return ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >>
	       g_rand_int_range(random, 0, 64);
}

static struct sample any_sample(GRand *random, struct frame *frames)
{
	struct sample sample = { .domain = 1, .stack = frames };

	sample.time_ns = any_number(random);
	sample.ip = -any_number(random);
	sample.mode = g_rand_int_range(random, 0, NR_MODES);
	sample.flags = g_rand_int_range(random, 0, 8);
	if (g_rand_boolean(random))
		return sample;

	sample.address_space = any_number(random);
	sample.period = any_number(random);
	sample.vcpu = any_number(random);
	sample.cpu = any_number(random);
	sample.pid = any_number(random);
	sample.tid = any_number(random);
	sample.event = g_rand_int_range(random, 0, MAX_EVENTS);
	sample.depth = g_rand_int_range(random, 0, 4);
	for (unsigned int i = 0; i < sample.depth; i++)
		frames[i] = (struct frame){ any_number(random), i % NR_MODES };
	return sample;
}

/* Returns the file's size after each chunk of samples. */
static GArray *write_session(int chunks, int per_chunk)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(4);
	g_autoptr(Writer) writer = writer_create(name, NULL);
	g_autoptr(Stream) stream = stream_create(writer_sink(writer));
	g_autoptr(Domain) domain = domain_create(1, 7, "web");
	GArray *ends = g_array_new(false, false, sizeof(off_t));
	struct frame frames[4];
	GStatBuf status;

	put_domain(stream, domain);
	cr_assert(writer_publish(writer, NULL));
	for (int chunk = 0; chunk < chunks; chunk++) {
		for (int i = 0; i < per_chunk; i++) {
			struct sample sample = any_sample(random, frames);

			put_sample(stream, domain, &sample);
		}
		stream_flush(stream);
		cr_assert(writer_sync(writer, NULL) && !g_stat(path, &status));
		g_array_append_val(ends, status.st_size);
	}
	put_end(stream);
	return ends;
}

static void compare_sample(void *random, const struct domain *domain, const struct sample *got)
{
	struct frame frames[4];
	struct sample want = any_sample(random, frames);
	bool same = !memcmp(got, &want, offsetof(struct sample, depth) + sizeof(want.depth));

	for (unsigned int i = 0; same && i < want.depth; i++)
		same = got->stack[i].ip == frames[i].ip && got->stack[i].mode == frames[i].mode;
	if (!same || domain->domid != 7)
		cr_assert_fail("a sample differs");
}

static void count_sample(void *count, const struct domain *domain,
			 G_GNUC_UNUSED const struct sample *sample)
{
	*(int *)count += !strcmp(domain->name, "web");
}

Test(session, samples_come_back_as_they_were)
{
	g_autoptr(GArray) ends = write_session(2, 60000);
	g_autoptr(GRand) random = g_rand_new_with_seed(4);
	g_autoptr(Session) session = session_open(name, NULL);
	int count = 0;

	session_read_samples(session, compare_sample, random);
	session_read_samples(session, count_sample, &count);
	cr_assert_eq(count, 120000);
	cr_assert(session->is_complete && !session->damaged_chunks);
}

/* The number of samples, or -1 if it does not open. */
static int read_variant(const char *data, size_t size, bool *is_whole_ret)
{
	g_autoptr(Session) session = NULL;
	int count = 0;

	g_unlink(path);
	g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
	session = session_open(name, NULL);
	if (!session)
		return -1;
	session_read_samples(session, count_sample, &count);
	*is_whole_ret = session->is_complete && !session->damaged_chunks;
	return count;
}

Test(session, a_cut_at_any_byte_keeps_the_chunks_before_it)
{
	g_autoptr(GArray) ends = write_session(CHUNKS, PER_CHUNK);
	g_autofree char *data = NULL;
	size_t size;

	cr_assert(g_file_get_contents(path, &data, &size, NULL));
	for (size_t cut = SESSION_HEADER_SIZE; cut < size; cut++) {
		bool is_whole = false;
		int expected = 0;

		for (int chunk = 0; chunk < CHUNKS; chunk++)
			expected += PER_CHUNK * (g_array_index(ends, off_t, chunk) <= (off_t)cut);
		if (read_variant(data, cut, &is_whole) != expected || is_whole)
			cr_assert_fail("cut at %zu", cut);
	}
}

Test(session, a_flipped_bit_costs_one_chunk_at_most_and_is_noticed)
{
	g_autoptr(GArray) ends = write_session(CHUNKS, PER_CHUNK);
	g_autofree char *data = NULL;
	size_t size;

	cr_assert(g_file_get_contents(path, &data, &size, NULL));
	for (size_t at = 0; at < size; at++) {
		bool is_whole = false;

		data[at] ^= 1 << at % 8;
		if (read_variant(data, size, &is_whole) < (CHUNKS - 1) * PER_CHUNK ||
		    (is_whole && at >= SESSION_HEADER_SIZE))
			cr_assert_fail("flip at %zu", at);
		data[at] ^= 1 << at % 8;
	}
}

/* Checksums do not stop a crafted file.  The sanitizers catch any misuse of memory. */
Test(session, records_of_garbage_count_as_damage)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	g_autoptr(Writer) writer = writer_create(name, NULL);
	g_autoptr(Session) session = NULL;
	int count = 0;

	for (int i = 0; i < 5000; i++) {
		GByteArray *records = g_byte_array_new();
		int size = g_rand_int_range(random, 0, 40);

		put_varint(records, g_rand_int_range(random, 0, 20));
		put_varint(records, size);
		while (size--)
			put_uint(records, any_number(random) & any_number(random) & 0x83, 1);
		writer_submit(writer, CHUNK_SAMPLES + i % 2, records);
	}
	cr_assert(writer_publish(writer, NULL));

	session = session_open(name, NULL);
	session_read_samples(session, count_sample, &count);
	cr_assert_gt(session->damaged_chunks, 0);
}
