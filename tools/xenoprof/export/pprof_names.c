// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/pprof_names.h"

#include "util/text.h"

#define CUT_MARK "...~"
#define HASH_DIGITS 12
#define MAX_TYPE_NAME 128

char *pprof_text(const char *text, size_t max_bytes)
{
	g_autofree char *safe = escape_for_terminal(text), *hash = NULL;
	const char *end = safe, *limit;

	if (strlen(safe) <= max_bytes)
		return g_steal_pointer(&safe);

	limit = safe + max_bytes - strlen(CUT_MARK) - HASH_DIGITS;
	while (next_character(end) <= limit)
		end = next_character(end);
	hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, safe, -1);
	return g_strdup_printf("%.*s" CUT_MARK "%.*s", (int)(end - safe), safe, HASH_DIGITS, hash);
}

char *pprof_type_name(const char *event, GPtrArray *taken)
{
	/*
	 * "samples" and "cpu" are our own types.  Pyroscope does not file a profile with "wall" as
	 * CPU.
	 */
	static const char *const reserved[] = { "samples", "cpu", "wall", NULL };
	GString *name = g_string_new(NULL);
	size_t stem;

	/* Both servers put the name into a Prometheus selector, whose parts end at a colon. */
	for (const char *c = event; *c && name->len < MAX_TYPE_NAME; c++) {
		if (!g_ascii_isalnum(*c))
			continue;
		if (name->len && !g_ascii_isalnum(c[-1]))
			g_string_append_c(name, '_');
		g_string_append_c(name, *c);
	}
	/* pprof's -sample_index would take a number for a position. */
	if (!g_ascii_isalpha(*name->str) || g_strv_contains(reserved, name->str))
		g_string_prepend(name, name->len ? "event_" : "event");

	stem = name->len;
	for (int n = 2; g_ptr_array_find_with_equal_func(taken, name->str, g_str_equal, NULL); n++)
		g_string_append_printf(g_string_truncate(name, stem), "_%d", n);
	return g_string_free(name, false);
}
