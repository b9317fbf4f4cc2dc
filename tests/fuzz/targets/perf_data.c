// SPDX-License-Identifier: GPL-2.0-or-later
/* A perf.data.  What is accepted must be stored so that it reads back whole, in every view. */
#include "../fuzz.h"
#include "import/perf_import.h"
#include "session/reader.h"

static void count(void *samples, G_GNUC_UNUSED const struct domain *domain,
		  G_GNUC_UNUSED const struct sample *sample)
{
	++*(uint64_t *)samples;
}

void fuzz(struct cursor bytes)
{
	g_autoptr(Builder) builder =
		builder_create((struct session_name){ scratch_directory(), "fuzz" }, NULL);
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	g_auto(PerfInput) input = { g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref) };
	g_autoptr(Session) session = NULL;
	uint64_t samples = 0;
	const char *path;

	g_ptr_array_add(input.parts, g_bytes_new_static(bytes.next, cursor_left(&bytes)));
	if (!import_perf(&input, builder, warnings, NULL) || !builder_flush(builder, NULL) ||
	    !writer_sync(builder->writer, NULL))
		return;
	path = builder_draft(builder)->temporary_path;
	session = session_open((struct session_name){ "/dev/null", path }, NULL);
	session_read_samples(session, count, &samples);
	g_assert(!session->damaged_chunks && samples == builder->samples);
	view_session(path);
}
