// SPDX-License-Identifier: GPL-2.0-or-later
/* What people write: lines to import, events, profile specifications, settings, and times. */
#include "../fuzz.h"
#include "events/spec.h"
#include "oprofile/settings.h"
#include "oprofile/spec.h"
#include "import/import.h"
#include "session/reader.h"
#include "util/quantity.h"

static void ignore(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const struct domain *domain,
		   G_GNUC_UNUSED const struct sample *sample)
{
}

/* What is accepted must be stored so that it reads back whole. */
static void import(const char *path)
{
	g_autoptr(Builder) builder =
		builder_create((struct session_name){ scratch_directory(), "fuzz" }, NULL);
	g_autoptr(Session) session = NULL;
	struct import_result result;
	FILE *in = fopen(path, "r");

	if (import_lines(in, builder, &result, NULL) && builder_flush(builder, NULL) &&
	    writer_sync(builder->writer, NULL)) {
		session = session_open(
			(struct session_name){ "/dev/null",
					       builder_draft(builder)->temporary_path },
			NULL);
		session_read_samples(session, ignore, NULL);
		g_assert(!session->damaged_chunks);
	}
	fclose(in);
}

static void read_events(char *const *words)
{
	static const struct xenoprof2_pmu pmus[] = {
		{ .driver = XENOPROF2_DRIVER_INTEL, .config_mask = 0xff84ffff },
		{ .driver = XENOPROF2_DRIVER_AMD, .family = 0x1a, .config_mask = 0xfff84ffff },
	};

	setenv("LIBPFM_FORCE_PMU", "skl", false);
	for (size_t i = 0; i < G_N_ELEMENTS(pmus); i++) {
		g_autoptr(GArray) events = parse_events(words, &pmus[i], NULL);

		for (size_t n = 0; events && n < events->len; n++)
			g_assert(!(event_at(events, n)->config & ~pmus[i].config_mask));
	}
}

void fuzz(struct cursor input)
{
	char kind = cursor_uint(&input, 1);
	g_autofree char *text = g_strndup((const char *)input.next, cursor_left(&input));
	g_auto(GStrv) words = g_strsplit(text, "\n", 0);
	g_auto(OpSettings) settings = {};
	g_auto(OpSpecs) specs = {};

	if (kind == 'i') {
		import(as_file(input.next, cursor_left(&input)));
	} else if (kind == 'e') {
		read_events(words);
	} else if (kind == 'p') {
		op_specs_parse(&specs, words, NULL);
	} else if (kind == 's') {
		if (op_settings_load(&settings, as_file(input.next, cursor_left(&input)), NULL))
			g_free(op_settings_format(&settings));
	} else {
		g_autoptr(GDateTime) now = g_date_time_new_from_unix_utc(1772375400);

		parse_size("", text, &(uint64_t){ 0 }, NULL);
		parse_window((struct moment_text){ "", words[0] },
			     (struct moment_text){ "", words[0] ? words[1] : NULL }, now,
			     &(struct window){}, NULL);
	}
}
